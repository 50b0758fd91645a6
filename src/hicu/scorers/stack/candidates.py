"""The pairs of a text and a label that the ranker puts in order. A pair's key is text x labels + label."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from hicu.scorers.stack.ancestry import Ancestry
from hicu.utils.sparse import Matrix, best, group_max, positions, ranks_within, row_of_entries, values_at

Columns = dict[str, np.ndarray]


class _Relatives(NamedTuple):
    """For each candidate. A family is a text's candidates that have one parent, and -1 stands for none."""

    parent: np.ndarray  # as a candidate
    family: np.ndarray
    children: np.ndarray  # as a family
    category: np.ndarray


class Candidates:
    def __init__(self, keys: np.ndarray, ancestry: Ancestry) -> None:
        """`keys` rise."""
        self.keys, self._ancestry = keys, ancestry
        self.text, self.label = np.divmod(keys, len(ancestry.parent))
        self.columns: Columns = {}  # the features so far, from the members before in the registry

    def __len__(self) -> int:
        return len(self.keys)

    def values(self, scores: Matrix) -> np.ndarray:
        """What a matrix of texts by labels holds for each candidate."""
        return values_at(scores, self.text, self.label)

    def values_by_key(self, keys: np.ndarray, columns: Columns) -> Columns:
        """Columns that have an entry for each of other rising keys, with 0 for a candidate that is not among them."""
        found = positions(keys, self.keys)
        return {name: np.append(values, np.zeros(1, values.dtype))[found] for name, values in columns.items()}

    def lead(self, values: np.ndarray) -> np.ndarray:
        """Each value less the best of the text's other candidates."""
        return _lead(self.text, values)

    def standing(self, name: str, values: np.ndarray) -> Columns:
        """How each candidate stands among the text's others by a value, and how its relatives do."""
        relatives, values = self._relatives, values.astype(np.float32)
        best_child = group_max(relatives.family, values, len(self) + 1)  # the last is for no family
        return {
            f"{name}_rank": ranks_within(self.text, values),
            f"{name}_lead": self.lead(values),
            f"{name}_lead_in_category": _lead(relatives.category, values),
            f"{name}_of_parent": np.append(values, 0)[relatives.parent],
            f"{name}_of_children": best_child[relatives.children],
        }

    @cached_property
    def _relatives(self) -> _Relatives:
        ancestry = self._ancestry
        first_node = self.text * ancestry.nodes
        nodes = first_node + self.label
        parents = first_node + ancestry.parent[self.label]
        families, family = np.unique(parents, return_inverse=True)
        return _Relatives(
            parent=positions(nodes, parents),
            family=family,
            children=positions(families, nodes),
            category=np.unique(first_node + ancestry.category[self.label], return_inverse=True)[1],
        )


def best_keys(scores: Matrix, number: int) -> np.ndarray:
    """The keys of each text's best labels."""
    top = best(scores, number)
    return row_of_entries(top).astype(np.int64) * scores.shape[1] + top.indices


def _lead(group: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Groups are numbered from 0, with few gaps."""
    size = group.max(initial=0) + 1
    first = group_max(group, values, size)[group]
    is_best = values == first
    is_tied = np.bincount(group, is_best, size)[group] > 1
    second = group_max(group, values * ~is_best, size)[group]
    return values - np.where(is_best & ~is_tied, second, first)
