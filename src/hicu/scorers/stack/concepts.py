"""Every term as the set of concepts that its words are made of."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import chain, repeat
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hicu.io.storage import read_arrays, read_json, write_arrays, write_json
from hicu.scorers.stack.word_parts import WordParts, built_in_table, word_parts
from hicu.scorers.terms.tokens import Tokens
from hicu.scorers.terms.wording import Trait
from hicu.utils.sparse import Matrix, count_pairs, row_of_entries, unit_rows, with_data

if TYPE_CHECKING:
    from hicu.scorers.stack.members.base import TrainingSet
    from hicu.scorers.stack.resources import Resources

_UNLISTED = 0.7  # the weight of a concept that no term of the terminology has, beside the rarest that one has


class ConceptIndex:
    def __init__(self, parts: WordParts, names: list[str], terms: Matrix, idf: np.ndarray) -> None:
        """`terms` has a column for each name, and a last one that stands for any concept that no term has."""
        self.parts, self.names, self.terms, self.idf = parts, names, terms, idf
        self._numbers = {name: number for number, name in enumerate(names)}

    @classmethod
    def build(cls, training: "TrainingSet") -> "ConceptIndex":
        index, is_listed = training.resources.matcher.index, training.resources.is_listed
        parts = word_parts(built_in_table(index.language))
        first_forms = {word: form for form, word in reversed(index.forms.items())}
        words = [first_forms.get(number, word) for number, word in enumerate(index.words)]
        names = sorted({name for word in words for name in parts.concepts(word)})
        numbers = {name: number for number, name in enumerate(names)}
        terms = (index.words_of_terms() @ _of_words(words, parts, numbers)).sign()
        terms.sort_indices()
        # Learnt terms are not counted: a concept's weight must not tell which texts had it.
        listed = np.flatnonzero(is_listed)
        return cls(parts, names, terms, concept_idf(terms[listed], index.label[listed], len(training.resources.labels)))

    def of_words(self, words: Iterable[str]) -> Matrix:
        return _of_words(words, self.parts, self._numbers)

    def of_texts(self, tokens: Tokens) -> Matrix:
        """1 for each concept that a text has."""
        words = count_pairs(tokens.text, tokens.form, (len(tokens.lengths), len(tokens.forms)))
        return (words @ self.of_words(tokens.forms)).sign()

    def of_titles(self, resources: "Resources") -> Matrix:
        """Labels by concepts: 1 for each in the label's first title."""
        index = resources.matcher.index
        titles = np.flatnonzero(index.has(Trait.TITLE, np.arange(len(index.label))))
        labels, firsts = np.unique(index.label[titles], return_index=True)
        chosen = self.terms[titles[firsts]]
        starts = chosen.indptr[labels.searchsorted(np.arange(len(resources.labels) + 1))]
        return Matrix((chosen.data, chosen.indices, starts), shape=(len(resources.labels), chosen.shape[1]))

    def weighted(self, present: Matrix) -> Matrix:
        """Unit rows, in which a concept's square is its share of the row's idf."""
        present.sort_indices()
        return unit_rows(with_data(present, np.sqrt(self.idf)[present.indices]))

    @cached_property
    def unit_terms(self) -> Matrix:
        """Concepts by terms."""
        return self.weighted(self.terms).T.tocsr()

    def save(self, folder: Path) -> None:
        """With the table of word parts, so that a later one changes no saved model."""
        write_json(folder / "concepts.json", {"table": self.parts.table, "names": self.names})
        write_arrays(folder / "concepts.safetensors", {"terms": self.terms, "idf": self.idf})

    @classmethod
    def load(cls, folder: Path) -> "ConceptIndex":
        stored = read_json(folder / "concepts.json")
        return cls(word_parts(stored["table"]), stored["names"], **read_arrays(folder / "concepts.safetensors"))


def concept_idf(terms: Matrix, label: np.ndarray, labels: int) -> np.ndarray:
    """For each concept, by how many of the labels have it in a term."""
    pairs = count_pairs(label[row_of_entries(terms)], terms.indices, (labels, terms.shape[1]))
    frequency = np.bincount(pairs.indices, minlength=terms.shape[1])
    idf = (1 + np.log(labels / np.maximum(frequency, 1))) * np.where(frequency, 1, _UNLISTED)
    return idf.astype(np.float32)


def _of_words(words: Iterable[str], parts: WordParts, numbers: Mapping[str, int]) -> Matrix:
    of_words, unknown = list(map(parts.concepts, words)), len(numbers)
    rows = np.arange(len(of_words)).repeat(np.fromiter(map(len, of_words), np.int64))
    columns = np.fromiter(map(numbers.get, chain.from_iterable(of_words), repeat(unknown)), np.int64)
    return count_pairs(rows, columns, (len(of_words), unknown + 1)).sign()
