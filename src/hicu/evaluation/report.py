"""All the metrics of one set of predictions, as one object."""

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from hicu.evaluation.metrics import Counts, Ranks, code_aucs, defined_mean, micro_auc, ratio
from hicu.hierarchy.tree import Hierarchy
from hicu.matrices import Matrix, indicator

CodeSets = Sequence[Collection[str]]
_FREQUENCY_BANDS = {"0": (0, 0), "1-4": (1, 4), "5-19": (5, 19), "20-99": (20, 99), "100+": (100, np.inf)}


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


def report(
    gold: CodeSets,
    answers: CodeSets,
    scores: Matrix,
    labels: Sequence[str],
    hierarchy: Hierarchy | None,
    training_counts: Mapping[str, int] | None,
) -> dict[str, Any]:
    """`labels` names the columns of `scores`. A gold code outside them is a miss that no ranking reaches.

    The AUCs are taken over the labels, as published figures are; `macro_auc_all` adds the other gold codes at 0.5.
    """
    others = sorted({code for side in (gold, answers) for codes in side for code in codes}.difference(labels))
    columns = [*labels, *others]
    truth, known = indicator(gold, columns), indicator(gold, labels)
    counts, ranks = Counts.of(truth, indicator(answers, columns)), Ranks(truth, scores)
    outside = counts.due[len(labels) :]
    aucs = np.append(code_aucs(known, scores), np.where(outside > 0, 0.5, np.nan))
    # A model that can give any of 98,000 codes is judged on those in play, as one with a fixed list of labels is.
    trained = np.array([training_counts is None or code in training_counts for code in columns], bool)
    in_play = np.flatnonzero(trained | (counts.due + counts.given > 0))
    listed = in_play[in_play < len(labels)]
    results: dict[str, Any] = {
        "micro_f1": counts.micro_f1,
        "micro_precision": counts.precision,
        "micro_recall": counts.recall,
        "macro_f1": counts.macro_f1,
        "macro_f1_caml": counts.among(in_play).macro_f1_caml,
        "micro_auc": micro_auc(known[:, listed], scores[:, listed]),
        "macro_auc": defined_mean(aucs[: len(labels)]),
        "macro_auc_all": defined_mean(aucs),
        "map": ranks.mean_average_precision(),
        **{f"p_at_{k}": ranks.precision_at(k) for k in (1, 5, 8, 15)},
        **(hierarchical(gold, answers, hierarchy) if hierarchy else {}),
        "texts": len(gold),
        "texts_answered": sum(map(bool, answers)),
        "gold_assignments": int(counts.due.sum()),
        "gold_assignments_outside_labels": int(outside.sum()),
        "gold_codes_outside_labels": int(np.count_nonzero(outside)),
        "macro_auc_codes": int(np.isfinite(aucs[: len(labels)]).sum()),
        "labels": len(labels),
        "labels_digest": labels_digest(labels),
    }
    if training_counts is not None:
        seen = np.array([training_counts.get(code, 0) for code in columns])
        bands = {name: (seen >= low) & (seen <= high) for name, (low, high) in _FREQUENCY_BANDS.items()}
        results["by_frequency"] = [_band(name, counts.among(codes), aucs[codes]) for name, codes in bands.items()]
    return results


def _band(name: str, counts: Counts, aucs: np.ndarray) -> dict[str, Any]:
    return {
        "training_examples": name,
        "gold_codes": int(np.count_nonzero(counts.due)),
        "gold_assignments": int(counts.due.sum()),
        "micro_f1": counts.micro_f1,
        "macro_f1": counts.macro_f1,
        "macro_auc": defined_mean(aucs),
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
