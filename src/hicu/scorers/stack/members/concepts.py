"""The terms that say what a phrase says in other words: "joint pain" for arthralgia, "renal" for kidney.

Shapes: M terms, C concepts.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from hicu.io.storage import read_arrays, read_json, write_arrays, write_json
from hicu.scorers.stack.candidates import Candidates, Columns, best_keys
from hicu.scorers.stack.kinds import PHRASES
from hicu.scorers.stack.members.base import Opinion, Proposer, TrainingSet
from hicu.scorers.stack.observation import Observation
from hicu.scorers.stack.plan import Plan
from hicu.scorers.stack.resources import Resources
from hicu.scorers.stack.similarity import LabelSimilarity
from hicu.scorers.stack.vocabulary import Vectors
from hicu.scorers.stack.word_parts import WordParts, built_in_table
from hicu.scorers.terms.wording import Trait
from hicu.utils.sparse import Matrix, count_pairs, from_rows, kept, row_of_entries, unit_rows, with_data

_LEAST_COSINE = 0.2
_PROPOSED = 15
_UNLISTED = 0.7  # the weight of a concept that no term of the terminology has, beside the rarest that one has


class ConceptIndex:
    def __init__(self, parts: WordParts, names: list[str], terms: Matrix, idf: np.ndarray) -> None:
        """`terms` is (M, C + 1). Its last column stands for any concept that no term has."""
        self.parts, self.names, self.terms, self.idf = parts, names, terms, idf
        self._numbers = {name: number for number, name in enumerate(names)}
        self.unit_terms = self.weighted(terms).T.tocsr()

    @classmethod
    def build(cls, training: TrainingSet) -> "ConceptIndex":
        index, parts = training.resources.matcher.index, WordParts(built_in_table())
        forms = {word: form for form, word in reversed(index.forms.items())}
        words = [forms.get(word, index.words[word]) for word in range(len(index.words))]
        names = sorted({name for word in words for name in parts.concepts(word)})
        numbers = {name: number for number, name in enumerate(names)}
        terms = (index.terms.sign() @ _of_words(words, parts, numbers)).sign()
        # Learnt terms are not counted: a concept's weight must not tell which texts had it.
        listed = terms[np.flatnonzero(training.resources.is_listed)]
        label = index.label[training.resources.is_listed][row_of_entries(listed)]
        labels = len(training.resources.labels)
        frequency = np.bincount(
            count_pairs(label, listed.indices, (labels, terms.shape[1])).indices, None, terms.shape[1]
        )
        idf = np.where(frequency, 1 + np.log(labels / np.maximum(frequency, 1)), _UNLISTED * (1 + np.log(labels)))
        return cls(parts, names, terms, idf.astype(np.float32))

    def of_texts(self, seen: Observation) -> Matrix:
        tokens = seen.tokens
        words = count_pairs(tokens.text, tokens.form, (len(seen.texts), max(len(tokens.forms), 1)))
        return (words @ _of_words(tokens.forms or [""], self.parts, self._numbers)).sign()

    def weighted(self, present: Matrix) -> Matrix:
        present.sort_indices()
        return unit_rows(with_data(present, np.sqrt(self.idf)[present.indices]))


@dataclass(frozen=True, kw_only=True)
class Concepts(Proposer):
    title = "word parts"

    index: ConceptIndex

    @classmethod
    def suits(cls, plan: Plan) -> bool:
        return plan.kind is PHRASES

    @classmethod
    def fit(cls, training: TrainingSet) -> Self:
        return cls(resources=training.resources, index=training.once(ConceptIndex.build))

    def examine(self, seen: Observation, vectors: Vectors) -> Opinion:
        texts = self.index.weighted(self.index.of_texts(seen))
        cosines = texts @ self.index.unit_terms
        cosines = kept(cosines, cosines.data >= _LEAST_COSINE)
        cosines.sort_indices()
        similarity = LabelSimilarity("concepts", cosines, self.resources)

        def columns(candidates: Candidates) -> Columns:
            of_text = texts[candidates.text]
            found = similarity.columns(candidates)
            for name, of_labels in self._of_labels.items():
                of_label = of_labels[candidates.label]
                explained = of_text.power(2).multiply(of_label).sum(axis=1)
                found[f"concepts_in_{name}"] = explained
                found[f"concepts_in_{name}_lead"] = candidates.lead(explained)
                weights = with_data(of_label, of_label.data**2 * self.index.idf[of_label.indices])
                said = weights.multiply(of_text.sign()).sum(axis=1)
                found[f"concepts_unsaid_of_{name}"] = weights.sum(axis=1) - said
                found[f"concepts_said_of_{name}"] = said / np.maximum(weights.sum(axis=1), 1e-6)
            return found

        return Opinion(columns=columns, proposals=[best_keys(similarity.of_any_term, _PROPOSED)])

    @cached_property
    def _of_labels(self) -> dict[str, Matrix]:
        """Labels by concepts: the root of the share of a label's terms that have each."""
        index, size = self.resources.matcher.index, len(self.resources.labels)

        def shares(chosen: np.ndarray) -> Matrix:
            terms = np.flatnonzero(chosen)
            members = count_pairs(index.label[terms], terms, (size, len(index.label)))
            counts = members @ self.index.terms
            counts.sort_indices()
            return with_data(counts, np.sqrt(counts.data / members.sum(axis=1)[row_of_entries(counts)]))

        return {
            "terms": shares(self.resources.is_usable),
            "title": shares(index.has(Trait.TITLE, np.arange(len(index.label)))),
        }

    def save(self, folder: Path) -> None:
        write_json(folder / "concepts.json", {"table": self.index.parts.table, "names": self.index.names})
        write_arrays(folder / "concepts.safetensors", {"terms": self.index.terms, "idf": self.index.idf})

    @classmethod
    def load(cls, folder: Path, resources: Resources, version: int) -> Self:
        stored, arrays = read_json(folder / "concepts.json"), read_arrays(folder / "concepts.safetensors")
        return cls(resources=resources, index=ConceptIndex(WordParts(stored["table"]), stored["names"], **arrays))


def _of_words(words: Iterable[str], parts: WordParts, numbers: Mapping[str, int]) -> Matrix:
    rows = [{numbers.get(name, len(numbers)): 1.0 for name in parts.concepts(word)} for word in words]
    return from_rows(rows, len(numbers) + 1)
