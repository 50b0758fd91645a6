"""Spell MIMIC's codes, and place them in ICD whether or not the built-in releases have them."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from hicu.hierarchy.load import load_hierarchy
from hicu.hierarchy.system import Node


class Code(NamedTuple):
    version: int
    procedure: bool
    text: str  # with its dot

    @property
    def system(self) -> str:
        return "icd9cm" if self.version == 9 else "icd10pcs" if self.procedure else "icd10cm"

    def starts(self) -> list["Code"]:
        """The shorter codes that this one starts with, longest first, down to its category."""
        shortest = 1 if self.system == "icd10pcs" else len(self.text.partition(".")[0])
        texts = (self.text[:end] for end in range(len(self.text) - 1, shortest - 1, -1))
        return [self._replace(text=text) for text in texts if not text.endswith(".")]


def dotted(written: str, version: int, procedure: bool) -> Code:
    """MIMIC leaves the dot out, and in ICD-9 only the dot tells a diagnosis (960.4) from a procedure (96.04)."""
    text = written.upper().replace(".", "")
    if version == 10 and procedure:
        return Code(version, procedure, text)
    width = 2 if procedure else 4 if version == 9 and text.startswith("E") else 3
    return Code(version, procedure, f"{text[:width]}.{text[width:]}".removesuffix("."))


class CodeTree:
    """The codes of one set with their ancestors, named as the built-in systems name them when used together."""

    def __init__(self, codes: Iterable[Code], version: int, titles: Mapping[Code, str]) -> None:
        self._icd = load_hierarchy("icd9cm") if version == 9 else load_hierarchy("icd10cm", "icd10pcs")
        self._titles = titles
        self._systems = {system.name: system for system in self._icd.systems}
        self.nodes: dict[str, Node] = {}  # parents come first
        self.procedures: set[str] = set()
        self.names = {code: self._add(code) for code in sorted(codes)}
        self.added = [name for code, name in self.names.items() if not self._is_built_in(code)]
        for name in self.names.values():  # the hospital assigned it, even if it has been divided since
            self.nodes[name] = self.nodes[name]._replace(assignable=True)

    def _is_built_in(self, code: Code) -> bool:
        return code.text in self._systems[code.system].nodes

    def _add(self, code: Code) -> str:
        retired = () if self._is_built_in(code) else self._titles  # a retired code may have retired headings
        above = next((start for start in code.starts() if self._is_built_in(start) or start in retired), None)
        parent = self._add(above) if above else ""
        title = self._titles.get(code)
        if self._is_built_in(code):
            node = self._icd[self._icd.resolve(f"{code.system}:{code.text}")]
            for ancestor in self._icd.path(node.code):
                self.nodes.setdefault(ancestor, self._icd[ancestor])
                if code.procedure:
                    self.procedures.add(ancestor)
            if title and not node.assignable and code.procedure:  # such a heading has no published title
                node = node._replace(title=title)
        else:
            others = (system for name, system in self._systems.items() if name != code.system)
            is_shared = any(system.matches(code.text.replace(".", "")) for system in others)
            node = Node(
                f"{code.system}:{code.text}" if is_shared else code.text,
                title or (self.nodes[parent].title if parent else ""),
                (parent,) if parent else (),
                assignable=False,
            )
        self.nodes[node.code] = node
        if code.procedure:
            self.procedures.add(node.code)
        return node.code
