"""The lists of everyday wordings in `data/`, as further main terms of an index."""

import re
from collections.abc import Iterator

from hicu.hierarchy.alphabetic_index import IndexEntry
from hicu.scorers.terms.related import data_lines

_CODE = re.compile(r"[A-Z]\d\w(?:\.\w+)?")


def everyday_lines(name: str, columns: int = 0) -> list[str]:
    """The wordings of a file in `data/` as main terms. A line is `target = wording; wording`.

    In a table, the number of each of the `columns` ends its code.
    """
    return [entry.to_line() for entry in _everyday_entries(name, columns)]


def _everyday_entries(name: str, columns: int) -> Iterator[IndexEntry]:
    for line in data_lines(name):
        target, _, wordings = line.partition(" = ")
        first, _, rest = target.partition(" ")
        has_code = bool(_CODE.fullmatch(first))
        for wording in (choice for listed in wordings.split(";") for choice in _choices(listed.split())):
            if has_code:
                codes = tuple(f"{first}{column}" for column in range(1, columns + 1)) or (first,)
                yield IndexEntry(0, wording, codes, see_also=rest.removeprefix("see "))
            else:
                yield IndexEntry(0, wording, see=rest)


def _choices(words: list[str]) -> list[str]:
    """ "hip/knee pain" is two wordings."""
    wordings = [""]
    for word in words:
        wordings = [f"{start} {choice}".strip() for start in wordings for choice in word.split("/")]
    return wordings
