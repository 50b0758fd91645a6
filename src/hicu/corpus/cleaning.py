"""The cleaning that published recipes give a note, and the way back from cleaned text to the raw text.

An importer names its cleaning in each row. A model that learns from such rows gives every later note the same.
"""

import logging
import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, filterfalse
from typing import NamedTuple

from hicu.corpus.documents import Corpus, Document
from hicu.errors import HicuError, quoted
from hicu.text.tokens import Span

logger = logging.getLogger(__name__)

COLUMN = "text_cleaning"

_WORD = re.compile(r"\w+")
# The Kelvin sign and the dotted capital I have ASCII letters in their lower case.
_ASCII_WORD = re.compile(r"[A-Za-z0-9\u212a]+\u0130?|\u0130")
_ALPHANUMERIC_OR_SPACE = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256))


def caml_text(text: str) -> str:
    """Runs of word characters in lower case, without those that are numbers (Mullenbach et al. 2018)."""
    return " ".join(filterfalse(str.isnumeric, _WORD.findall(text))).lower()


def edin_text(text: str) -> str:
    """Runs of ASCII letters and digits in lower case, without those that are numbers (Edin et al. 2023)."""
    words = text.lower().encode("ascii", "replace").translate(_ALPHANUMERIC_OR_SPACE).decode().split()
    return " ".join(filterfalse(str.isdigit, words))


class _Cleaning(NamedTuple):
    clean: Callable[[str], str]
    raw_word: re.Pattern[str]  # each match that is not a number becomes one word of the cleaned text


CLEANINGS = {"caml": _Cleaning(caml_text, _WORD), "edin": _Cleaning(edin_text, _ASCII_WORD)}


class CleanedText:
    """`text` is the raw text after one of `CLEANINGS`."""

    def __init__(self, raw: str, cleaning: str) -> None:
        self._raw = raw
        self._cleaning = CLEANINGS[cleaning]
        self.text = self._cleaning.clean(raw)

    def raw_spans(self, spans: Iterable[Span]) -> tuple[Span, ...]:
        """Each span of `text` as the whole words of the raw text that it came from."""
        raw_spans = []
        for span in spans:
            first = bisect_right(self._word_starts, span.start) - 1
            last = max(first, bisect_left(self._word_starts, span.end) - 1)
            starts, ends = self._raw_words
            raw_spans.append(Span(starts[first], ends[last]))
        return tuple(dict.fromkeys(raw_spans))

    @cached_property
    def _word_starts(self) -> "array[int]":
        return array("q", accumulate((len(word) + 1 for word in self.text.split(" ")[:-1]), initial=0))

    @cached_property
    def _raw_words(self) -> tuple["array[int]", "array[int]"]:
        starts = array("q")
        ends = array("q")
        for word in self._cleaning.raw_word.finditer(self._raw):
            if not word[0].isnumeric():
                starts.append(word.start())
                ends.append(word.end())
        return starts, ends


def cleaning_of(corpus: Corpus) -> str:
    """The cleaning that all of a corpus has had, or nothing."""
    first_with = {document.cleaning: document for document in reversed(list(corpus))}
    for name, document in first_with.items():
        if name and name not in CLEANINGS:
            known = " or ".join(CLEANINGS)
            raise HicuError(
                f'{document.place}, column "{COLUMN}": {quoted(name, is_name=True)} is not {known}. Correct it.'
            )
    return next(iter(first_with)) if len(first_with) == 1 else ""


def warn_of_mixed_cleaning(corpus: Corpus) -> None:
    if len(kinds := {document.cleaning or "none" for document in corpus}) > 1:
        message = "The texts were not all cleaned alike (%s), so the model will take new notes as they are."
        logger.warning(message, ", ".join(sorted(kinds)))


def cleaned(corpus: Corpus, cleaning: str) -> Corpus:
    """The corpus as a model with this cleaning reads it."""
    return Corpus(_cleaned(document, cleaning) for document in corpus) if cleaning else corpus


def _cleaned(document: Document, cleaning: str) -> Document:
    """Spans are offsets into the text as it was, so only a text that does not change keeps them."""
    if document.cleaning == cleaning:
        return document
    text = CLEANINGS[cleaning].clean(document.text)
    return replace(document, text=text, cleaning=cleaning, spans=document.spans if text == document.text else ())
