"""hicu codes"""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import hicu
from hicu.cli.options import HIERARCHY_HELP
from hicu.cli.output import print_table
from hicu.errors import HicuError, counted

if TYPE_CHECKING:
    from hicu.hierarchy.tree import Hierarchy


def codes(
    source: Annotated[str, Argument(metavar="H", help=HIERARCHY_HELP)],
    query: Annotated[list[str] | None, Argument(metavar="[CODE or WORDS]", help="Leave out for the top nodes.")] = None,
    limit: Annotated[int, Option(min=1, help="The most search results to show.")] = 25,
) -> None:
    """Show a code with its path and children, or search by words or by the start of a code."""
    hierarchy = hicu.load_hierarchy(source)
    words = " ".join(query or ())
    if not words:
        name = f"{hierarchy.name} {hierarchy.systems[0].release}".strip()
        _print_codes(f"{name}: {counted(len(hierarchy), 'code')}. The top nodes", hierarchy.tops, hierarchy)
    elif matches := hierarchy.matches(words):
        for code in matches:
            node = hierarchy[code]
            _print_codes("Code", [code], hierarchy)
            _print_codes("Path", list(hierarchy.path(code)), hierarchy)
            _print_codes("Other parents", list(node.parents[1:]), hierarchy)
            _print_codes("Children", hierarchy.children(code), hierarchy)
            print_table("Synonyms", (), ([synonym] for synonym in node.synonyms))
            print_table("Other spellings, and ids that it replaced", (), ([alias] for alias in node.aliases))
    elif found := _search(hierarchy, words):
        _print_codes(f"Showing {min(limit, len(found))} of {counted(len(found), 'code')}", found[:limit], hierarchy)
    else:
        raise HicuError(f"{hierarchy.why_unresolved(words)} No title has those words either. Try fewer words.")


def _search(hierarchy: "Hierarchy", words: str) -> list[str]:
    from hicu.scorers.terms.search import CodeSearch

    return CodeSearch(hierarchy).search(words)


def _print_codes(title: str, listed: list[str], hierarchy: "Hierarchy") -> None:
    def status(code: str) -> str:
        node = hierarchy[code]
        successors = f", replaced by {', '.join(node.replaced_by)}" if node.replaced_by else ""
        return ("assignable" if node.assignable else "not assignable") + successors

    print_table(title, (), ((code, status(code), hierarchy[code].title) for code in listed))
