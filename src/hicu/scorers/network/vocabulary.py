"""The words that a network knows."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from hicu.text.tokens import WORD, stemmer, stems

UNKNOWN = 0
_MOST_WORDS = 100_000
_ENOUGH_WITH_UNKNOWN = 0.1  # the share of training notes that must have an unknown word, for it to be learnt
_MOST_UNKNOWN_RUNS, _LONGEST_UNKNOWN_RUN = 2, 3


class Tokeniser(ABC):
    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def encode(self, text: str) -> np.ndarray:
        """A text with no words becomes one token, so that attention always has something to read."""

    def word_of_each_token(self, text: str, words: np.ndarray) -> np.ndarray:
        """Its row among the starts and ends of the text's `words`, or -1."""
        return np.arange(len(words))

    @abstractmethod
    def store(self, folder: Path) -> dict[str, Any]:
        """Write any files of its own, and give the rest as JSON."""


class Vocabulary(Tokeniser):
    """Stemmed words by number. Number 0 is any other word."""

    def __init__(self, words: Sequence[str], language: str) -> None:
        self.words, self.language = list(words), language
        self.numbers = {word: number for number, word in enumerate(self.words, 1)}

    @classmethod
    def learn(
        cls, texts: Sequence[str], terms: Iterable[str], language: str, min_notes: int = 1
    ) -> tuple["Vocabulary", list[np.ndarray]]:
        """The words of the terminology and the commonest of those that stand in enough texts, and the texts encoded."""
        stem, seen = stemmer(language), defaultdict[str, int](count(1).__next__)
        notes = [np.array([seen[stem(word)] for word in WORD.findall(text)] or [UNKNOWN], np.int32) for text in texts]
        words, counts = ["", *seen], np.zeros(len(seen) + 1, np.int64)
        for note in notes:
            counts[note] += 1  # once for each distinct word
        commonest = 1 + np.argsort(-counts[1:], kind="stable")[:_MOST_WORDS]
        common = {words[number] for number in commonest[counts[commonest] >= min_notes]}
        vocabulary = cls(sorted(common.union(*(stems(term, language) for term in terms))), language)
        numbers = np.array([vocabulary.numbers.get(word, UNKNOWN) for word in words], np.int32)
        for note in notes:
            note[:] = numbers[note]
        return vocabulary, notes

    def __len__(self) -> int:
        return len(self.words) + 1

    def encode(self, text: str) -> np.ndarray:
        return np.array([self.numbers.get(word, UNKNOWN) for word in stems(text, self.language)] or [UNKNOWN], np.int32)

    def store(self, folder: Path) -> dict[str, Any]:
        return {"language": self.language, "words": self.words}


def with_unknown_words(notes: list[np.ndarray], seed: int) -> list[np.ndarray]:
    """If the training notes hardly have a word outside the vocabulary, put some in at random places.

    New notes do have such words, and a network that never met one reads it as a cue for any code.
    """
    if np.mean([UNKNOWN in note for note in notes]) >= _ENOUGH_WITH_UNKNOWN:
        return notes
    random = np.random.default_rng(seed)

    def with_runs(note: np.ndarray) -> np.ndarray:
        places = random.integers(len(note) + 1, size=random.integers(_MOST_UNKNOWN_RUNS + 1))
        return np.insert(note, places.repeat(random.integers(1, _LONGEST_UNKNOWN_RUN + 1, len(places))), UNKNOWN)

    return list(map(with_runs, notes))
