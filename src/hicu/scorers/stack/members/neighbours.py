"""The codes of the nearest training notes.

Shapes: N training texts, F features, L labels.
"""

from dataclasses import dataclass
from typing import Self

from hicu.scorers.stack.candidates import Candidates, Columns, best_keys
from hicu.scorers.stack.kinds import NOTES
from hicu.scorers.stack.members.base import Opinion, Proposer, TrainingSet
from hicu.scorers.stack.observation import Observation
from hicu.scorers.stack.plan import Plan, wanted
from hicu.scorers.stack.vocabulary import Vectors
from hicu.utils.sparse import Matrix, best, unit_rows

_TELLING_WORDS = 100  # the heaviest words of a text, by which its neighbours are found
_CLOSEST, _NEAR, _WIDER = 5, 20, 80  # neighbours
_PROPOSED = 70


@dataclass(frozen=True, kw_only=True)
class Neighbours(Proposer):
    title = "similar notes"

    words: Matrix  # (F, N)
    labels: Matrix  # (N, L)

    @classmethod
    def suits(cls, plan: Plan) -> bool:
        return wanted(plan.settings.neighbours, plan.kind is NOTES)

    @classmethod
    def fit(cls, training: TrainingSet) -> Self:
        return cls(resources=training.resources, words=_telling(training.vectors).T.tocsr(), labels=training.truth)

    def examine(self, seen: Observation, vectors: Vectors) -> Opinion:
        cosines = _telling(vectors) @ self.words
        cosines.sort_indices()
        nearest = best(cosines, _WIDER)
        closest = best(nearest, _CLOSEST).power(2) @ self.labels  # unscaled, so it says how close they are
        closest.sort_indices()
        near, wider = self._votes(best(nearest, _NEAR)), self._votes(nearest)

        def columns(candidates: Candidates) -> Columns:
            found = {
                "neighbours": candidates.values(near),
                "wider_neighbours": candidates.values(wider),
                "closest_neighbours": candidates.values(closest),
            }
            return found | candidates.standing("wider_neighbours", found["wider_neighbours"])

        return Opinion(columns=columns, proposals=[best_keys(wider, _PROPOSED)])

    def _votes(self, cosines: Matrix) -> Matrix:
        votes = unit_rows(cosines).power(2) @ self.labels
        votes.sort_indices()
        return votes


def _telling(vectors: Vectors) -> Matrix:
    return unit_rows(best(vectors.tf_idf, _TELLING_WORDS))
