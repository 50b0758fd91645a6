"""Codes in the cells of a table that speaks of a hierarchy, such as a surface or a list of synonyms."""

from hicu.hierarchy.tree import Hierarchy
from hicu.io.tables import Row


def code_in(row: Row, column: str, hierarchy: Hierarchy) -> str:
    """The hierarchy's own spelling of the code in a cell."""
    spelling = row.code(column)
    if len(found := hierarchy.matches(spelling)) != 1:
        raise row.error(column, f"{hierarchy.why_unresolved(spelling)} Correct it, or remove the row.")
    return found[0]
