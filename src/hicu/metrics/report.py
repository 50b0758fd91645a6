"""Metrics of codes and probabilities, rather than of matrices."""

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from hicu.hierarchy.tree import Hierarchy
from hicu.metrics.flat import Counts, ratio

CodeSets = Sequence[Collection[str]]


def labels_digest(labels: Iterable[str]) -> str:
    """Tells two label lists apart, in any order."""
    return hashlib.sha256("\n".join(sorted(labels)).encode(errors="replace")).hexdigest()[:12]


def _pair_counts(gold: CodeSets, answers: CodeSets) -> Counts:
    sizes = [
        (len(set(due) & set(given)), len(set(given)), len(set(due))) for due, given in zip(gold, answers, strict=True)
    ]
    return Counts(*np.array(sizes).T)


def pair_f1(gold: CodeSets, answers: CodeSets) -> float:
    """Micro-F1, from the codes themselves."""
    return _pair_counts(gold, answers).micro_f1


def hierarchical(gold: CodeSets, answers: CodeSets, hierarchy: Hierarchy) -> dict[str, float]:
    """Micro precision, recall and F1 once each code brings all of its ancestors. A sole root earns nothing."""

    @cache
    def lineage(code: str) -> set[str]:
        return {code} | (hierarchy.ancestors(code) - {hierarchy.sole_root} if code in hierarchy else set())

    due, given = ([set().union(*map(lineage, codes)) for codes in side] for side in (gold, answers))
    counts = _pair_counts(due, given)
    return {
        "hierarchical_precision": counts.precision,
        "hierarchical_recall": counts.recall,
        "hierarchical_f1": counts.micro_f1,
    }


def calibration_error(probabilities: np.ndarray, right: np.ndarray, bins: int = 10) -> float:
    """The expected gap between a probability and how often it is right, over bins of equal width."""
    which = np.minimum((probabilities * bins).astype(int), bins - 1)
    return float(ratio(np.abs(np.bincount(which, probabilities - right)).sum(), len(right)))


def at_confidence(gold: CodeSets, answers: Sequence[Mapping[str, bool]], hierarchy: Hierarchy) -> dict[str, Any]:
    """Precision against coverage and depth. Each answer maps its codes to whether they are back-offs.

    An answer is right if it is a gold code or on a gold code's primary path.
    """
    right = exact = at_gold = 0
    for due, given in zip(gold, answers, strict=True):
        lineage = {step for code in due if code in hierarchy for step in hierarchy.path(code)}.union(due)
        right += len(lineage.intersection(given))
        exact += len(set(due).intersection(given))
        at_gold += not set(due).isdisjoint(given)
    depths = [len(hierarchy.path(code)) + 1 for given in answers for code in given]
    return {
        "precision": right / len(depths) if depths else None,
        "answered": sum(map(bool, answers)) / len(gold),
        "answered_without_back_off": sum(not all(given.values()) for given in answers) / len(gold),
        "at_gold_code": at_gold / len(gold),
        "recall": float(ratio(exact, sum(map(len, gold)))),
        "backed_off": float(ratio(sum(sum(given.values()) for given in answers), len(depths))),
        "mean_depth": float(np.mean(depths)) if depths else None,
    }
