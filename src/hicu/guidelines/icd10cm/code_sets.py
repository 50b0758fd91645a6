"""Sets of codes as the tabular list writes them: `I50.-`, `I51.4-I51.7`, `E08-E13 with .22`."""

import re
import string
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

# A category with a letter in third place stands in the tabular list after this one, and not where it would sort.
_STANDS_AFTER = {
    "C4A": "C43",
    "C7A": "C75",
    "C7B": "C75",
    "D3A": "D36",
    "I1A": "I16",
    "I5A": "I52",
    "J4A": "J47",
    "M1A": "M09",
    "O9A": "O99",
    "QA0": "Q99",
    "Z3A": "Z36",
}
_CATEGORIES = sorted(
    [*(f"{letter}{number:02}" for letter in string.ascii_uppercase for number in range(100)), *_STANDS_AFTER],
    key=lambda category: _STANDS_AFTER.get(category, "") + category,
)
_POSITIONS = {category: position for position, category in enumerate(_CATEGORIES)}

CODE = r"(?:[A-Z]\d[0-9A-Z]|QA\d)(?:\.[0-9A-Z]{1,4})?(?![0-9A-Za-z])"
_ITEM = re.compile(rf"({CODE})[.-]*(?:(?:(?<=-)| ?- ?| to )({CODE})[.-]*)?")
_LIST = re.compile(rf"{_ITEM.pattern}(?:(?:[,;]? (?:and|or) |[,;] *| +){_ITEM.pattern})*")
_PLACES = {"fourth": 4, "4th": 4, "fifth": 5, "5th": 5, "sixth": 6, "six": 6, "6th": 6, "seventh": 7, "7th": 7}
_CHARACTERS = r"\.?[0-9A-Z](?:(?:-|, | or )[0-9A-Z])*"
_IN_PLACE = re.compile(rf"({'|'.join(_PLACES)})( or six(?:th)?)?[ -]character ({_CHARACTERS})")
_AT_END = re.compile(r"final characters? -?(\d+)")
_AFTER_DOT = re.compile(r"(?:final characters |fourth character )?(\.\d+-?(?:(?:[,.]? | or |)\.\d+-?)*)")


class _Range(NamedTuple):
    """The codes of one category whose characters after the dot run from `low` to `high`, both included."""

    low: str
    high: str
    pattern: re.Pattern[str] | None  # what those characters must also match


class CodeSet:
    """Codes, with all that lie beneath them."""

    def __init__(self, parts: Iterable["CodeSet"] = ()) -> None:
        self.ranges: dict[str, tuple[_Range, ...]] = {}  # by category
        for part in parts:
            in_both = self.ranges.keys() & part.ranges.keys()
            joined = {category: self.ranges[category] + part.ranges[category] for category in in_both}
            self.ranges |= part.ranges
            self.ranges |= joined

    def __bool__(self) -> bool:
        return bool(self.ranges)

    def __contains__(self, code: str) -> bool:
        for low, high, pattern in self.ranges.get(code[:3], ()):
            rest = code[4:]
            if low <= rest and rest[: len(high)] <= high and (pattern is None or pattern.match(rest)):
                return True
        return False

    def among(self, codes: Iterable[str]) -> list[str]:
        ranges = self.ranges
        return [code for code in codes if code[:3] in ranges and code in self]


def parse_codes(written: str, *, then_prose: bool = False) -> CodeSet | None:
    """None if the text is not understood. With `then_prose`, other words may follow the codes."""
    if not (listed := _LIST.match(written)):
        return None
    rest = written[listed.end() :].strip(" ,")
    pattern = None
    if rest.startswith("with "):
        if not (pattern := _pattern(rest.removeprefix("with "))):
            return None
    elif rest and not then_prose:
        return None
    found = CodeSet()
    for first, last in _ITEM.findall(listed[0]):
        last = last or first
        if not (categories := _between(first[:3], last[:3])):
            return None
        for category in categories:
            low = first[4:] if category == first[:3] else ""
            high = last[4:] if category == last[:3] else ""
            found.ranges[category] = (*found.ranges.get(category, ()), _Range(low, high, pattern))
    return found


@cache
def code_set(written: str) -> CodeSet:
    """A set in the rules or their tables. Semicolons part the lists, so that a `with` belongs to one of them."""
    parts = [parse_codes(part.strip()) for part in written.split(";") if part.strip()]
    if None in parts:
        raise ValueError(f"Not a list of codes: {written}")
    return CodeSet(filter(None, parts))


def _between(first: str, last: str) -> list[str]:
    if first == last:
        return [first]
    if first in _POSITIONS and last in _POSITIONS:
        return _CATEGORIES[_POSITIONS[first] : _POSITIONS[last] + 1]
    return []


def _pattern(condition: str) -> re.Pattern[str] | None:
    """What words such as "fifth or sixth character 1-4" ask of the characters after the dot."""
    if match := _IN_PLACE.fullmatch(condition):
        allowed = "[" + re.sub(r"\.|, | or ", "", match[3]) + "]"
        if match[2]:  # the fifth counts where the sixth only holds a place
            return re.compile(f"..{allowed}|.{allowed}X")
        skipped = 0 if match[3].startswith(".") else _PLACES[match[1]] - 4
        return re.compile("." * skipped + allowed)
    if match := _AT_END.fullmatch(condition):
        return re.compile(f".*{match[1]}X?[A-Z]?$")
    if match := _AFTER_DOT.fullmatch(condition):
        return re.compile("|".join(re.findall(r"\d+", match[1])))
    return None
