"""The vectors that words start from: random, learnt from the notes, or read from the user's file. All have length 1."""

import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hicu.errors import HicuError
from hicu.io.storage import digest_of
from hicu.io.tables import open_text, reading
from hicu.scorers.network.vocabulary import Vocabulary
from hicu.text.tokens import stemmer

_WORD2VEC_TOKENS = 10_000_000  # a small corpus gets more passes, up to about this many tokens in all
_WORD2VEC_LONGEST = 10_000  # gensim ignores the rest of a longer text
_KEPT_CONTRAST = 0.25  # the power to which singular values are raised: 1 changes nothing, and 0 makes them equal
_LAST: dict[tuple[str, int, int, int], np.ndarray] = {}


def random_vectors(size: int, dimensions: int, seed: int) -> np.ndarray:
    return _unit(np.random.default_rng(seed).standard_normal((size, dimensions), np.float32))


def word2vec(texts: Sequence[np.ndarray], size: int, dimensions: int, seed: int) -> np.ndarray:
    """CBOW over encoded texts. A word that no text holds gets a random vector.

    The last result is kept, since the variants of an experiment ask for the same one in turn.
    """
    key = (digest_of(zlib.crc32(text.tobytes()) for text in texts), size, dimensions, seed)
    vectors = _LAST[key] if key in _LAST else _word2vec(texts, size, dimensions, seed)
    _LAST.clear()
    _LAST[key] = vectors
    return vectors.copy()


def _word2vec(texts: Sequence[np.ndarray], size: int, dimensions: int, seed: int) -> np.ndarray:
    passes = int(np.clip(_WORD2VEC_TOKENS // sum(map(len, texts)), 1, 30))
    model = _gensim().Word2Vec(_Pieces(texts), vector_size=dimensions, min_count=1, epochs=passes, workers=1, seed=seed)
    vectors = random_vectors(size, dimensions, seed + 1)
    vectors[model.wv.index_to_key] = _unit(whitened(model.wv.vectors))
    return vectors


def whitened(vectors: np.ndarray) -> np.ndarray:
    """Centred, and spread over all their dimensions.

    On a small corpus word2vec puts nine tenths of the variance into a handful of directions, so that most words look
    alike. A deep encoder then saturates along those directions, and gives every token the same state.
    """
    left, strengths, right = np.linalg.svd(_unit(vectors - vectors.mean(axis=0)), full_matrices=False)
    return (left * strengths**_KEPT_CONTRAST) @ right


def read_vectors(path: Path, vocabulary: Vocabulary, seed: int) -> tuple[np.ndarray, int]:
    """The vectors, and how many words the file had. Forms with one stem are averaged; other words get random ones."""
    stem, sums = stemmer(vocabulary.language), dict[int, np.ndarray]()
    for word, vector in _binary_file(path) if ".bin" in path.suffixes else _text_file(path, vocabulary):
        if number := vocabulary.numbers.get(stem(word)):
            sums[number] = sums.get(number, 0) + vector
    if not sums:
        raise HicuError(f"{path}: no word of the notes has a vector here. Check that the file is in their language.")
    found = np.stack(list(sums.values()))
    if not np.isfinite(found).all():
        raise HicuError(f"{path}: some vectors hold NaN or infinity. Export them again.")
    vectors = random_vectors(len(vocabulary), found.shape[1], seed + 1)
    vectors[list(sums)] = _unit(found)
    return vectors, len(sums)


def _text_file(path: Path, vocabulary: Vocabulary) -> Iterator[tuple[str, np.ndarray]]:
    """GloVe's lines of a word and its numbers, or word2vec's and fastText's, which begin with a line of two counts."""
    stem, size = stemmer(vocabulary.language), 0
    with reading(path), open_text(path) as file:
        for number, line in enumerate(file, 1):
            cells = line.split()
            if not cells or (not size and len(cells) == 2):
                continue
            size = size or len(cells) - 1
            try:
                if len(cells) < size or size < 4:
                    raise ValueError
                if len(cells) == size + 1 and stem(cells[0]) in vocabulary.numbers:  # others are phrases, or a space
                    yield cells[0], np.array(cells[1:], np.float32)
            except ValueError:
                raise HicuError(
                    f"{path}, line {number}: this is not a word and its {max(size, 4)} or more numbers. Give vectors "
                    "in the text format of word2vec or GloVe, or word2vec's binary format in a .bin file."
                ) from None


def _binary_file(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    library = _gensim()
    try:
        loaded = library.KeyedVectors.load_word2vec_format(str(path.resolve()), binary=True, unicode_errors="replace")
    except (ValueError, EOFError, OSError, MemoryError):
        raise HicuError(f"{path}: this is not word2vec's binary format. Export the vectors as text.") from None
    return zip(loaded.index_to_key, loaded.vectors, strict=True)


def _gensim() -> Any:
    try:
        from gensim import models
    except ImportError:
        raise HicuError(
            "word2vec needs gensim, which has no build for this Python. Use Python 3.11 to 3.13, "
            "or --set word_vectors=random."
        ) from None
    return models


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
