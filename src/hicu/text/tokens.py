"""Split text into words, and reduce each word to the form that models look up."""

import re
import threading
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import Stemmer

_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"  # written without spaces, so each stands alone
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0dff\u0e31-\u0e4e"  # \w leaves these out
_LETTER = rf"[^\W_{_IDEOGRAPHS}]"
WORD = re.compile(rf"{_LETTER}+(?:[{_MARKS}]+{_LETTER}*)*|[{_IDEOGRAPHS}]")
_ASCII_SPACED = bytes(code if chr(code).isalnum() else ord(" ") for code in range(256))
PHRASE_WORDS = 10
_ACCENT = re.compile("[\u0300-\u036f]")


class Span(NamedTuple):
    """Characters `start` to `end` (excluded) of the raw text."""

    start: int
    end: int


def has_words(text: str) -> bool:
    """False for a text with no letter in it."""
    return any(map(str.isalpha, text))


def find_words(text: str) -> list[str]:
    """As `WORD.findall`, but several times as fast for ASCII."""
    return text.encode().translate(_ASCII_SPACED).decode().split() if text.isascii() else WORD.findall(text)


def word_spans(text: str) -> list[Span]:
    return [Span(*match.span()) for match in WORD.finditer(text)]


def heaviest_words(text: str, words: Sequence[Span], weights: np.ndarray) -> list[Span]:
    """Up to three words that weigh at least a quarter of the most, heaviest first, with neighbours joined."""
    best = (-weights[: len(words)]).argsort(kind="stable")[:3]
    weight_of = dict(zip(best.tolist(), weights[best].tolist(), strict=True))
    least = max(weight_of.values(), default=0) / 4
    runs: list[list[int]] = []
    for word in sorted(word for word, weight in weight_of.items() if weight > 0 and weight >= least):
        if runs and runs[-1][-1] == word - 1 and text[words[word - 1].end : words[word].start] in (" ", "-"):
            runs[-1].append(word)
        else:
            runs.append([word])
    runs.sort(key=lambda run: -max(map(weight_of.__getitem__, run)))
    return [Span(words[run[0]].start, words[run[-1]].end) for run in runs]


def fold(text: str) -> str:
    """Lower case without accents."""
    return text.lower() if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())


def phrase_key(text: str) -> str:
    """Letter case, accents and spacing make no new phrase. Signs do: HER2+ is not HER2-."""
    return " ".join(fold(text).split()).rstrip(".")


def character_runs(word: str, lengths: Sequence[int] = (3, 4)) -> list[str]:
    """The runs of characters in a folded word, with a space for each of its edges."""
    edged = f" {fold(word)} "
    return [edged[at : at + length] for length in lengths for at in range(len(edged) - length + 1)]


def are_phrases(texts: Sequence[str]) -> bool:
    """Whether the usual text is a short phrase rather than a note."""
    return bool(np.median([len(WORD.findall(text)) for text in texts[:: len(texts) // 2000 + 1]]) <= PHRASE_WORDS)


def can_stem(language: str) -> bool:
    return language in Stemmer.algorithms()


@cache
def stemmer(language: str) -> Callable[[str], str]:
    """A function that folds a word, and stems it where the language has a stemmer."""
    if not can_stem(language):
        return fold
    snowball, lock = Stemmer.Stemmer(language, 0), threading.Lock()

    @lru_cache(maxsize=200_000)
    def stem(word: str) -> str:
        with lock:
            return str(snowball.stemWord(fold(word)))

    return stem


def stems(text: str, language: str) -> list[str]:
    """One entry for each of `word_spans(text)`."""
    return list(map(stemmer(language), WORD.findall(text)))
