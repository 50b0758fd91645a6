"""A linear support vector classifier for each of the commonest codes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hicu.scorers.linear.svc import fit_svc
from hicu.scorers.stack.candidates import Candidates, Columns, best_keys
from hicu.scorers.stack.kinds import NOTES
from hicu.scorers.stack.members.base import Opinion, Proposer, TrainingSet
from hicu.scorers.stack.observation import Observation
from hicu.scorers.stack.plan import Plan, wanted
from hicu.scorers.stack.vocabulary import Vectors
from hicu.utils.sparse import Matrix

_BUDGET = 1.2e10  # labels x characters
_LEAST_LABELS = 200  # whatever the budget
_LEAST_EXAMPLES = 3
_COST = 1.0
_PROPOSED = 40


@dataclass(frozen=True, kw_only=True)
class LinearModel(Proposer):
    title = "linear model"

    labels: np.ndarray  # those that have a classifier
    weights: Matrix
    bias: np.ndarray

    @classmethod
    def suits(cls, plan: Plan) -> bool:
        return wanted(plan.settings.linear, plan.kind is NOTES)

    @classmethod
    def fit(cls, training: TrainingSet) -> Self:
        plan, tf_idf = training.plan, training.vectors.tf_idf
        counts = training.truth.sum(axis=0)
        affordable = max(_LEAST_LABELS, int(_BUDGET / (plan.characters * plan.sample)))
        number = min(affordable, np.count_nonzero(counts >= _LEAST_EXAMPLES))
        labels = np.sort(np.argsort(-counts, kind="stable")[:number])
        if len(labels) and tf_idf.nnz:
            weights, bias = fit_svc(tf_idf, training.truth[:, labels], _COST, plan.seed)[:2]
        else:
            weights = Matrix((tf_idf.shape[1], len(labels)), dtype=np.float32)
            bias = np.zeros(len(labels), np.float32)
        return cls(resources=training.resources, labels=labels, weights=weights, bias=bias)

    def examine(self, seen: Observation, vectors: Vectors) -> Opinion:
        margins = (vectors.tf_idf @ self.weights).toarray() + self.bias
        starts = np.arange(len(margins) + 1) * len(self.labels)
        scores = Matrix((np.exp(margins).ravel(), np.tile(self.labels, len(margins)), starts), shape=seen.shape)

        def columns(candidates: Candidates) -> Columns:
            values = candidates.values(scores)
            return {"linear": values} | candidates.standing("linear", values)

        return Opinion(columns=columns, proposals=[best_keys(scores, _PROPOSED)])
