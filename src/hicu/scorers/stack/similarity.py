"""From the similarity of texts to terms, to their similarity to labels."""

import numpy as np

from hicu.scorers.stack.candidates import Candidates, Columns
from hicu.scorers.stack.resources import Resources
from hicu.utils.sparse import Matrix, best, from_keys, group_max, kept, row_of_entries

NEAREST_TERMS = 200
_VOTE_POWER = 4  # so that only close terms count


class LabelSimilarity:
    def __init__(self, name: str, cosines: Matrix, resources: Resources) -> None:
        """`cosines` is texts by terms, and `name` begins the names of the features."""
        self._name = name
        shape = (cosines.shape[0], len(resources.labels))
        cosines = best(kept(cosines, resources.is_usable[cosines.indices]), NEAREST_TERMS)
        term, cosine = cosines.indices, cosines.data
        keys = row_of_entries(cosines).astype(np.int64) * shape[1] + resources.matcher.index.label[term]
        keys, group = np.unique(keys, return_inverse=True)
        is_used = resources.term_uses[term] > 0

        def by_label(values: np.ndarray) -> Matrix:
            return from_keys(keys, values, shape)

        self.of_any_term = by_label(group_max(group, cosine, len(keys)))
        self.of_listed_terms = by_label(group_max(group, cosine * resources.is_listed[term], len(keys)))
        self.of_used_terms = by_label(group_max(group, cosine * is_used, len(keys)))
        self.votes = by_label(np.bincount(group, cosine**_VOTE_POWER * is_used, len(keys)))

    def columns(self, candidates: Candidates) -> Columns:
        name = self._name
        columns = {
            name: candidates.values(self.of_any_term),
            f"{name}_listed": candidates.values(self.of_listed_terms),
            f"{name}_used": candidates.values(self.of_used_terms),
            f"{name}_votes": candidates.values(self.votes),
        }
        return columns | candidates.standing(name, columns[name])
