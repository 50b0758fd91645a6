"""The entries of the alphabetic index that a note has in other words, or another language: "embarazo molar"."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from hicu.io.storage import read_arrays, write_arrays
from hicu.scorers.stack.candidates import Candidates, Columns
from hicu.scorers.stack.concept_search import BestMentions, ConceptStream, KeyPairs, find_concepts
from hicu.scorers.stack.concepts import ConceptIndex, concept_idf
from hicu.scorers.stack.index_terms import IndexTerms
from hicu.scorers.stack.kinds import NOTES
from hicu.scorers.stack.members.base import Opinion, Proposer, TrainingSet
from hicu.scorers.stack.observation import Observation
from hicu.scorers.stack.plan import Plan
from hicu.scorers.stack.resources import Resources
from hicu.scorers.stack.vocabulary import Vectors
from hicu.scorers.stack.word_parts import built_in_table, word_parts
from hicu.scorers.terms.matcher import indexed_system
from hicu.utils.sparse import from_rows, ranks_within

_PROPOSED = 60
_REASON = "Words of this text mean much the same as an entry of the alphabetic index."


class _Entries(NamedTuple):
    """Each array has a value for each term of `concepts`."""

    concepts: ConceptIndex
    pairs: KeyPairs
    label: np.ndarray
    levels: np.ndarray  # by which the label is beneath the entry's own code


@dataclass(frozen=True, kw_only=True)
class IndexConcepts(Proposer):
    title = "alphabetic index by word parts"

    entries: _Entries

    @classmethod
    def suits(cls, plan: Plan) -> bool:
        return plan.kind is NOTES and indexed_system(plan.task.hierarchy) is not None

    @classmethod
    def fit(cls, training: TrainingSet) -> Self:
        return cls(resources=training.resources, entries=training.once(_entries))

    def examine(self, seen: Observation, vectors: Vectors) -> Opinion:
        index, pairs, label, levels = self.entries
        width = seen.shape[1]
        mentions = find_concepts(ConceptStream.of(seen.tokens, index), index, pairs, np.ones(len(label), bool))
        best = BestMentions(mentions, label[mentions.term], seen)
        of_codes = best.columns | {
            "count": index.terms.indptr[best.term + 1] - index.terms.indptr[best.term],
            "levels": levels[best.term],
            "promise": best.promise,
        }

        def columns(candidates: Candidates) -> Columns:
            named = {f"entry_{name}": values for name, values in of_codes.items()}
            found = candidates.values_by_key(best.keys, named)
            return found | candidates.standing("entry", found["entry_promise"])

        reasons = partial(best.reasons, _REASON)
        proposed = best.keys[ranks_within(best.keys // width, best.promise) < _PROPOSED]
        return Opinion(columns=columns, proposals=[proposed], evidence=best.evidence, reasons=reasons)

    def save(self, folder: Path) -> None:
        index, pairs, label, levels = self.entries
        index.save(folder)
        write_arrays(folder / "entries.safetensors", pairs._asdict() | {"label": label, "levels": levels})

    @classmethod
    def load(cls, folder: Path, resources: Resources, version: int) -> Self:
        stored = read_arrays(folder / "entries.safetensors")
        pairs = KeyPairs(stored["keys"], stored["terms"])
        entries = _Entries(ConceptIndex.load(folder), pairs, stored["label"], stored["levels"])
        return cls(resources=resources, entries=entries)


def _entries(training: TrainingSet) -> _Entries:
    task, labels = training.plan.task, training.resources.labels
    system = indexed_system(task.hierarchy)
    assert system
    parts = word_parts(built_in_table(task.settings.language))
    columns = {label: column for column, label in enumerate(labels)}
    fewest_levels: dict[tuple[int, frozenset[str]], int] = {}
    for code, concepts, levels in IndexTerms(task.hierarchy, system, parts):
        column = columns.get(task.surface.relabel(code, task.hierarchy) if task.surface else code)
        if column is not None:
            fewest_levels[column, concepts] = min(levels, fewest_levels.get((column, concepts), levels))
    names = sorted({name for _, concepts in fewest_levels for name in concepts})
    numbers = {name: number for number, name in enumerate(names)}
    terms = from_rows([{numbers[name]: 1.0 for name in concepts} for _, concepts in fewest_levels], len(names) + 1)
    label = np.array([column for column, _ in fewest_levels], np.int32)
    index = ConceptIndex(parts, names, terms, concept_idf(terms, label, len(labels)))
    return _Entries(index, KeyPairs.of(index), label, np.array(list(fewest_levels.values()), np.int8))
