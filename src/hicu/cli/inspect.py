"""hicu inspect"""

from typing import Any

import hicu
from hicu.cli import options
from hicu.cli.output import print_fields, print_json, print_records, print_table

_OVERVIEW = {
    "texts": "Texts",
    "texts_with_one_code": "  with exactly one code",
    "texts_with_no_code": "  with no code",
    "duplicate_texts": "  that repeat an earlier text",
    "texts_coded_in_several_ways": "Repeated texts coded in several ways",
    "patients": "Patients named",
    "assignments": "Examples (a text with one of its codes)",
    "codes": "Different codes",
    "codes_under_5_examples": "  with under 5 examples",
    "inner_node_labels": "  that have more specific codes beneath them",
    "unassignable_labels": "  that are not assignable",
    "unknown": "Unknown codes (left out of these figures)",
}
_LEVELS = {
    "level": "Level",
    "codes": "Codes",
    "examples": "Examples",
    "median": "Median per code",
    "codes_under_5_examples": "Codes under 5",
    "share": "Examples in codes with 5+",
}
_BRANCHES = {"code": "Code", "level": "Level", "assignable_codes": "Assignable codes", "title": "Title"}
_MOST_ROWS = 20


@options.reads_corpus
def inspect(
    corpus: options.Corpora,
    hierarchy: options.Hierarchies,
    as_json: options.AsJson = False,
    *,
    layout: options.Layout,
) -> None:
    """Show how much a corpus has to learn from, level by level."""
    from hicu.tasks.inspect import inspect_corpus

    documents = hicu.read_corpus(*corpus, **layout)
    (print_json if as_json else _print_facts)(inspect_corpus(documents, hicu.load_hierarchy(*hierarchy)))


def _print_facts(facts: dict[str, Any]) -> None:
    unknown = facts["unknown_codes"]
    if facts["codes"]:
        share = facts["assignments_of_codes_under_5_examples"] / facts["assignments"]
        print(
            f"{facts['codes_under_5_examples']:,} of {facts['codes']:,} codes have under 5 examples, too few to learn "
            f"from examples alone.\nThey make up {share:.0%} "
            f"of the coding. In new text, expect about {facts['expected_unseen_share']:.0%} of it to need a code "
            "that this corpus lacks.\n"
        )
    print_fields("The corpus", _OVERVIEW, facts | {"unknown": len(unknown)})
    levels = (
        row | {"median": f"{row['median_examples']:,.0f}", "share": f"{row['share_in_codes_with_5_or_more']:.0%}"}
        for row in facts["levels"]
    )
    print_records("If the codes were cut at each level (1 is the broadest)", _LEVELS, levels)
    tail = {"examples": "Examples per code", "codes": "Codes", "assignments": "Examples in all"}
    print_records("The long tail", tail, facts["long_tail"])
    branches = facts["branches_with_no_example"]
    title = _title_of_list("Branches with no example", len(branches), "broadest")
    print_records(title, _BRANCHES, branches[:_MOST_ROWS])
    print_records("The commonest codes", {"code": "Code", "examples": "Examples", "title": "Title"}, facts["commonest"])
    print_table("Words in a text", ("Fewest", "Median", "95% have at most", "Most"), [list(facts["words"].values())])
    title = _title_of_list("Unknown codes", len(unknown), "commonest")
    print_records(title, {"code": "Code", "rows": "Rows", "first": "First at"}, unknown[:_MOST_ROWS])


def _title_of_list(title: str, length: int, order: str) -> str:
    return f"{title} (the {_MOST_ROWS} {order} of {length:,}; --json lists all)" if length > _MOST_ROWS else title
