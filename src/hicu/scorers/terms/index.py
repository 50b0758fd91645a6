"""Every term of every code, as weighted words.

Shapes: M terms, V words. A word has no inflection, or is an acronym in capitals.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hicu.io.storage import read_arrays, read_json, write_arrays, write_json
from hicu.scorers.terms.spellings import Spellings
from hicu.scorers.terms.wording import Trait, Wording, is_acronym
from hicu.text.spelling import uninflector
from hicu.utils.sparse import Matrix, kept, order_within, row_of_entries, with_data

UNLISTED_IDF = 0.7
_KEY_SHARE = 0.7  # of a term's weight: the rarest words that hold this much are those by which it is found
_SHARE_POWER = 1.5  # a rare word takes more of its term's weight than its idf alone would give it
_EXTRA_CODES = 100  # keeps the idf of a small terminology's words away from 0


def packed_letters(letters: str) -> int:
    """Two to seven letters as one number, or else 0."""
    return int.from_bytes(letters.lower().encode()) if 2 <= len(letters) <= 7 and letters.isascii() else 0


class Sources(NamedTuple):
    """Where the terms of an index came from."""

    learnt: np.ndarray  # the term that each learnt wording became
    texts: list[str]  # each term as it was first written


class Keys(NamedTuple):
    """Only the rarer words of each term. The commonest stand in too many terms to search by."""

    terms: Matrix  # (V, M) each word's part of its term's keys
    share: np.ndarray  # (M,) the keys' share of their term's weight


class _Collector:
    """Numbers words and terms as they come. Equal terms of a label merge."""

    def __init__(self, language: str) -> None:
        self._plain = uninflector(language)
        self.words: dict[str, int] = {}
        self.forms: dict[str, int] = {}
        self.terms: dict[tuple[int, tuple[int, ...]], int] = {}  # by label and words
        self.traits: list[int] = []
        self.texts: list[str] = []
        self.initials: list[int] = []

    def add_forms(self, forms: Iterable[str]) -> None:
        for form in forms:
            if form not in self.forms:
                word = form if is_acronym(form) else self._plain(form)
                self.forms[form] = self.words.setdefault(word, len(self.words))

    def add_term(self, label: int, wording: Wording, traits: int) -> int:
        self.add_forms(wording.words)
        words = tuple(sorted({self.forms[form] for form in wording.words}))
        term = self.terms.setdefault((label, words), len(self.terms))
        if term == len(self.traits):
            self.traits.append(traits)
            self.texts.append(wording.text)
            self.initials.append(0)
        if not self.initials[term] and "," not in wording.text:  # "Fibrillation, Atrial" is not FA
            self.initials[term] = packed_letters("".join(word[0] for word in wording.words))
        return term


@dataclass(frozen=True, kw_only=True)
class TermIndex:
    language: str
    words: list[str]
    listed: int  # how many of the words, from the first, are the terminology's own
    forms: dict[str, int]  # the words as the terminology writes them, with their numbers
    idf: np.ndarray  # (V,) inverse document frequency over the codes
    terms: Matrix  # (M, V) each word's share of its term's weight, the heaviest first
    label: np.ndarray  # (M,)
    traits: np.ndarray  # (M,)
    initials: np.ndarray  # (M,) see `packed_letters`
    stored_spellings: Spellings | None = None

    def __post_init__(self) -> None:
        """Several of SciPy's methods sort a matrix's columns in place, which must fail rather than lose their order."""
        self.terms.indices.setflags(write=False)

    @classmethod
    def build(
        cls,
        known: Iterable[tuple[int, Wording]],
        learnt: Sequence[tuple[int, Wording]],
        language: str,
        vocabulary: Iterable[str] = (),
    ) -> tuple["TermIndex", Sources]:
        """Index the wordings of labels. `vocabulary` has further words of the terminology, which are in no term."""
        collected = _Collector(language)
        for label, wording in known:
            collected.add_term(label, wording, wording.traits)
        collected.add_forms(vocabulary)
        listed_words = len(collected.words)
        listed_terms = len(collected.terms)
        became = [collected.add_term(label, wording, wording.traits | Trait.LEARNT) for label, wording in learnt]

        labels = np.array([label for label, _ in collected.terms], np.int32)
        columns = np.array([word for _, words in collected.terms for word in words], np.int32)
        starts = np.cumsum([0, *(len(words) for _, words in collected.terms)])
        rows = np.repeat(np.arange(len(labels)), np.diff(starts))
        # Learnt terms are not counted: a word's weight must not tell which notes had it marked.
        is_listed = rows < listed_terms
        idf = _idf(labels[rows[is_listed]], columns[is_listed], len(collected.words))
        idf[listed_words:] = UNLISTED_IDF
        columns = columns[np.lexsort((-idf[columns], rows))]
        weights = idf[columns] ** _SHARE_POWER
        shares = weights / np.bincount(rows, weights)[rows]
        index = cls(
            language=language,
            words=list(collected.words),
            listed=listed_words,
            forms=collected.forms,
            idf=idf,
            terms=Matrix((shares.astype(np.float32), columns, starts), shape=(len(labels), len(collected.words))),
            label=labels,
            traits=np.array(collected.traits, np.uint8),
            initials=np.array(collected.initials, np.int64),
        )
        return index, Sources(np.array(became, np.int64), collected.texts)

    @cached_property
    def weight(self) -> np.ndarray:
        """(M,) the summed idf of each term's words."""
        return np.bincount(row_of_entries(self.terms), self.idf[self.terms.indices]).astype(np.float32)

    def words_of_terms(self) -> Matrix:
        """(M, V) 1 for each word of each term."""
        return with_data(self.terms, np.ones_like(self.terms.data)).sorted_indices()

    @cached_property
    def keys(self) -> Keys:
        before = np.cumsum(self.terms.data, dtype=np.float64) - self.terms.data
        before_in_term = before - before[self.terms.indptr[:-1]][row_of_entries(self.terms)]
        keys = kept(self.terms, before_in_term < _KEY_SHARE)
        share = keys.sum(axis=1)
        return Keys(with_data(keys, keys.data / share[row_of_entries(keys)]).T.tocsr(), share)

    @cached_property
    def spellings(self) -> Spellings:
        return self.stored_spellings or Spellings.of(self.forms)

    def has(self, trait: Trait, terms: np.ndarray) -> np.ndarray:
        return self.traits[terms] & trait.value > 0

    def save(self, folder: Path) -> None:
        lists = {name: getattr(self, name) for name in ("language", "words", "listed", "forms")}
        arrays = {name: getattr(self, name) for name in ("terms", "label", "traits", "initials")}
        self.spellings.save(folder)
        write_json(folder / "terms.json", lists)
        write_arrays(folder / "terms.safetensors", arrays | {"rarity": self.idf})

    @classmethod
    def load(cls, folder: Path) -> "TermIndex":
        arrays = read_arrays(folder / "terms.safetensors")
        arrays["idf"] = arrays.pop("rarity")
        arrays["terms"] = _heaviest_first(arrays["terms"])
        return cls(**read_json(folder / "terms.json"), **arrays, stored_spellings=Spellings.load(folder))


def _heaviest_first(terms: Matrix) -> Matrix:
    """Some stacks were saved with each term's words in the order of their numbers."""
    rises = np.flatnonzero(np.diff(terms.data) > 0) + 1
    starts_term = np.zeros(terms.nnz + 1, bool)
    starts_term[terms.indptr] = True
    if starts_term[rises].all():
        return terms
    order = order_within(row_of_entries(terms), terms.data)
    return Matrix((terms.data[order], terms.indices[order], terms.indptr), shape=terms.shape)


def _idf(labels: np.ndarray, words: np.ndarray, size: int) -> np.ndarray:
    """Scaled so that a word of a single code weighs 1, in a terminology of any size."""
    pairs = np.unique(labels.astype(np.int64) * size + words)
    codes_with_word = np.bincount(pairs % max(size, 1), minlength=size)
    codes = len(np.unique(labels)) + _EXTRA_CODES
    return (np.log(codes / np.maximum(codes_with_word, 1)) / np.log(codes)).astype(np.float32)
