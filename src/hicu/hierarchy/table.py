"""Read a code system from a plain table of codes and parents."""

from pathlib import Path

from hicu.errors import HicuError, quoted
from hicu.hierarchy.system import CodeSystem, Node
from hicu.tables import Row, read_rows

_YES = {"true", "yes", "y", "t", "1", "x"}
_NO = {"false", "no", "n", "f", "0"}


def read_table(path: Path) -> CodeSystem:
    """A code may have one row, or one row for each parent."""
    nodes: dict[str, Node] = {}
    rows: dict[str, Row] = {}
    for row in read_rows(path, ["code", "parent"]):
        node = _node(row)
        nodes[node.code] = _joined(nodes[node.code], node, row) if node.code in nodes else node
        rows.setdefault(node.code, row)
    if not nodes:
        raise HicuError(f"{path}: the table has no codes. Give each code a row beneath the header.")
    listed = CodeSystem(path.name.split(".")[0], "", nodes.values())

    def own_spelling(parent: str, child: str) -> str:
        found = listed.matches(parent)
        if len(found) != 1:
            raise rows[child].error("parent", f"{quoted(parent)} has no row of its own. Add one, or correct the code.")
        return found[0]

    respelt = (n._replace(parents=tuple(own_spelling(up, n.code) for up in n.parents)) for n in nodes.values())
    system = CodeSystem(listed.name, "", respelt)
    system.check(str(path))
    return system


def _node(row: Row) -> Node:
    code = row.code("code")
    if not code:
        raise row.error("code", "the code is empty. Fill it in, or remove the row.")
    replaced_by = tuple(row.codes("replaced_by"))
    flag = row.text("assignable").strip().casefold()
    if flag and flag not in _YES | _NO:
        raise row.error("assignable", f"{quoted(flag)} is neither true nor false. Write one of those.")
    return Node(
        code,
        row.text("title").strip(),
        tuple(row.codes("parent")),
        tuple(row.texts("synonyms")),
        flag in _YES if flag else not replaced_by,
        replaced_by,
    )


def _joined(first: Node, again: Node, row: Row) -> Node:
    if first.title and again.title and first.title != again.title:
        raise row.error("code", f"{quoted(first.code)} is repeated with another title. Give each code one title.")
    return first._replace(
        title=first.title or again.title,
        parents=tuple(dict.fromkeys(first.parents + again.parents)),
        synonyms=tuple(dict.fromkeys(first.synonyms + again.synonyms)),
        assignable=first.assignable and again.assignable,
        replaced_by=tuple(dict.fromkeys(first.replaced_by + again.replaced_by)),
    )
