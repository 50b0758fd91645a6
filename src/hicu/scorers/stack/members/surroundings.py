"""Whether a term is coded where it stands: a logistic model of the words around it, shared by all codes.

It learns that "acute" after a term calls for another code, or that "mistaken for" before one calls for none.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import expit

from hicu.scorers.stack.candidates import Candidates, Columns
from hicu.scorers.stack.kinds import NOTES
from hicu.scorers.stack.members.base import Opinion, Proposer, TrainingSet
from hicu.scorers.stack.observation import Observation
from hicu.scorers.stack.plan import Plan
from hicu.scorers.stack.vocabulary import Vectors
from hicu.scorers.stack.whole_mentions import HASHES, OF_THE_TERM, WholeMentions
from hicu.utils.sparse import Matrix, group_max, values_at

_POOLING = 0.75  # a code's mentions are summed, and divided by this power of their number
_PENALTY = 3.0
_STEPS = 25
_CURVATURE = 0.15  # roughly that of the loss at one example, by which the steps are scaled
_SMALLEST_WEIGHT = 0.002


@dataclass(frozen=True, kw_only=True)
class Surroundings(Proposer):
    title = "words around a term"

    hashes: np.ndarray
    weights: np.ndarray

    @classmethod
    def suits(cls, plan: Plan) -> bool:
        return plan.kind is NOTES

    @classmethod
    def fit(cls, training: TrainingSet) -> Self:
        resources, mentions, width = training.resources, training.mentions, training.truth.shape[1]
        label = resources.matcher.index.label[mentions.term]
        is_right = values_at(training.truth, mentions.text, label)
        # A term that only this text has marked would be unknown in a new text.
        is_known = resources.is_listed[mentions.term] | (resources.term_uses[mentions.term] > is_right)
        keys, group, counts = _by_code(mentions.text[is_known], label[is_known], width)
        features = mentions.features[is_known][np.argsort(group, kind="stable")]
        is_used = np.bincount(features.ravel(), minlength=HASHES) > 0
        column = (np.cumsum(is_used) - 1).astype(np.int32)
        shares = (counts**-_POOLING).astype(np.float32).repeat(counts * features.shape[1])
        starts = np.append(0, np.cumsum(counts)) * features.shape[1]
        pooled = Matrix((shares, column[features.ravel()], starts), shape=(len(keys), is_used.sum()))
        pooled.sum_duplicates()
        weights = _fit_logistic(pooled, values_at(training.truth, *np.divmod(keys, width)))
        matters = np.abs(weights) >= _SMALLEST_WEIGHT
        hashes = np.flatnonzero(is_used)[matters].astype(np.int32)
        return cls(resources=resources, hashes=hashes, weights=weights[matters])

    def examine(self, seen: Observation, vectors: Vectors) -> Opinion:
        resources = self.resources
        mentions = WholeMentions.of(seen, resources.matcher.index, resources.ancestry)
        mentions = mentions.subset(resources.is_usable[mentions.term])
        keys, group, counts = _by_code(mentions.text, resources.matcher.index.label[mentions.term], seen.shape[1])
        weights = self._by_hash[mentions.features]
        odds = weights.sum(axis=1)
        of_surroundings = weights[:, OF_THE_TERM:].sum(axis=1)
        of_codes = {
            "mentions": expit(np.bincount(group, odds, len(keys)) * counts**-_POOLING),
            "best_mention": group_max(group, expit(odds), len(keys)),
            "surroundings": np.bincount(group, of_surroundings, len(keys)) / counts,
            "best_surroundings": group_max(group, expit(of_surroundings), len(keys)),
        }

        def columns(candidates: Candidates) -> Columns:
            found = candidates.values_by_key(keys, of_codes)
            return found | candidates.standing("mentions", found["mentions"])

        return Opinion(columns=columns)

    @cached_property
    def _by_hash(self) -> np.ndarray:
        weights = np.zeros(HASHES, np.float32)
        weights[self.hashes] = self.weights
        return weights


def _by_code(text: np.ndarray, label: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rising keys of texts and labels, each mention's place among them, and how many mentions each has."""
    return np.unique(text.astype(np.int64) * width + label, return_inverse=True, return_counts=True)


def _fit_logistic(features: Matrix, right: np.ndarray) -> np.ndarray:
    """Each weight is scaled by its curvature, without which rare features would need hundreds of steps."""
    from scipy.optimize import minimize

    if not features.nnz:
        return np.zeros(features.shape[1], np.float32)
    scale = 1 / np.sqrt(_CURVATURE * np.bincount(features.indices, features.data**2) + _PENALTY)

    def loss_and_gradient(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        weights = (scaled * scale).astype(np.float32)
        odds = features @ weights
        loss = (np.logaddexp(0, odds) - odds * right).sum(dtype=float) + _PENALTY / 2 * np.square(weights).sum()
        return loss, (features.T @ (expit(odds) - right) + _PENALTY * weights) * scale

    options = {"maxiter": _STEPS, "maxcor": 5}
    fitted = minimize(loss_and_gradient, np.zeros(len(scale)), jac=True, method="L-BFGS-B", options=options)
    return (fitted.x * scale).astype(np.float32)
