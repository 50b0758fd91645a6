"""TF-IDF features: stemmed words, and for short phrases also word pairs and runs of characters."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from hicu.io.storage import read_arrays, read_json, write_arrays, write_json
from hicu.text.tokens import WORD, are_phrases, character_runs, stemmer
from hicu.utils.sparse import Matrix, from_rows, unit_rows, with_data

_MOST_FEATURES = 300_000


class Features:
    def __init__(self, names: list[str], idf: np.ndarray, language: str, phrases: bool) -> None:
        self.names = names
        self.idf = idf
        self.language = language
        self.phrases = phrases
        self._numbers = {name: number for number, name in enumerate(names)}

    @classmethod
    def learn(cls, texts: Sequence[str], language: str) -> "Features":
        phrases = are_phrases(texts)
        counts = Counter(name for text in texts for name in dict.fromkeys(_names(text, language, phrases)))
        least = 2 if len(texts) >= 1000 and not phrases else 1
        names = sorted(name for name, count in counts.most_common(_MOST_FEATURES) if count >= least)
        idf = 1 + np.log((1 + len(texts)) / (1 + np.array([counts[name] for name in names])))
        return cls(names, idf.astype(np.float32), language, phrases)

    def __call__(self, texts: Sequence[str]) -> Matrix:
        """A row of unit length for each text."""
        counts = from_rows([self._counts(_names(t, self.language, self.phrases)) for t in texts], len(self.names))
        return unit_rows(with_data(counts, (1 + np.log(counts.data)) * self.idf[counts.indices]))

    def by_word(self, text: str) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of a word's position in the text and one of its features."""
        pairs = [
            (position, self._numbers[name])
            for position, word in enumerate(WORD.findall(text))
            for name in _of_word(word, self.language, self.phrases)
            if name in self._numbers
        ]
        positions, features = np.array(pairs, np.int64).reshape(-1, 2).T
        return positions, features

    def _counts(self, names: list[str]) -> Counter[int]:
        return Counter(self._numbers[name] for name in names if name in self._numbers)

    def save(self, folder: Path) -> None:
        write_json(folder / "features.json", {"names": self.names, "language": self.language, "phrases": self.phrases})
        write_arrays(folder / "features.safetensors", {"rarity": self.idf})

    @classmethod
    def load(cls, folder: Path) -> "Features":
        return cls(**read_json(folder / "features.json"), idf=read_arrays(folder / "features.safetensors")["rarity"])


@lru_cache(maxsize=200_000)
def _of_word(word: str, language: str, phrases: bool) -> tuple[str, ...]:
    return (stemmer(language)(word), *(f"#{run}" for run in character_runs(word) if phrases))


def _names(text: str, language: str, phrases: bool) -> list[str]:
    words = [_of_word(word, language, phrases) for word in WORD.findall(text)]
    pairs = [f"{first[0]} {second[0]}" for first, second in pairwise(words)] if phrases else []
    return [name for of_word in words for name in of_word] + pairs
