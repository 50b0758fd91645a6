"""How sufficient a corpus is for its hierarchy."""

from collections import Counter, defaultdict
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
        "words": {
            name: int(np.percentile(words, at)) for name, at in {"min": 0, "median": 50, "p95": 95, "max": 100}.items()
        },
        "levels": _levels(known, counts, hierarchy) if counts else [],
        "long_tail": [
            {"examples": name, "codes": len(own), "assignments": int(own.sum())} for name, own in bands.items()
        ],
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
    cuts = {depth: examples[tree.level(depth)] for depth in range(1, tree.depth.max())}
    return [
        {
            "level": depth,
            "codes": len(own),
            "examples": int(own.sum()),
            "median_examples": float(np.median(own)),
            "codes_under_5_examples": int((own < FEW).sum()),
            "share_in_codes_with_5_or_more": float(own[own >= FEW].sum() / own.sum()),
        }
        for depth, own in (cuts | {int(tree.depth.max()): examples[tree.leaf]}).items()
    ]
