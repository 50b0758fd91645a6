"""Split a note into words, whatever its typography, keeping offsets into the raw text."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, chain
from typing import NamedTuple, TypeVar

import numpy as np

from hicu.text.languages import word_set
from hicu.text.tokens import WORD, find_words, fold

T = TypeVar("T")

_INVISIBLE = "\u00ad"  # the soft hyphen stands for every character that takes no room
_PLAIN = {
    character: plain
    for characters, plain in {
        "\u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000": " ",
        "\u0085\u2028\u2029": "\n",
        "\u2010\u2011\u2212": "-",
        "\u2012\u2013\u2015": "\u2014",
        "\u2018\u2019\u02bc": "'",
        "\uff1a": ":",
        "\uff0c": ",",
        "\u2215\u2044\uff0f": "/",
        "\u00b7\u2023\u2043\u2219\u25aa\u25ba\u25cf\u25e6\u27a2\uf0a7\uf0b7": "•",
        "\u200b\u200c\u200d\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufeff": _INVISIBLE,
    }.items()
    for character in characters
}
_UNUSUAL = re.compile(f"[{''.join(_PLAIN)}]")
_INVISIBLE_AT_AN_EDGE = re.compile(rf"(?<![\w{_INVISIBLE}]){_INVISIBLE}+|(?<!{_INVISIBLE}){_INVISIBLE}++(?!\w)")
_LONE_RETURN = re.compile(r"\r(?!\n)")

# A hyphen at the end of a line breaks one word, unless either half shows that it joins two.
_WHOLE_BEFORE = word_set("left right non post well self long short low high end age drug anti new full follow")
_WHOLE_AFTER = "sided|related|induced|associated|dependent|resistant|term|onset|old|free|like|based|degree|stage|cell"
_BROKEN = (
    "".join(rf"(?<!\b(?i:{word}))" for word in _WHOLE_BEFORE)
    + rf"(?<=[^\W\d]{{2}})-\r?\n[ \t]*(?=[a-z]{{2}}|(?<=[A-Z]-\n)[A-Z]{{2}})(?!(?i:{_WHOLE_AFTER})\b)"
)
_WORDS = re.compile(f"({WORD.pattern})")
# Slow to compile and seldom needed, so `re` compiles it on first use.
_BROKEN_WORDS = rf"((?:{WORD.pattern})(?:(?:{_INVISIBLE}+|(?=-\s){_BROKEN})(?:{WORD.pattern}))*)"
_BREAK = re.compile(rf"[{_INVISIBLE}\s-]")

_HYPHEN_AT_A_LINE_END = re.compile(r"-\r?\n")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_LATIN = [letter for letter in map(chr, range(256)) if letter.isalnum() and fold(letter).isascii() and letter != "ß"]
_LATIN = [letter for letter in _LATIN if unicodedata.is_normalized("NFKC", letter)]
_OTHER_LETTER = re.compile(rf"[^\W{''.join(_LATIN)}]|[\u0300-\u0e4e\u3040-\u30ff]")
_SPACED = bytes(code if chr(code) in _LATIN else ord(" ") for code in range(256))
_FOLDED = bytes(ord(fold(chr(code))) for code in _SPACED)
_SHORT = 100  # characters: below this, a regular expression is the faster way

cached_fold = lru_cache(maxsize=200_000)(fold)


class Words(NamedTuple):
    """The lists have an entry for each word. `text` is the note with plain punctuation, at its own length."""

    text: str
    forms: list[str]
    folded: list[str]
    starts: list[int]
    ends: list[int]

    def gap(self, word: int) -> str:
        """What stands between a word and the one before it, or after the last word."""
        start = self.ends[word - 1] if word else 0
        return self.text[start : self.starts[word] if word < len(self.starts) else None]

    def only(self, stretches: Sequence[Sequence[int]]) -> "Words":
        """The words in these stretches, each given as its first word and its end."""

        def kept(column: list[T]) -> list[T]:
            return list(chain.from_iterable(column[first:end] for first, end in stretches))

        return Words(self.text, kept(self.forms), kept(self.folded), kept(self.starts), kept(self.ends))


def split_words(raw: str) -> Words:
    text = _plain(raw)
    is_broken = _INVISIBLE in text or ("\n" in text and _HYPHEN_AT_A_LINE_END.search(text))
    if not is_broken and len(text) > _SHORT and (words := _split_latin(text)):
        return words
    pieces = re.split(_BROKEN_WORDS, text) if is_broken else _WORDS.split(text)  # gaps and words by turns
    offsets = list(accumulate(map(len, pieces)))
    forms = pieces[1::2]
    if is_broken or not text.isascii():
        forms = [form if form.isascii() and form.isalnum() else _whole(form) for form in forms]
    return Words(text, forms, list(map(cached_fold, forms)), offsets[:-1:2], offsets[1::2])


def _split_latin(text: str) -> Words | None:
    """The same words several times faster, for a text whose letters are all in Latin-1."""
    if not text.isascii() and _OTHER_LETTER.search("".join(_NOT_ASCII.findall(text))):
        return None
    spaced = text.encode("latin-1", "replace").translate(_SPACED)
    is_letter = np.frombuffer(b" " + spaced + b" ", np.uint8) != ord(" ")
    edges = np.flatnonzero(is_letter[1:] != is_letter[:-1]).tolist()
    forms = spaced.decode("latin-1").split()
    folded = spaced.translate(_FOLDED).decode("latin-1").split()
    return Words(text, forms, folded, edges[::2], edges[1::2])


def phrase_words(phrase: str) -> tuple[str, ...]:
    """The folded words of an entry in a list."""
    return tuple(find_words(fold(phrase)))


def _plain(text: str) -> str:
    if not text.isascii():
        text = _UNUSUAL.sub(lambda match: _PLAIN[match[0]], text)
    if _INVISIBLE in text:
        text = _INVISIBLE_AT_AN_EDGE.sub(lambda match: " " * len(match[0]), text)
    text = text.replace("\v", "\n").replace("\f", "\n")
    return _LONE_RETURN.sub("\n", text) if "\r" in text else text


def _whole(form: str) -> str:
    """Without breaks, and with ligatures, wide letters and the signs for Roman numerals as plain letters."""
    return unicodedata.normalize("NFKC", _BREAK.sub("", form))
