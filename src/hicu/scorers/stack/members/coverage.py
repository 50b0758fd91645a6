"""How much of a phrase a code's wordings account for together, where no one of them has all its words."""

from functools import cached_property, partial

import numpy as np

from hicu.scorers.stack.candidates import Candidates, Columns
from hicu.scorers.stack.kinds import PHRASES
from hicu.scorers.stack.members.base import Opinion, Proposer
from hicu.scorers.stack.observation import Observation
from hicu.scorers.stack.plan import Plan
from hicu.scorers.stack.vocabulary import Vectors
from hicu.text.tokens import PHRASE_WORDS
from hicu.utils.sparse import Matrix, count_pairs, group_max, row_of_entries, runs, with_data

_MOST_WORDS = 3 * PHRASE_WORDS  # a longer text is no phrase, and its other words are left to the other features


class Coverage(Proposer):
    title = "word coverage"

    @classmethod
    def suits(cls, plan: Plan) -> bool:
        return plan.kind is PHRASES

    def examine(self, seen: Observation, vectors: Vectors) -> Opinion:
        return Opinion(columns=partial(self._columns, seen))

    @cached_property
    def _vocabularies(self) -> dict[str, Matrix]:
        """Each is labels by words."""
        index, parent = self.resources.matcher.index, self.resources.ancestry.parent
        size = len(parent)
        usable, children = np.flatnonzero(self.resources.is_usable), np.flatnonzero(parent < size)
        terms = count_pairs(index.label[usable], usable, (size, len(index.label)))
        above = count_pairs(children, parent[children], (size, size))
        words = terms @ index.words_of_terms()
        return {
            "own": words.sign(),
            "usual": with_data(words, np.sqrt(words.data / terms.sum(axis=1)[row_of_entries(words)])),
            "with_ancestors": (words + above @ (words + above @ words)).sign(),
            "with_children": (words + above.T @ words).sign().tocsr(),
        }

    def _columns(self, seen: Observation, candidates: Candidates) -> Columns:
        """For each candidate: the share of the text's weight that is covered, and which words are not."""
        tokens, size = seen.tokens, len(candidates)
        starts = np.cumsum(tokens.lengths) - tokens.lengths
        lengths = np.minimum(tokens.lengths, _MOST_WORDS)
        candidate, token = runs(starts[candidates.text], lengths[candidates.text])
        meanings = seen.meanings.words[tokens.form[token]]
        idf = seen.meanings.idf[tokens.form[token]]
        is_first = np.diff(candidate, prepend=-1) != 0
        is_last = np.diff(candidate, append=-1) != 0
        weight = np.maximum(np.bincount(candidate, idf, size), 1e-6)
        columns: Columns = {}
        for name, vocabulary in self._vocabularies.items():
            shared = meanings.multiply(vocabulary[candidates.label[candidate]]).tocsr()
            covered = group_max(row_of_entries(shared), shared.data, len(token))
            coverage = np.bincount(candidate, covered * idf, size) / weight
            columns[f"{name}_coverage"] = coverage
            columns[f"{name}_coverage_lead"] = candidates.lead(coverage)
            if name in ("own", "usual"):
                columns[f"{name}_gap"] = group_max(candidate, (1 - covered) * idf, size)
                columns[f"{name}_first"] = np.bincount(candidate, covered * is_first, size)
                columns[f"{name}_last"] = np.bincount(candidate, covered * is_last, size)
        return columns
