"""OncoTree's JSON, nested or as a flat list of nodes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hicu.errors import HicuError
from hicu.hierarchy.readers.assembly import checked, distinct, gathered, relinked
from hicu.hierarchy.readers.parsing import json_list, json_text
from hicu.hierarchy.system import CodeSystem, Node

_FORMER_CODES = ("history", "precursors", "revocations")


def is_oncotree(document: Any) -> bool:
    first = next(iter(_members(document)), None)
    return isinstance(first, dict) and "code" in first and "name" in first


def read_oncotree(path: Path, document: Any) -> CodeSystem:
    return checked(path, "oncotree", "", relinked(path, gathered(path, _nodes(path, document)), {}))


def _members(group: Any) -> list[Any]:
    return list(group.values()) if isinstance(group, dict) else group if isinstance(group, list) else [group]


def _nodes(path: Path, document: Any) -> Iterator[Node]:
    waiting = [(record, "") for record in reversed(_members(document))]
    while waiting:
        record, above = waiting.pop()
        if not isinstance(record, dict):
            raise HicuError(f"{path}: a node of the OncoTree is not an object. Download the file again.")
        code, title, parent = (json_text(path, record, key) for key in ("code", "name", "parent"))
        former = distinct(old for key in _FORMER_CODES for old in json_list(path, record, key, str))
        yield Node(code, title, distinct([above or parent]), aliases=former)
        waiting += [(child, code) for child in reversed(_members(record.get("children") or []))]
