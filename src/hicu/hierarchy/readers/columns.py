"""What a row says of its code in any kind of table, and the check of the codes that it refers to."""

from collections import defaultdict

from hicu.errors import quoted
from hicu.hierarchy.icd10_marks import unmarked
from hicu.hierarchy.readers.assembly import add_node, distinct, loosely
from hicu.hierarchy.system import CodeSystem, Node
from hicu.io.tables import Row, is_empty

TITLES = ("title", "name", "label", "term", "description", "desc")
DETAILS = (*TITLES, "synonyms", "assignable", "replaced_by", "is_procedure")
_YES = {"true", "yes", "y", "t", "1", "x"}
_NO = {"false", "no", "n", "f", "0"}


def words_in(row: Row, column: str) -> str:
    text = row.text(column).strip()
    return "" if is_empty(text, is_words=True) else text


def title_in(row: Row) -> str:
    return next((words_in(row, column) for column in TITLES if column in row.cells), "")


def _flag(row: Row, column: str) -> bool | None:
    cell = row.text(column).strip().casefold()
    if cell not in _YES | _NO and not is_empty(cell):
        raise row.error(column, f"{quoted(cell)} is neither true nor false. Write one of those.")
    return None if is_empty(cell) else cell in _YES


class Listing:
    """The nodes of a table, as its rows add to them."""

    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self.procedures: dict[str, bool] = {}
        self._places: dict[tuple[str, str], str] = {}  # where a code first refers to a spelling
        self._flagged: set[str] = set()

    def add(self, node: Node, row: Row) -> None:
        """A node, with the row's synonyms, flag and successors."""
        assignable = _flag(row, "assignable")
        if assignable is not None:
            self._flagged.add(node.code)
        if _flag(row, "is_procedure"):
            self.procedures[node.code] = True
        synonyms = distinct(name for name in row.texts("synonyms") if not is_empty(name, is_words=True))
        successors = tuple(row.codes("replaced_by"))
        node = node._replace(synonyms=synonyms, assignable=assignable is not False, replaced_by=successors)
        add_node(self.nodes, node, row.place)
        for spelling in node.parents + node.replaced_by:
            self._places.setdefault((node.code, spelling), row.place)

    def add_implied_tops(self) -> list[str]:
        """Add the top nodes that stand only as parents, and give them.

        In a table that has rows for other top nodes, one may as well be a slip of the hand. There it needs two
        children, or a child whose code starts with it.
        """
        listed = CodeSystem("", "", self.nodes.values())
        links: dict[str, list[tuple[str, str]]] = defaultdict(list)  # to each such parent: its spelling, and the child
        has_listed_tops = False
        for code, node in self.nodes.items():
            parents = [parent for parent in node.parents if not is_empty(parent) or listed.matches(parent)]
            has_listed_tops |= not parents
            for parent in parents:
                if not listed.matches(parent):
                    links[loosely(parent)].append((parent, code))
        tops = []
        for name, pairs in links.items():
            spellings, children = zip(*pairs, strict=True)
            if not has_listed_tops or len(children) > 1 or loosely(children[0]).startswith(name):
                top, *aliases = sorted(distinct(spellings), key=lambda spelling: spelling.endswith("."))
                self.nodes[top] = Node(top, aliases=tuple(aliases))
                tops.append(top)
        return tops

    def resolved(self) -> list[Node]:
        """With parents and successors in the table's own spelling."""
        self._add_unmarked_spellings()
        listed = CodeSystem("", "", self.nodes.values())
        nodes = []
        for code, node in self.nodes.items():
            parents = self._as_listed(listed, code, "parent", node.parents)
            named = self._as_listed(listed, code, "replaced_by", node.replaced_by)
            successors = tuple(successor for successor in named if successor != code)
            assignable = node.assignable and (code in self._flagged or not successors)
            nodes.append(node._replace(parents=parents, replaced_by=successors, assignable=assignable))
        return nodes

    def _add_unmarked_spellings(self) -> None:
        """A table that lists `A17.0†` or `I10X` also means `A17.0` or `I10` by it, unless that has a row."""
        marked = {code: plain for code in self.nodes if (plain := unmarked(code)) != code and plain not in self.nodes}
        for code, plain in marked.items():
            self.nodes[code] = self.nodes[code]._replace(aliases=(*self.nodes[code].aliases, plain))

    def _as_listed(self, listed: CodeSystem, code: str, column: str, spellings: tuple[str, ...]) -> tuple[str, ...]:
        """The codes that one of `code`'s columns refers to."""
        codes = []
        for spelling in spellings:
            found = listed.matches(spelling)
            if len(found) > 1:
                cause = f"could be {' or '.join(found)}. Write the one that is meant."
            elif not found and not is_empty(spelling):
                cause = "has no row of its own. Add one, or correct the code."
            else:
                codes += found
                continue
            raise Row(self._places[code, spelling], {}).error(column, f"{quoted(spelling, is_name=True)} {cause}")
        return distinct(codes)
