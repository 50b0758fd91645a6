"""What a row says of its code in any kind of table, and the check of the codes that it refers to."""

from collections.abc import Mapping

from hicu.errors import quoted
from hicu.hierarchy.readers.assembly import add_node, distinct
from hicu.hierarchy.system import CodeSystem, Node
from hicu.io.tables import Row, is_empty

TITLES = ("title", "name", "label", "term", "description", "desc")
DETAILS = (*TITLES, "synonyms", "assignable", "replaced_by")
_YES = {"true", "yes", "y", "t", "1", "x"}
_NO = {"false", "no", "n", "f", "0"}


def words_in(row: Row, column: str) -> str:
    text = row.text(column).strip()
    return "" if is_empty(text, is_words=True) else text


def title_in(row: Row) -> str:
    return next((words_in(row, column) for column in TITLES if column in row.cells), "")


class Listing:
    """The nodes of a table, as its rows add to them."""

    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self._places: dict[tuple[str, str], str] = {}  # where a code first refers to a spelling
        self._flagged: set[str] = set()

    def add(self, node: Node, row: Row) -> None:
        """A node, with the row's synonyms, flag and successors."""
        flag = row.text("assignable").strip().casefold()
        if flag in _YES | _NO:
            self._flagged.add(node.code)
        elif not is_empty(flag):
            raise row.error("assignable", f"{quoted(flag)} is neither true nor false. Write one of those.")
        synonyms = distinct(name for name in row.texts("synonyms") if not is_empty(name, is_words=True))
        node = node._replace(synonyms=synonyms, assignable=flag not in _NO, replaced_by=tuple(row.codes("replaced_by")))
        add_node(self.nodes, node, row.place)
        for spelling in node.parents + node.replaced_by:
            self._places.setdefault((node.code, spelling), row.place)

    def resolved(self) -> list[Node]:
        """With parents and successors in the table's own spelling."""
        listed, nodes = CodeSystem("", "", self.nodes.values()), []
        for code, node in self.nodes.items():
            parents = _own(listed, code, "parent", node.parents, self._places)
            heirs = tuple(c for c in _own(listed, code, "replaced_by", node.replaced_by, self._places) if c != code)
            assignable = node.assignable and (code in self._flagged or not heirs)
            nodes.append(node._replace(parents=parents, replaced_by=heirs, assignable=assignable))
        return nodes


def _own(
    listed: CodeSystem, code: str, column: str, spellings: tuple[str, ...], places: Mapping[tuple[str, str], str]
) -> tuple[str, ...]:
    codes = []
    for spelling in spellings:
        found = listed.matches(spelling)
        if len(found) > 1 or not (found or is_empty(spelling)):
            cause = f"could be {' or '.join(found)}. Write the one that is meant."
            cause = cause if found else "has no row of its own. Add one, or correct the code."
            raise Row(places[code, spelling], {}).error(column, f"{quoted(spelling, is_name=True)} {cause}")
        codes += found
    return distinct(codes)
