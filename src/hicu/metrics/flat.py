"""Set and ranking metrics. `truth` and `answers` hold ones, and all matrices are texts by codes.

A metric that the data leaves undefined is None.
"""

from typing import NamedTuple

import numpy as np

from hicu.utils.sparse import Matrix, at_entries, ranked


def ratio(top: np.ndarray | float, bottom: np.ndarray | float) -> np.ndarray:
    """Zero where there is nothing to divide by."""
    return np.divide(top, bottom, out=np.zeros(np.broadcast(top, bottom).shape), where=np.asarray(bottom) > 0)


class Counts(NamedTuple):
    """For each code: how often it was rightly given, given, and due."""

    hits: np.ndarray
    given: np.ndarray
    due: np.ndarray

    @classmethod
    def of(cls, truth: Matrix, answers: Matrix) -> "Counts":
        return cls(*(matrix.sum(axis=0, dtype=np.float64) for matrix in (truth.multiply(answers), answers, truth)))

    def among(self, codes: np.ndarray) -> "Counts":
        return Counts(self.hits[codes], self.given[codes], self.due[codes])

    @property
    def precision(self) -> float:
        return float(ratio(self.hits.sum(), self.given.sum()))

    @property
    def recall(self) -> float:
        return float(ratio(self.hits.sum(), self.due.sum()))

    @property
    def micro_f1(self) -> float:
        return float(ratio(2 * self.hits.sum(), self.given.sum() + self.due.sum()))

    @property
    def macro_f1(self) -> float:
        """The mean F1 of the codes that are due at least once (Edin et al. 2023)."""
        return float(ratio(ratio(2 * self.hits, self.given + self.due).sum(), (self.due > 0).sum()))

    @property
    def macro_f1_caml(self) -> float:
        """The harmonic mean of mean precision and mean recall, where an absent code scores 0 (CAML, HiCu)."""
        precision, recall = (ratio(ratio(self.hits, n).sum(), len(n)) for n in (self.given, self.due))
        return float(ratio(2 * precision * recall, precision + recall))


def _auc(scores: np.ndarray, positives: np.ndarray, cases: int) -> float | None:
    """The chance that a positive outranks a negative, ties counting half. Cases beyond `scores` are zeros."""
    number = len(positives)
    if not 0 < number < cases:
        return None
    ordered, zeros = np.sort(scores), cases - len(scores)
    below = np.searchsorted(ordered, positives, "left") + np.where(positives > 0, zeros, 0)
    at_most = np.searchsorted(ordered, positives, "right") + zeros
    rank_sum = (below + at_most + 1).sum() / 2
    return float((rank_sum - number * (number + 1) / 2) / (number * (cases - number)))


def micro_auc(truth: Matrix, scores: Matrix) -> float | None:
    return _auc(scores.data, at_entries(scores, truth), truth.shape[0] * truth.shape[1])


def code_aucs(truth: Matrix, scores: Matrix) -> np.ndarray:
    """Each code's AUC; NaN for a code with no positive or no negative."""
    due, scored = truth.T.tocsr(), scores.T.tocsr()
    positives = at_entries(scored, due)
    aucs = np.full(truth.shape[1], np.nan)
    for code in np.flatnonzero(np.diff(due.indptr)):
        of_code = scored.data[scored.indptr[code] : scored.indptr[code + 1]]
        aucs[code] = _auc(of_code, positives[due.indptr[code] : due.indptr[code + 1]], truth.shape[0])
    return aucs


def defined_mean(values: np.ndarray) -> float | None:
    return float(np.nanmean(values)) if np.isfinite(values).any() else None


class Ranks:
    """Where each text's gold codes stand in its ranking. A gold code with no score has no rank."""

    def __init__(self, truth: Matrix, scores: Matrix) -> None:
        self.due = np.diff(truth.indptr)
        self.ranks = [
            1 + np.flatnonzero(np.isin(scores.indices[ranked(scores, row)], gold))
            for row, gold in enumerate(np.split(truth.indices, truth.indptr[1:-1]))
        ]

    def precisions_at(self, k: int) -> np.ndarray:
        return np.array([np.count_nonzero(ranks <= k) / k for ranks in self.ranks])

    def precision_at(self, k: int) -> float:
        return float(self.precisions_at(k).mean())

    def average_precisions(self) -> np.ndarray:
        """NaN for a text with no gold code."""
        sums = np.array([(np.arange(1, len(ranks) + 1) / ranks).sum() for ranks in self.ranks])
        return np.where(self.due > 0, ratio(sums, self.due), np.nan)

    def mean_average_precision(self) -> float | None:
        return defined_mean(self.average_precisions())
