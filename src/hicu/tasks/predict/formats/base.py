"""What every output format does: turn a note and its prediction line into records."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from hicu.corpus.notes import Note
from hicu.hierarchy.tree import Hierarchy
from hicu.io.tables import column_key
from hicu.io.writers import Column, Record

Line = dict[str, Any]  # from `Prediction.to_dict`

# The first columns of a table, which no carried column may be named.
FIRST_COLUMNS = (
    *("id", "status", "model", "codes", "titles", "code_scores", "evidence", "suggestions", "scores", "error"),
    *("backed_off", "tiers", "picked_by", "pt", "soc"),
)
# These come after the carried columns, and give way to one of the same name.
LAST_COLUMNS = ("flags", "auto", "code_systems", "reasons")


class Format(ABC):
    """It holds no model, so that it can be sent to a worker."""

    name: str
    columns: Sequence[Column] = ()
    holds_errors = True  # if not, each is printed

    @abstractmethod
    def records(self, note: Note, line: Line, hierarchy: Hierarchy, counts: Counter[str]) -> Iterable[Record]:
        """Add to `counts` whatever `summary` should tell the user."""

    def check_hierarchy(self, hierarchy: Hierarchy) -> None:  # noqa: B027
        """Refuse a model whose codes this format cannot hold."""

    def check_notes(self, first: Sequence[Note]) -> None:  # noqa: B027
        """Refuse notes that lack what this format needs, going by the first batch."""

    def summary(self, counts: Counter[str], code_systems: Sequence[Mapping[str, str]]) -> list[str]:
        return []


class CarriedNames:
    """The names that carried columns and a format's own have beside each other."""

    def __init__(self, carry: Sequence[str], reserved: Collection[str] = FIRST_COLUMNS) -> None:
        distinct: dict[str, str] = {}
        for name in carry:
            distinct.setdefault(column_key(name), name)
        self.carried = {name: f"note_{name}" if key in reserved else name for key, name in distinct.items()}
        self.last = {name: f"hicu_{name}" if name in distinct else name for name in LAST_COLUMNS}
        self._gives_way = any(name in distinct for name in LAST_COLUMNS)

    def cells(self, note: Note) -> dict[str, Any]:
        return {written: note.carried.get(name) for name, written in self.carried.items()}

    def line(self, note: Note, line: Line) -> Line:
        """The prediction line with the carried cells."""
        if self._gives_way:
            line = {self.last.get(field, field): value for field, value in line.items()}
        return line | self.cells(note)


def answer_of(line: Line) -> list[dict[str, Any]]:
    """The suggestion for each code of the answer, in the answer's order."""
    by_code = {suggestion["code"]: suggestion for suggestion in line["suggestions"]}
    return [by_code[code] for code in line["codes"]]
