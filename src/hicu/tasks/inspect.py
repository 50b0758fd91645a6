"""How sufficient a corpus is for its hierarchy."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from hicu.corpus.documents import Corpus
from hicu.corpus.labels import parted, unresolved, warn_of_lost_zeros
from hicu.errors import quoted
from hicu.hierarchy.label_tree import LabelTree
from hicu.hierarchy.tree import Hierarchy
from hicu.text.tokens import WORD, fold
from hicu.utils.sparse import indicator

FEW = 5  # examples
_TAIL_BANDS = {"1": (1, 1), "2-4": (2, 4), "5-19": (5, 19), "20-99": (20, 99), "100+": (100, np.inf)}
_PERCENTILES = {"min": 0, "median": 50, "p95": 95, "max": 100}


def inspect_corpus(corpus: Corpus, hierarchy: Hierarchy) -> dict[str, Any]:
    """Counts only: nothing is trained, and no text is quoted. Unknown codes are listed, and left out of the rest."""
    corpus = parted(corpus, hierarchy)
    spellings = corpus.code_counts()
    warn_of_lost_zeros(set(spellings), hierarchy)
    unknown = {code: spellings[code] for code in unresolved(corpus, hierarchy)}
    first_place = {code: d.place for d in reversed(list(corpus)) for code in d.codes if code in unknown}
    known = corpus.recoded(lambda code: [] if code in unknown else hierarchy.matches(code))
    counts = known.code_counts()
    examples = np.array(list(counts.values()), np.int64)
    bands = {name: examples[(examples >= low) & (examples <= high)] for name, (low, high) in _TAIL_BANDS.items()}
    words = np.array([len(WORD.findall(text)) for text in corpus.texts])
    codings = defaultdict(list)
    for document in known:
        codings[" ".join(fold(document.text).split())].append(frozenset(document.codes))
    return {
        "texts": len(corpus),
        "patients": len({document.patient for document in corpus} - {""}),
        "codes": len(counts),
        "assignments": int(examples.sum()),
        "texts_with_one_code": sum(len(document.codes) == 1 for document in corpus),
        "texts_with_no_code": sum(not document.codes for document in corpus),
        "codes_under_5_examples": int((examples < FEW).sum()),
        "assignments_of_codes_under_5_examples": int(examples[examples < FEW].sum()),
        # Good-Turing: new text brings an unseen code about as often as this corpus brought a code only once.
        "expected_unseen_share": float((examples == 1).sum() / max(examples.sum(), 1)),
        "inner_node_labels": sum(bool(hierarchy.children(code)) for code in counts),
        "unassignable_labels": sum(not hierarchy[code].assignable for code in counts),
        "duplicate_texts": len(corpus) - len(codings),
        "texts_coded_in_several_ways": sum(len(set(ways)) > 1 for ways in codings.values()),
        "words": {name: int(np.percentile(words, percent)) for name, percent in _PERCENTILES.items()},
        "levels": _levels(known, counts, hierarchy) if counts else [],
        "long_tail": [
            {"examples": name, "codes": len(band), "assignments": int(band.sum())} for name, band in bands.items()
        ],
        "branches_with_no_example": _empty_branches(counts, hierarchy),
        "commonest": [{"code": c, "title": hierarchy[c].title, "examples": n} for c, n in counts.most_common(5)],
        "unknown_codes": [
            {"code": quoted(code).strip('"'), "rows": rows, "first": first_place[code]}
            for code, rows in Counter(unknown).most_common()
        ],
    }


def _levels(corpus: Corpus, counts: Counter[str], hierarchy: Hierarchy) -> list[dict[str, Any]]:
    """What the corpus would be if it were cut at each depth."""
    tree = LabelTree(hierarchy, sorted(counts))
    truth = indicator((document.codes for document in corpus), tree.labels)
    examples = (truth @ tree.lineage[tree.leaf]).sign().sum(axis=0)
    deepest = int(tree.depth.max())
    cuts = {depth: examples[tree.level(depth)] for depth in range(1, deepest)} | {deepest: examples[tree.leaf]}
    return [
        {
            "level": depth,
            "codes": len(per_code),
            "examples": int(per_code.sum()),
            "median_examples": float(np.median(per_code)),
            "codes_under_5_examples": int((per_code < FEW).sum()),
            "share_in_codes_with_5_or_more": float(per_code[per_code >= FEW].sum() / per_code.sum()),
        }
        for depth, per_code in cuts.items()
    ]


def _empty_branches(labels: Iterable[str], hierarchy: Hierarchy) -> list[dict[str, Any]]:
    """The highest headings that have no example at or beneath them: the broadest first, and of those the largest."""
    reached = set(labels)
    waiting = list(reached)
    while waiting:
        parents = set(hierarchy[waiting.pop()].parents) - reached
        reached |= parents
        waiting += parents
    candidates = {*hierarchy.tops, *(child for code in reached for child in _primary_children(code, hierarchy))}
    branches: list[dict[str, Any]] = [
        {
            "code": code,
            "title": hierarchy[code].title,
            "level": len(hierarchy.path(code)) + 1,
            "assignable_codes": _count_assignable(code, hierarchy),
        }
        for code in candidates - reached
        if hierarchy.children(code)
    ]
    return sorted(branches, key=lambda branch: (branch["level"], -branch["assignable_codes"], branch["code"]))


def _primary_children(code: str, hierarchy: Hierarchy) -> list[str]:
    return [child for child in hierarchy.children(code) if hierarchy[child].parents[0] == code]


def _count_assignable(top: str, hierarchy: Hierarchy) -> int:
    branch = [top]
    for code in branch:
        branch += _primary_children(code, hierarchy)
    return sum(hierarchy[code].assignable for code in branch)
