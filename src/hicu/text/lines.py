"""Join a note's wrapped lines into paragraphs and list items, and split those into sentences."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum, auto

from hicu.text.headings import Headings
from hicu.text.languages import Language
from hicu.text.numerals import NUMBERED
from hicu.text.words import cached_fold

_LINE = re.compile(
    r"(?P<indent>[ \t]*+)"
    r"(?:(?:(?:(?i:problem|dx) ?#?|#) ?(?P<hashed>\d{1,2})(?:[.):]+ *| +(?=[A-Z-]))"
    r"|\(?(?P<number>\d{1,2})(?:[.)]+|:(?= ))(?!\d)"
    r"|(?P<hash>#+[.)]?)"
    r"|(?P<bullet>[•>\u2014]+|-+|\*(?!\*)|o(?=\t|  | [A-Z][a-z])|\(?(?:[a-h]|i{2,3})\)"
    r"|[a-h]\.(?=\s+[A-Z])|(?<=[ \t])[a-h]\.(?= )))[ \t]*)?"
    r"(?P<body>[^\n]*)\n?"
)
_INLINE_MARKER = re.compile(r"(?<=[\s:])(?:\(?(?P<number>\d{1,2})[.)] +|(?P<hash>#) ?)(?=[^\W\d])|• *")
_MAY_HOLD_MARKERS = re.compile(r"[•#2](?:(?<!2)|[.)] )")
_STOP = re.compile(r"[.!?;。:](?:(?<=[。:])|[\"')\]]*+\s++|(?<=[a-z]{2}\.)(?=[A-Z][a-z])|(?<=;))")
_LAST_WORD = re.compile(r"[^\W_]+(?:\.[^\W_]+)*$")
_FIRST_WORD = re.compile(r"[^\W_]*")
_LABELLED = re.compile(r"[^\W\d][\w /&'-]{0,30}(?::|=| - )")
_HAS_WORD = re.compile(r"[^\W_]")
_WRAPPED_FROM = 50  # characters: a shorter line was probably ended on purpose
_LONGEST_SHORTENED = 7  # a word of this many letters before a stop is whole
_WIDEST_WRAP = 135
_RAGGED = 12  # how much shorter than the longest line a wrapped line may be


class Marker(IntEnum):
    NONE = auto()
    NUMBER = auto()
    HASH = auto()
    BULLET = auto()


@dataclass(slots=True)
class Block:
    """A paragraph, a list item or a line that stands by itself, from `start`, after any marker, to `end`."""

    start: int
    end: int
    marker: Marker = Marker.NONE
    number: int = 0
    indent: int = 0
    after_blank: bool = False


class Lines:
    def __init__(self, language: Language, headings: Headings) -> None:
        self._language, self._headings = language, headings

    def blocks(self, text: str) -> Iterator[Block]:
        for block in self._unwrapped(text):
            if _MAY_HOLD_MARKERS.search(text, block.start, block.end):
                yield from _split_at_markers(text, block)
            else:
                yield block

    def sentences(self, text: str, block: Block) -> Iterator[tuple[int, int]]:
        """The start and end of each. A heading starts a sentence wherever it stands."""
        start = block.start
        for stop in _STOP.finditer(text, block.start, block.end):
            if stop[0] == ":":
                cut = self._headings.start_before(text, start, stop.start())
            else:
                cut = stop.end() if self._ends_sentence(text, stop) else None
            if cut is not None:
                yield start, cut
                start = cut
        if start < block.end:
            yield start, block.end

    def _ends_sentence(self, text: str, stop: re.Match[str]) -> bool:
        position, language = stop.start(), self._language
        mark = text[position]
        if mark == "." and position >= _LONGEST_SHORTENED and text[position - _LONGEST_SHORTENED : position].isalpha():
            return True
        if mark not in ".?":
            return True
        following = _first_word(text, stop.end())
        is_answered = following.lower() in language.yes or following.lower() in language.no
        if text[position - 2 : position] == "..":
            return not is_answered
        if mark == "?":  # not before its answer, nor as shorthand for "possible"
            return not is_answered and text[position - 1 : position].isalnum()
        last = _LAST_WORD.search(text, max(position - _LONGEST_SHORTENED, 0), position)
        word = last[0] if last else ""
        if word in language.titles or word.lower() in language.never_last:
            return False
        if len(word) == 1 and following.lower() in language.species:
            return False
        is_initial = len(word) == 1 and word.isupper()
        is_shortened = is_initial or (word[-2:-1] == "." and word[-1].isalpha()) or word.lower() in language.shortened
        return not is_shortened or following[:1].isupper() or not following

    def _unwrapped(self, text: str) -> Iterator[Block]:
        width = _wrap_width(text) if "\n" in text else 0
        block: Block | None = None
        previous, previous_start, after_blank = "", 0, True
        for line in _LINE.finditer(text):
            body = line["body"].rstrip()
            if not _HAS_WORD.search(body):
                after_blank = True
                continue
            start = line.start("body")
            number = line["number"] or line["hashed"]
            marker = Marker.NUMBER if number else Marker.HASH if line["hash"] else Marker.NONE
            current = Block(
                start,
                start + len(body),
                marker=Marker.BULLET if line["bullet"] else marker,
                number=int(number or 0),
                indent=len(line["indent"].expandtabs(4)),
                after_blank=after_blank,
            )
            if block and not after_blank and self._goes_on(text, block, current, previous, previous_start, width):
                block.end = current.end
            else:
                if block:
                    yield block
                block = current
            previous, previous_start, after_blank = body, line.start(), False
        if block:
            yield block

    def _goes_on(self, text: str, block: Block, line: Block, previous: str, previous_start: int, width: int) -> bool:
        """Whether a line continues the block, whose last line is `previous`."""
        language, first = self._language, _first_word(text, line.start)
        if line.marker in (Marker.BULLET, Marker.HASH):
            return False
        last_match = _LAST_WORD.search(previous[-20:].rpartition(" ")[2]) if previous[-1].isalnum() else None
        last = last_match[0] if last_match else ""
        if line.marker is Marker.NUMBER:  # "stage\n3. Stable"
            return last.lower() in NUMBERED and block.marker is Marker.NONE
        if previous[-1] in "?:":
            reply = text[line.start : line.end].rstrip(".").lower()
            return reply in language.no or reply in language.yes
        if previous[-1] in ".!;":
            return first.islower() and previous[:-1].rpartition(" ")[2].lower() in language.never_last
        if self._headings.opening(text, line.start, line.end, may_stand_alone=not first.islower()):
            return False
        heading = self._headings.opening(text, block.start, block.end, may_stand_alone=True)
        if heading and heading.end >= block.end:
            return False
        if _LABELLED.match(text, line.start, line.end) and not (first.islower() and previous[0].isupper()):
            return False
        is_connective = cached_fold(last) in language.connectives and (len(last) > 1 or last.islower())
        if previous[-1] in ",/&(" or is_connective or (previous[-1] == "-" and previous[-2:-1].isalpha()):
            return True
        length = block.end - previous_start
        if width and length + 1 + len(first) > width - 2 and not first.istitle():
            return True
        if cached_fold(first) in language.heads or (cached_fold(first) in language.connectives and first.islower()):
            return True
        is_hanging = line.indent > block.indent and block.marker is not Marker.NONE
        if not first.islower():  # in capitals, only the indent can show that an item goes on
            return is_hanging and previous.isupper() and text[line.start : line.end].isupper()
        if length >= _WRAPPED_FROM or is_hanging:
            return True
        is_sentence = text[block.start].isupper() and " " in previous
        is_sentence &= "." in text[line.start : line.end] or not language.is_.isdisjoint(previous.split())
        return is_sentence or bool(language.modifier.fullmatch(cached_fold(last)))


def _first_word(text: str, start: int) -> str:
    match = _FIRST_WORD.match(text, start, start + 30)
    return match[0] if match else ""


def _wrap_width(text: str) -> int:
    """The width that a note was wrapped to, or 0: several lines end near it, and none goes beyond."""
    lengths = [len(line.rstrip()) for line in text[:20_000].split("\n")]
    widest = max(lengths)
    is_wrapped = _WRAPPED_FROM <= widest <= _WIDEST_WRAP and sum(length > widest - _RAGGED for length in lengths) >= 3
    return widest if is_wrapped else 0


def _split_at_markers(text: str, block: Block) -> Iterator[Block]:
    """A list on one line: "1. Gout 2. Asthma", or with bullets or hashes."""
    expected = block.number + 1
    for match in _INLINE_MARKER.finditer(text, block.start, block.end):
        before = text[max(match.start() - 20, block.start) : match.start()].rstrip()
        if match["number"]:
            last = before.rpartition(" ")[2].lower()
            may_open = expected > 1 or before.endswith((":", "."))
            is_listed_below = f"\n{expected}" in text[block.end : block.end + 500]
            if int(match["number"]) != expected or not may_open or last in NUMBERED or is_listed_below:
                continue
            expected += 1
        elif match["hash"] and block.marker is not Marker.HASH and not before.endswith((":", ".")):
            continue
        marker = Marker.NUMBER if match["number"] else Marker.HASH if match["hash"] else Marker.BULLET
        following = Block(match.end(), block.end, marker, int(match["number"] or 0), block.indent)
        block.end = block.start + len(text[block.start : match.start()].rstrip())
        yield block
        block = following
    yield block
