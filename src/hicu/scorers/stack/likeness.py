"""How alike a text and each term are as wholes: by their runs of characters, and by a pretrained model's meaning."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hicu.scorers.base import Run
from hicu.scorers.stack.observing import Observation, counts
from hicu.scorers.terms.index import TermIndex, packed_letters
from hicu.scorers.terms.mentions import Tokens
from hicu.settings.schema import Settings
from hicu.text.abbreviations import singular_acronym
from hicu.text.spelling import skeleton, uninflector
from hicu.text.tokens import character_runs
from hicu.utils.progress import reporter
from hicu.utils.sparse import Matrix, from_rows, kept, row_of_entries, runs, unit_rows, with_data

if TYPE_CHECKING:
    from hicu.scorers.network.embeddings import Embeddings

_NEAREST_TERMS = 200


class CharacterLikeness:
    def __init__(self, index: TermIndex) -> None:
        self._plain = uninflector(index.language)
        every = sorted({run for word in index.words for run in _runs(word)})
        self._numbers = {run: number for number, run in enumerate(every)}
        terms = with_data(index.terms, np.ones_like(index.terms.data)) @ self._of_words(index.words)
        frequency = np.bincount(terms.indices, minlength=len(every) + 1)
        self._rarity = (1 + np.log((1 + terms.shape[0]) / (1 + frequency))).astype(np.float32)
        self._terms = self._weighted(terms).T.tocsr()
        self._by_initials = np.argsort(index.initials, kind="stable")
        self._initials = index.initials[self._by_initials]

    def _of_words(self, words: Sequence[str]) -> Matrix:
        """The last column stands for any run that no term has."""
        unknown = len(self._numbers)
        return from_rows([{self._numbers.get(run, unknown): 1.0 for run in _runs(word)} for word in words], unknown + 1)

    def _weighted(self, counted: Matrix) -> Matrix:
        counted.sort_indices()
        return unit_rows(with_data(counted, np.sqrt(counted.data) * self._rarity[counted.indices]))

    def __call__(self, tokens: Tokens) -> Matrix:
        """(texts, terms) cosines, without the lowest."""
        words = counts(tokens.text, tokens.form, (len(tokens.lengths), max(len(tokens.forms), 1))).sign()
        counted = words @ self._of_words(list(map(self._plain, tokens.forms)) or [""])
        cosines = self._weighted(counted) @ self._terms
        cosines = kept(cosines, cosines.data >= 0.15)
        cosines.sort_indices()
        return cosines

    def initials(self, tokens: Tokens) -> Matrix:
        """(texts, terms): where a word may be a term's initials, 1 over the number of words in the text."""
        letters = [packed_letters(singular_acronym(f)) or -1 for f in tokens.forms]
        low, high = (np.searchsorted(self._initials, letters, side)[tokens.form] for side in ("left", "right"))
        token, at = runs(low, high - low)
        found = counts(tokens.text[token], self._by_initials[at], (len(tokens.lengths), len(self._initials)))
        return with_data(found, (1 / tokens.lengths[row_of_entries(found)]).astype(np.float32))


def _meaning(seen: Observation, embeddings: "Embeddings") -> Matrix:
    """(texts, terms): for the nearest terms, the best cosine with a sentence of the text."""
    tokens, rows = seen.tokens, []
    firsts = np.flatnonzero(np.diff(tokens.sentence, prepend=-1))
    lasts = np.flatnonzero(np.diff(tokens.sentence, append=-1))
    sentences = [
        seen.texts[tokens.text[a]][tokens.starts[a] : tokens.ends[b]] for a, b in zip(firsts, lasts, strict=True)
    ]
    vectors = embeddings.encode(sentences or [""])
    for text in range(len(seen.texts)):
        cosines, own = np.zeros(len(embeddings.terms), np.float32), np.flatnonzero(tokens.text[firsts] == text)
        for start in range(0, len(own), 64):
            np.maximum(cosines, (vectors[own[start : start + 64]] @ embeddings.terms.T).max(axis=0), out=cosines)
        nearest = np.argpartition(-cosines, min(_NEAREST_TERMS, len(cosines) - 1))[:_NEAREST_TERMS]
        rows.append({term: cosines[term] for term in nearest.tolist() if cosines[term] > 0})
    return from_rows(rows, len(embeddings.terms))


@dataclass(frozen=True)
class Likenesses:
    characters: CharacterLikeness | None
    embeddings: "Embeddings | None"

    @classmethod
    def build(cls, index: TermIndex, terms: Sequence[str], phrases: bool, settings: Settings, run: Run) -> "Likenesses":
        embeddings = None
        if settings.embeddings and terms:
            from hicu.scorers.network.embeddings import Embeddings

            embeddings = Embeddings.build(
                settings.embeddings, settings.download, terms, reporter(run.say, "Embedding terms")
            )
        return cls(CharacterLikeness(index) if phrases else None, embeddings)

    def __call__(self, seen: Observation) -> dict[str, Matrix]:
        found = (
            {"characters": self.characters(seen.tokens), "initials": self.characters.initials(seen.tokens)}
            if self.characters
            else {}
        )
        return found | ({"meaning": _meaning(seen, self.embeddings)} if self.embeddings else {})

    def save(self, folder: Path) -> None:
        if self.embeddings:
            self.embeddings.save(folder / "embeddings")

    @classmethod
    def load(cls, folder: Path, index: TermIndex, phrases: bool) -> "Likenesses":
        embeddings = None
        if (folder / "embeddings").is_dir():
            from hicu.scorers.network.embeddings import Embeddings

            embeddings = Embeddings.load(folder / "embeddings")
        return cls(CharacterLikeness(index) if phrases else None, embeddings)


def _runs(word: str) -> list[str]:
    return character_runs(skeleton(word), (3,))
