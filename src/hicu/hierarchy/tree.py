"""One or more code systems, seen as a single forest."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from hicu.errors import HicuError, quoted, some
from hicu.hierarchy.icd10_marks import unmarked
from hicu.hierarchy.system import CodeSystem, Node
from hicu.text.tokens import WORD, fold


class Hierarchy:
    """Codes with their titles and ancestors. A code that two systems spell alike is written `system:code`."""

    def __init__(self, systems: Sequence[CodeSystem]) -> None:
        if len({system.name.casefold() for system in systems}) < len(systems):
            raise HicuError(f"Two code systems share a name ({some(s.name for s in systems)}). Rename or drop one.")
        self.systems = tuple(systems)
        self._qualified = {
            (system.name, code): f"{system.name}:{code}"
            for system in systems
            for other in systems
            if other is not system
            for code in system.spelt_like(other)
        }
        self._nodes: dict[str, Node] = {}
        for system in systems:
            self._nodes |= {node.code: node for node in self._renamed(system)} if self._qualified else system.nodes

    @classmethod
    def from_parents(cls, parents: Mapping[str, str | None], titles: Mapping[str, str] | None = None) -> "Hierarchy":
        """A tree from each code's parent. A parent that is not a key is a top node."""
        every = {parent: None for parent in parents.values() if parent} | dict(parents)
        nodes = (Node(code, (titles or {}).get(code, ""), (up,) if up else ()) for code, up in every.items())
        system = CodeSystem("codes", "", nodes)
        system.check("The hierarchy")
        return cls([system])

    def name_of(self, system: CodeSystem, code: str) -> str:
        """How this hierarchy writes a code of one of its systems."""
        return self._qualified.get((system.name, code), code)

    def _renamed(self, system: CodeSystem) -> Iterable[Node]:
        shared = {code for name, code in self._qualified if name == system.name}

        def names(codes: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(self.name_of(system, code) for code in codes)

        return (
            node._replace(
                code=self.name_of(system, node.code),
                parents=names(node.parents),
                replaced_by=names(node.replaced_by),
                path=names(node.path),
            )
            if not shared.isdisjoint((node.code, *node.parents, *node.replaced_by, *node.path))
            else node
            for node in system.nodes.values()
        )

    def __getitem__(self, code: str) -> Node:
        return self._nodes[code]

    def __contains__(self, code: object) -> bool:
        return code in self._nodes

    def __iter__(self) -> Iterator[str]:
        return iter(self._nodes)

    def __len__(self) -> int:
        return len(self._nodes)

    @property
    def name(self) -> str:
        return " + ".join(system.name for system in self.systems)

    @cached_property
    def tops(self) -> list[str]:
        return [code for code, node in self._nodes.items() if not node.parents]

    @property
    def sole_root(self) -> str | None:
        """The node above all others, if there is one. It says nothing about a text."""
        return self.tops[0] if len(self.tops) == 1 and len(self) > 1 else None

    def system_of(self, code: str) -> CodeSystem:
        """The system that a code of this hierarchy is from."""
        name, _, own_spelling = code.partition(":")
        is_qualified = (name, own_spelling) in self._qualified
        return next(
            system for system in self.systems if (system.name == name if is_qualified else code in system.nodes)
        )

    def path(self, code: str) -> tuple[str, ...]:
        """The primary ancestors, from the top node down to the parent."""
        below: list[str] = []
        node = self._nodes[code]
        while node.parents and not node.path:
            node = self._nodes[node.parents[0]]
            below.append(node.code)
        return (*node.path, *reversed(below))

    def stand_ins(self, code: str) -> list[tuple[int, str]]:
        """The nodes that can stand for a code, each with its depth: its primary path, and then itself.

        In MedDRA a term's path may reach an HLT from another SOC than the HLT's own. Such a step is left out, since
        answering with it would move the term to the wrong SOC.
        """
        path = (*self.path(code), code)
        has_own_path = any(self._nodes[step].path for step in path)
        return [
            (depth, step)
            for depth, step in enumerate(path, 1)
            if not has_own_path or self.path(step) == path[: depth - 1]
        ]

    def ancestors(self, code: str) -> set[str]:
        """Every ancestor, through all parents."""
        found: set[str] = set()
        waiting = [code]
        while waiting:
            new = set(self._nodes[waiting.pop()].parents) - found
            found |= new
            waiting += new
        return found

    def children(self, code: str) -> list[str]:
        return list(self._children.get(code, ()))

    @cached_property
    def _children(self) -> Mapping[str, list[str]]:
        children = defaultdict(list)
        for code, node in self._nodes.items():
            for parent in node.parents:
                children[parent].append(code)
        return children

    def current(self, code: str) -> str:
        """The code itself, or the parent that stands in for a retired one."""
        node = self._nodes[code]
        return node.parents[0] if node.retired else code

    def matches(self, spelling: str) -> list[str]:
        """The codes that a spelling may mean: none, one, or several where it is ambiguous."""
        spelling = spelling.strip()
        if spelling in self._nodes:
            return [spelling]
        prefix, _, rest = spelling.partition(":")
        asked = [(system, rest) for system in self.systems if system.name.casefold() == prefix.casefold() and rest]
        asked = asked or [(system, spelling) for system in self.systems]
        found = [self.name_of(system, code) for system, form in asked for code in system.matches(form)]
        if not found and spelling[:1].isalpha():  # a dotted code, in a system that is listed without dots
            undotted = [(system, form.replace(".", "").upper()) for system, form in asked]
            found = [self.name_of(system, form) for system, form in undotted if form in system.nodes]
        if not found and (plain := unmarked(spelling)) != spelling:
            return self.matches(plain)
        return found

    def resolve(self, spelling: str) -> str:
        """The hierarchy's own spelling of a code."""
        found = self.matches(spelling)
        if len(found) != 1:
            raise HicuError(self.why_unresolved(spelling))
        return found[0]

    def why_unresolved(self, spelling: str) -> str:
        """Why a spelling does not name exactly one code, with the likely remedy."""
        if found := self.matches(spelling):
            return f"{quoted(spelling, is_name=True)} could be {' or '.join(found)}. Write the one that is meant."
        message = f"{quoted(spelling)} is not a code in {self.name}"
        if self.matches(dotted := ".".join(spelling.replace(",", " ").split())):
            return f'{message}, but "{dotted}" is. Write it with its dot.'
        for near in ("0" + spelling, "00" + spelling, spelling + "0", spelling.removesuffix(".0")):
            if spelling[:1].isdigit() and self.matches(near) and (near != spelling + "0" or "." in spelling):
                return f'{message}, but "{near}" is. A spreadsheet may have changed its zeros: export it as text.'
        return message + "."

    def search(self, words: str) -> list[str]:
        """Codes with a title or synonym in which each of the words starts a word; the closest first."""
        wanted = WORD.findall(fold(words))
        found = []
        for code, terms in self._folded_terms if wanted else ():
            if wanted[0] in terms and all(word in terms for word in wanted):
                for present in map(WORD.findall, terms.split("\n")):
                    if all(any(other.startswith(word) for other in present) for word in wanted):
                        found.append((len(present), code))
        return list(dict.fromkeys(code for _, code in sorted(found)))

    @cached_property
    def _folded_terms(self) -> list[tuple[str, str]]:
        return [(code, fold("\n".join((node.title, *node.synonyms)))) for code, node in self._nodes.items()]
