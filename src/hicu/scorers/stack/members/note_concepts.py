"""The terms that a note has in other words: "bleeding in the retina" for retinal hemorrhage."""

from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Self

import numpy as np

from hicu.io.storage import read_arrays, write_arrays
from hicu.scorers.stack.candidates import Candidates, Columns
from hicu.scorers.stack.concept_search import BestMentions, ConceptStream, KeyPairs, find_concepts
from hicu.scorers.stack.concepts import ConceptIndex
from hicu.scorers.stack.kinds import NOTES
from hicu.scorers.stack.members.base import Opinion, Proposer, TrainingSet
from hicu.scorers.stack.observation import Observation
from hicu.scorers.stack.plan import Plan
from hicu.scorers.stack.resources import Resources
from hicu.scorers.stack.vocabulary import Vectors
from hicu.scorers.terms.wording import Trait
from hicu.utils.sparse import Matrix, count_pairs, group_max, ranks_within, runs, values_at

_PROPOSED = 40
_REASON = "Words of this text mean much the same as a term of this code."


@dataclass(frozen=True, kw_only=True)
class NoteConcepts(Proposer):
    title = "word parts"

    index: ConceptIndex
    pairs: KeyPairs

    @classmethod
    def suits(cls, plan: Plan) -> bool:
        return plan.kind is NOTES

    @classmethod
    def fit(cls, training: TrainingSet) -> Self:
        return cls(resources=training.resources, index=training.once(ConceptIndex.build), pairs=training.once(_pairs))

    def examine(self, seen: Observation, vectors: Vectors) -> Opinion:
        terms, width = self.resources.matcher.index, seen.shape[1]
        stream = ConceptStream.of(seen.tokens, self.index)
        mentions = find_concepts(stream, self.index, self.pairs, self.resources.is_usable)
        best = BestMentions(mentions, terms.label[mentions.term], seen)
        of_codes = best.columns | {
            "count": self.index.terms.indptr[best.term + 1] - self.index.terms.indptr[best.term],
            "title": terms.has(Trait.TITLE, best.term),
            "used": self.resources.term_uses[best.term],
        }

        def columns(candidates: Candidates) -> Columns:
            named = {f"concept_{name}": values for name, values in of_codes.items()}
            found = candidates.values_by_key(best.keys, named)
            found |= candidates.standing("concept", found["concept_merit"])
            return found | self._title_coverage(seen, stream, candidates)

        reasons = partial(best.reasons, _REASON)
        proposed = best.keys[ranks_within(best.keys // width, best.promise) < _PROPOSED]
        return Opinion(columns=columns, proposals=[proposed], evidence=best.evidence, reasons=reasons)

    def _title_coverage(self, seen: Observation, stream: ConceptStream, candidates: Candidates) -> Columns:
        """How much of each candidate's title is anywhere in the note."""
        titles, size = self._titles, len(candidates)
        starts = titles.indptr[candidates.label]
        candidate, entry = runs(starts, titles.indptr[candidates.label + 1] - starts)
        counts = count_pairs(seen.tokens.text[stream.token], stream.concept, (len(seen.texts), titles.shape[1]))
        times = values_at(counts, candidates.text[candidate], titles.indices[entry])
        idf = self.index.idf[titles.indices[entry]]
        total = np.maximum(np.bincount(candidate, idf, size), 1e-6)
        return {
            "title_in_note": np.bincount(candidate, idf * (times > 0), size) / total,
            "title_repeated": np.bincount(candidate, idf * np.log1p(times), size) / total,
            "title_unsaid": group_max(candidate, idf * (times == 0), size),
        }

    @cached_property
    def _titles(self) -> Matrix:
        return self.index.of_titles(self.resources)

    def save(self, folder: Path) -> None:
        self.index.save(folder)
        write_arrays(folder / "pairs.safetensors", self.pairs._asdict())

    @classmethod
    def load(cls, folder: Path, resources: Resources, version: int) -> Self:
        pairs = KeyPairs(**read_arrays(folder / "pairs.safetensors"))
        return cls(resources=resources, index=ConceptIndex.load(folder), pairs=pairs)


def _pairs(training: TrainingSet) -> KeyPairs:
    return KeyPairs.of(training.once(ConceptIndex.build))
