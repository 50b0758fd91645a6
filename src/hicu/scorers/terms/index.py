"""Every term of every code, as weighted words.

Shapes: M terms, V words. A word has no inflection, or is an acronym in capitals.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hicu.hierarchy.tree import Hierarchy
from hicu.io.storage import read_arrays, read_json, write_arrays, write_json
from hicu.scorers.terms.wording import Phrasing, Trait, Wording, is_acronym
from hicu.text.spelling import uninflector
from hicu.utils.sparse import Matrix, kept, row_of_entries

UNLISTED_RARITY = 0.7
_KEY_SHARE = 0.7


def packed_letters(letters: str) -> int:
    """Two to seven letters as one number, or else 0."""
    return int.from_bytes(letters.lower().encode()) if 2 <= len(letters) <= 7 and letters.isascii() else 0


class Sources(NamedTuple):
    """Where the terms of an index came from."""

    learnt: np.ndarray  # the term that each learnt wording became
    texts: list[str]  # each term as it was first written


@dataclass(frozen=True)
class TermIndex:
    language: str
    words: list[str]
    listed: int  # how many of the words, from the first, are the terminology's own
    forms: dict[str, int]  # the words as the terminology writes them, with their numbers
    rarity: np.ndarray  # (V,) inverse document frequency over the codes
    terms: Matrix  # (M, V) each word's share of its term's weight, the heaviest first
    label: np.ndarray  # (M,)
    traits: np.ndarray  # (M,)
    initials: np.ndarray  # (M,) see `packed_letters`

    @classmethod
    def build(
        cls, known: Iterable[tuple[int, Wording]], learnt: Sequence[tuple[int, Wording]], language: str
    ) -> tuple["TermIndex", Sources]:
        """Index the wordings of labels. Equal terms of a label merge."""
        stem = uninflector(language)
        numbers: dict[str, int] = {}
        forms: dict[str, int] = {}
        places: dict[tuple[int, tuple[int, ...]], int] = {}
        traits: list[int] = []
        texts: list[str] = []
        initials: list[int] = []

        def add(label: int, wording: Wording, own_traits: int) -> int:
            for form in wording.words:
                if form not in forms:
                    forms[form] = numbers.setdefault(form if is_acronym(form) else stem(form), len(numbers))
            term = places.setdefault((label, tuple(sorted({forms[form] for form in wording.words}))), len(places))
            if term == len(traits):
                traits.append(own_traits)
                texts.append(wording.text)
                initials.append(0)
            if not initials[term] and "," not in wording.text:  # "Fibrillation, Atrial" is not FA
                initials[term] = packed_letters("".join(word[0] for word in wording.words))
            return term

        for label, wording in known:
            add(label, wording, wording.traits)
        listed, listed_terms = len(numbers), len(places)
        became = np.array([add(label, wording, wording.traits | Trait.LEARNT) for label, wording in learnt], np.int64)
        labels = np.array([label for label, _ in places], np.int32)
        columns = np.array([word for _, words in places for word in words], np.int32)
        starts = np.cumsum([0, *(len(words) for _, words in places)])
        rows = np.repeat(np.arange(len(places)), np.diff(starts))
        # Learnt terms are not counted: a word's weight must not tell which notes had it marked.
        own = rows < listed_terms
        pairs = np.unique(labels[rows[own]].astype(np.int64) * len(numbers) + columns[own])
        codes_with = np.bincount(pairs % max(len(numbers), 1), minlength=len(numbers))
        # Scaled so that a word of a single code weighs 1, in a terminology of any size.
        size = len(np.unique(labels[:listed_terms])) + 100
        rarity = (np.log(size / np.maximum(codes_with, 1)) / np.log(size)).astype(np.float32)
        rarity[listed:] = UNLISTED_RARITY
        columns = columns[np.lexsort((-rarity[columns], rows))]
        shares = rarity[columns] ** 1.5 / np.bincount(rows, rarity[columns] ** 1.5)[rows]
        terms = Matrix((shares.astype(np.float32), columns, starts), shape=(len(places), len(numbers)))
        index = cls(
            language,
            list(numbers),
            listed,
            forms,
            rarity,
            terms,
            labels,
            np.array(traits, np.uint8),
            np.array(initials, np.int64),
        )
        return index, Sources(became, texts)

    @cached_property
    def weight(self) -> np.ndarray:
        """(M,) the summed rarity of each term's words."""
        return np.bincount(row_of_entries(self.terms), self.rarity[self.terms.indices]).astype(np.float32)

    @cached_property
    def keys(self) -> Matrix:
        """(V, M) only the rarer words of each term. The commonest stand in too many terms to search by."""
        before = np.cumsum(self.terms.data, dtype=np.float64) - self.terms.data
        keys = kept(self.terms, before - before[self.terms.indptr[:-1]][row_of_entries(self.terms)] < _KEY_SHARE)
        return keys.T.tocsr()

    @cached_property
    def key_share(self) -> np.ndarray:
        return self.keys.sum(axis=0)

    def has(self, trait: Trait, terms: np.ndarray) -> np.ndarray:
        return self.traits[terms] & trait.value > 0

    def save(self, folder: Path) -> None:
        write_json(
            folder / "terms.json", {name: getattr(self, name) for name in ("language", "words", "listed", "forms")}
        )
        write_arrays(
            folder / "terms.safetensors",
            {n: getattr(self, n) for n in ("rarity", "terms", "label", "traits", "initials")},
        )

    @classmethod
    def load(cls, folder: Path) -> "TermIndex":
        return cls(**read_json(folder / "terms.json"), **read_arrays(folder / "terms.safetensors"))


def terminology(
    hierarchy: Hierarchy, labels: Mapping[str, int], synonyms: Mapping[str, Sequence[str]], language: str
) -> Iterator[tuple[int, Wording]]:
    """The wordings of each code in `labels`, which maps codes to the labels that stand for them."""
    phrasing = Phrasing(language)
    own: dict[str, list[Wording]] = {}
    for code in sorted(labels):
        node = hierarchy[code]
        own[code] = [w._replace(traits=w.traits | Trait.TITLE) for w in phrasing.wordings(node.title)]
        own[code] += [w for term in (*synonyms.get(code, ()), *node.synonyms) for w in phrasing.wordings(term)]
        yield from ((labels[code], wording) for wording in own[code])
    defaults = _default_children(hierarchy, own)
    for heading, code in defaults.items():
        while code:
            yield from (
                (labels[code], w._replace(traits=w.traits & ~Trait.TITLE | Trait.INHERITED)) for w in own[heading]
            )
            code = defaults.get(code, "")


def _default_children(hierarchy: Hierarchy, wordings: Mapping[str, list[Wording]]) -> dict[str, str]:
    """For a heading that cannot be assigned, the child that adds nothing to its title but "unspecified"."""
    defaults: dict[str, str] = {}

    def specific(code: str) -> tuple[bool, int]:
        return bool(wordings[code][0].traits & Trait.LOOSE), len(hierarchy[code].title)

    for code, own in wordings.items():
        parent = next(iter(hierarchy[code].parents), "")
        if own and own[0].traits & Trait.DEFAULT and wordings.get(parent) and not hierarchy[parent].assignable:
            above = {word[:5] for word in wordings[parent][0].words}
            if {w[:5] for w in own[0].words if w not in own[0].vague} <= above and not own[0].traits & Trait.OTHER:
                defaults[parent] = min(code, defaults.get(parent, code), key=specific)
    return defaults
