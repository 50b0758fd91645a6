"""Read a team's table of phrases and their codes, for training or as a synonym list."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hicu.errors import HicuError
from hicu.hierarchy.cells import codes_in
from hicu.hierarchy.tree import Hierarchy
from hicu.io.tables import from_cell, read_rows

_PHRASE_COLUMNS = ("synonym", "synonyms", "verbatim", "term", "phrase")


class Synonym(NamedTuple):
    place: str  # its file and line
    phrase: str
    codes: tuple[str, ...]


def read_synonym_table(path: Path, hierarchy: Hierarchy, *, allows_empty: bool = False) -> Iterator[Synonym]:
    """A table of `code` and `synonym`. A row may have several synonyms joined by `|`, and codes joined by `;`.

    With `allows_empty`, a row may name a code and no synonym.
    """
    for row in read_rows(path, ["code"]):
        column = next(filter(row.has, _PHRASE_COLUMNS), None)
        if column is None:
            raise HicuError(f'{path}: no column named "synonym". Rename the column in the header.')
        codes = codes_in(row, "code", hierarchy)
        phrases = row.texts(column)
        if not codes or not (phrases or allows_empty):
            raise row.error(column if codes else "code", "the cell is empty. Fill it, or remove the row.")
        for phrase in phrases:
            yield Synonym(row.place, from_cell(phrase), codes)
