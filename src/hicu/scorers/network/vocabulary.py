"""The words that a network knows, and their first vectors."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from hicu.errors import HicuError
from hicu.text.tokens import stems

UNKNOWN = 0
_MOST_WORDS = 100_000
_WORD2VEC_TOKENS = 10_000_000  # a small corpus gets more passes, up to about this many tokens in all
_WORD2VEC_LONGEST = 10_000  # gensim ignores the rest of a longer text


class Vocabulary:
    """Words by number. Number 0 is any other word."""

    def __init__(self, words: Sequence[str], language: str) -> None:
        self.words, self.language = list(words), language
        self._numbers = {word: number for number, word in enumerate(self.words, 1)}

    @classmethod
    def learn(cls, notes: Sequence[str], terms: Iterable[str], language: str, min_notes: int = 1) -> "Vocabulary":
        """The words of the terminology, and the commonest of those that stand in enough notes."""
        counts = Counter(word for note in notes for word in dict.fromkeys(stems(note, language)))
        common = {word for word, count in counts.most_common(_MOST_WORDS) if count >= min_notes}
        return cls(sorted(common.union(*(stems(term, language) for term in terms))), language)

    def __len__(self) -> int:
        return len(self.words) + 1

    def stored(self) -> dict[str, object]:
        return {"language": self.language, "words": self.words}

    def encode(self, text: str) -> np.ndarray:
        """A text with no words becomes one unknown word, so that attention always has something to read."""
        return np.array(
            [self._numbers.get(word, UNKNOWN) for word in stems(text, self.language)] or [UNKNOWN], np.int32
        )


def random_vectors(size: int, dimensions: int, seed: int) -> np.ndarray:
    return _unit(np.random.default_rng(seed).standard_normal((size, dimensions), np.float32))


def word2vec(texts: Sequence[np.ndarray], size: int, dimensions: int, seed: int) -> np.ndarray:
    """Unit vectors from CBOW over encoded texts. A word that no text holds gets a random one."""
    try:
        from gensim.models import Word2Vec
    except ImportError:
        raise HicuError(
            "word2vec needs gensim, which has no build for this Python. Use Python 3.11 to 3.13, "
            "or --set word_vectors=random."
        ) from None
    passes = int(np.clip(_WORD2VEC_TOKENS // sum(map(len, texts)), 1, 30))
    model = Word2Vec(_Pieces(texts), vector_size=dimensions, min_count=1, epochs=passes, workers=1, seed=seed)
    vectors = random_vectors(size, dimensions, seed + 1)
    learnt = model.wv.vectors - model.wv.vectors.mean(axis=0)
    vectors[model.wv.index_to_key] = _unit(learnt)
    return vectors


class _Pieces:
    """Texts as gensim reads them, once for each pass."""

    def __init__(self, texts: Sequence[np.ndarray]) -> None:
        self.texts = texts

    def __iter__(self) -> Iterator[list[int]]:
        for text in self.texts:
            for start in range(0, len(text), _WORD2VEC_LONGEST):
                yield text[start : start + _WORD2VEC_LONGEST].tolist()


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
