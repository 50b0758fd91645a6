"""The tables of abbreviations, cues and headings: those built in, and a site's additions."""

import re
from collections.abc import Collection, Iterator
from functools import cache
from itertools import product
from pathlib import Path

from hicu.errors import HicuError
from hicu.io.tables import read_rows
from hicu.text.cues import DIRECTIONS, EFFECTS
from hicu.text.headings import KINDS

Entry = dict[str, str]
Lists = dict[str, list[Entry]]  # by the table's name

_BUILT_IN = Path(__file__).with_name("data")
_COLUMNS = {  # the first two are required
    "abbreviations": ("abbreviation", "meaning", "when", "ordinary"),
    "cues": ("cue", "effect", "direction"),
    "headings": ("heading", "section", "needs_colon"),
}
_CHOICES: dict[str, Collection[str]] = {
    "effect": EFFECTS,
    "direction": ["", *DIRECTIONS],
    "section": KINDS,
    "ordinary": ("", "yes", "no"),
    "needs_colon": ("", "yes", "no"),
}
_BRACES = re.compile(r"\{([^{}]*)\}")


@cache
def built_in_lists(language: str) -> Lists:
    folder = _BUILT_IN / language
    return read_lists(folder) if folder.is_dir() else {}


def read_lists(folder: Path) -> Lists:
    """A folder holds any of the tables, each named for what it lists, in any format that tables come in."""
    files = sorted(folder.iterdir()) if folder.is_dir() else []
    lists: Lists = {}
    for path in files:
        name = path.name.partition(".")[0].lower()
        if name in _COLUMNS:
            lists.setdefault(name, []).extend(_entries(path, _COLUMNS[name]))
    if not lists:
        raise HicuError(f"{folder}: expected a folder that holds abbreviations.csv, cues.csv or headings.csv.")
    return lists


def _entries(path: Path, columns: tuple[str, ...]) -> Iterator[Entry]:
    """One entry for each spelling in the first column."""
    for row in read_rows(path, columns[:2]):
        entry = {column: row.text(column).strip() if row.has(column) else "" for column in columns}
        for column in _CHOICES.keys() & columns:
            entry[column] = entry[column].lower().replace(" ", "_")
            if entry[column] not in _CHOICES[column]:
                choices = ", ".join(filter(None, _CHOICES[column]))
                raise HicuError(f'{row.place}, column "{column}": "{entry[column]}" is not one of {choices}.')
        for spelling in _spellings(entry[columns[0]]) or [""]:
            if not any(map(str.isalnum, spelling)):
                raise HicuError(f'{row.place}, column "{columns[0]}": an entry needs a letter or a digit.')
            yield entry | {columns[0]: spelling}


def _spellings(cell: str) -> list[str]:
    """`no {sign,signs} of|without` is `no sign of`, `no signs of` and `without`."""
    spellings = []
    for alternative in filter(str.strip, cell.split("|")):
        pieces = _BRACES.split(alternative)
        choices = [piece.split(",") if number % 2 else [piece] for number, piece in enumerate(pieces)]
        spellings += [" ".join("".join(chosen).split()) for chosen in product(*choices)]
    return spellings
