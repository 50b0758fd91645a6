"""Codes in the cells of a table that speaks of a hierarchy, such as a surface or a list of synonyms."""

from hicu.hierarchy.tree import Hierarchy
from hicu.io.tables import Row


def code_in(row: Row, column: str, hierarchy: Hierarchy) -> str:
    """The hierarchy's own spelling of the code in a cell."""
    return _resolved(row.code(column), row, column, hierarchy)


def codes_in(row: Row, column: str, hierarchy: Hierarchy) -> tuple[str, ...]:
    """Likewise, of a cell that may have several or none."""
    return tuple(_resolved(spelling, row, column, hierarchy) for spelling in row.codes(column))


def _resolved(spelling: str, row: Row, column: str, hierarchy: Hierarchy) -> str:
    if len(found := hierarchy.matches(spelling)) != 1:
        raise row.error(column, f"{hierarchy.why_unresolved(spelling)} Correct it, or remove the row.")
    return found[0]
