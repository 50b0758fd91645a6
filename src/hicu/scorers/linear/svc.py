"""Fit a linear support vector classifier for each label.

Shapes: N texts, F features, L labels. `features` is (N, F) and `truth` is (N, L).
"""

import warnings
from collections.abc import Callable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hicu.scorers.linear.weights import Weights
from hicu.utils.sparse import Matrix, stacked

_SMALLEST_WEIGHT = 0.01  # smaller ones are most of the weights and none of the accuracy
_NEVER = -3.0  # the margin of a label with no example
_WORTH_WORKERS = 3e8  # labels x stored features, above which more processes pay for their start
_WORTH_SAMPLING = 2e9  # likewise, above which fitting every label on every text takes minutes
_NEAREST, _NEAREST_FOR_EACH = 500, 30  # texts that a sampled label is fitted on, and more for each of its own
_BLOCK = 64  # labels that one worker fits at a time
_ENTRIES_AT_ONCE = 300_000


class _Problem(NamedTuple):
    """One label's texts to fit on, which of them have it, and how many texts each stands for."""

    label: int
    rows: np.ndarray
    has_it: np.ndarray
    weights: np.ndarray


def fit_svc(
    features: Matrix, truth: Matrix, cost: float, seed: int, report: Callable[[float], None] = lambda share: None
) -> Weights:
    """One classifier for each label against the rest. `report` hears the share of labels that are done."""
    from joblib import Parallel, delayed

    rows, repeats = _distinct_rows(sparse.hstack([features, truth], format="csr"))
    distinct = sparse.hstack([features[rows], np.ones((len(rows), 1))], format="csr", dtype=np.float64)
    by_label = truth[rows].T.tocsr()
    distinct.indices, distinct.indptr = distinct.indices.astype(np.int32), distinct.indptr.astype(np.int32)
    # Processes, not threads: liblinear has one random generator, so threads would not repeat a run.
    work = distinct.nnz * truth.shape[1]
    workers = Parallel(-1 if work > _WORTH_WORKERS else 1, return_as="generator")
    starts = range(0, truth.shape[1], _BLOCK)
    options, blocks = (repeats, cost, seed, work > _WORTH_SAMPLING), []
    for block in workers(delayed(_svc_block)(distinct, by_label[start : start + _BLOCK], *options) for start in starts):
        blocks.append(block)
        report(len(blocks) / len(starts))
    both = stacked(blocks).T.tocsr()
    weights, bias = both[:-1], both[[-1]].toarray()[0]
    return Weights(weights, bias, np.zeros(weights.shape[0], np.float32), np.zeros_like(bias))


def _distinct_rows(matrix: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """The first of each set of equal rows, and the size of the set."""
    fingerprints = matrix @ np.random.default_rng(0).random(matrix.shape[1])
    _, rows, repeats = np.unique(fingerprints, return_index=True, return_counts=True)
    return rows, repeats.astype(np.float64)


def _svc_block(features: Matrix, by_label: Matrix, repeats: np.ndarray, cost: float, seed: int, sample: bool) -> Matrix:
    """A row of weights for each label. The last feature is 1 in every text, so the last weight is the bias."""
    truth, weights = by_label.toarray() > 0, np.zeros((by_label.shape[0], features.shape[1]), np.float32)
    weights[:, -1] = np.where(truth.any(axis=1), -_NEVER, _NEVER)
    labels = np.flatnonzero(truth.any(axis=1) & ~truth.all(axis=1))
    rare = labels[sample & (3 * _sample_sizes(truth[labels]) < len(repeats))]
    problems = [_Problem(label, np.arange(len(repeats)), truth[label], repeats) for label in np.setdiff1d(labels, rare)]
    problems += _sampled(features, truth, rare, repeats, seed) if len(rare) else ()
    before = np.cumsum([len(problem.rows) for problem in problems]) * features.nnz / len(repeats)
    for _, run in groupby(zip(before // _ENTRIES_AT_ONCE, problems, strict=True), itemgetter(0)):
        together = [problem for _, problem in run]
        weights[[problem.label for problem in together]] = _solve(
            features, together, cost, 0.3 if sample else 0.05, seed
        )
    weights[:, :-1][np.abs(weights[:, :-1]) < _SMALLEST_WEIGHT] = 0
    return Matrix(weights)


def _sample_sizes(truth: np.ndarray) -> np.ndarray:
    return _NEAREST + _NEAREST_FOR_EACH * truth.sum(axis=1)


def _sampled(
    features: Matrix, truth: np.ndarray, labels: np.ndarray, repeats: np.ndarray, seed: int
) -> Iterator[_Problem]:
    """Texts near the boundary shape a classifier, so a label gets its own, those most like them, and a few others."""
    single = features.astype(np.float32)
    has_label = truth[labels]
    random = np.random.default_rng(seed)
    centres = (Matrix(has_label, dtype=np.float32) @ single).toarray() - np.outer(
        has_label.sum(axis=1), single.mean(axis=0)
    )
    likeness = np.where(has_label, np.inf, (single @ centres.T.astype(np.float32, order="C")).T)
    for label, alike, size in zip(labels, likeness, _sample_sizes(has_label), strict=True):
        order, others = np.argpartition(-alike, size), size // 2
        rows = np.append(order[:size], random.choice(order[size:], others, replace=False))
        stands_for = np.repeat([1, (len(order) - size) / others], [size, others])
        yield _Problem(label, rows, truth[label, rows], repeats[rows] * stands_for)


def _solve(features: Matrix, problems: list[_Problem], cost: float, tolerance: float, seed: int) -> np.ndarray:
    """Problems with their own copies of the features make one problem, and a call costs more than a small problem."""
    from sklearn import config_context
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    _, rows, has_it, weights = zip(*problems, strict=True)
    chosen, width = features[np.concatenate(rows)], features.shape[1]
    entries = np.diff(chosen.indptr[np.cumsum([0, *map(len, rows)])])
    columns = chosen.indices + np.repeat(width * np.arange(len(rows), dtype=np.int32), entries)
    joined = Matrix((chosen.data, columns, chosen.indptr), shape=(chosen.shape[0], width * len(rows)))
    model = LinearSVC(C=cost, dual=True, fit_intercept=False, tol=tolerance, max_iter=200, random_state=seed)
    with warnings.catch_warnings(), config_context(assume_finite=True, skip_parameter_validation=True):
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(joined, np.concatenate(has_it), sample_weight=np.concatenate(weights))
    return model.coef_.reshape(len(rows), width)
