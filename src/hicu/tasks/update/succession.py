"""What becomes of the codes of one release in another."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from hicu.hierarchy.icd10_marks import unmarked
from hicu.hierarchy.system import CodeSystem, Node
from hicu.hierarchy.tree import Hierarchy


class Fate(NamedTuple):
    answer: str | None  # the one code of the new release that stands for the old one
    change: str = ""  # "removed", "replaced", "split" or "withdrawn"
    successors: Sequence[str] = ()


class Succession:
    """`chosen` gives some old codes their successors, whatever the new release says."""

    def __init__(self, old: Hierarchy, new: Hierarchy, chosen: Mapping[str, Sequence[str]]) -> None:
        self.old = old
        self.new = new
        self._chosen = chosen
        self._qualified: dict[str, str] = {}  # each old code, with the name of its system's next release before it
        self._kept = {code: code for code in old if code in new}  # those that need no guess from their spelling
        for system, next_release in _paired(old, new):
            self._keep_codes(system, next_release)
        self._taken = set(self._kept.values())
        self._counterpart = {code: _only(self._find(code)) for code in old}
        self._known = set(self._counterpart.values())

    def _keep_codes(self, system: CodeSystem, next_release: CodeSystem) -> None:
        renamed = _by_place(system, next_release)
        taken = set(renamed.values())
        for code in system.nodes:
            old_name = _name(self.old, system, code)
            self._qualified[old_name] = f"{next_release.name}:{code}"
            if code in renamed or (code in next_release.nodes and code not in taken):
                self._kept[old_name] = _name(self.new, next_release, renamed.get(code, code))
            elif code in taken:
                self._kept.pop(old_name, None)

    def _find(self, code: str) -> list[str]:
        """The code in the new release's spelling, or the codes that name it as a former id."""
        if code in self._kept:
            return [self._kept[code]]
        if code in self.new and code not in self.old:  # a release had removed it
            return [code]
        if unmarked(code) != code and (found := self.new.matches(code)):  # I10X, kept by training as it was written
            return found
        if len(found := self.new.matches(code)) != 1:
            found = self.new.matches(self._qualified.get(code, code))
        successors = [other for other in found if _plain(code) in map(_plain, self.new[other].aliases)]
        return successors or (found if len(found) == 1 and found[0] not in self._taken else [])

    def added(self) -> set[str]:
        """The codes that only the new release has."""
        return set(self.new) - self._known

    def fate(self, code: str) -> Fate:
        found = self._find(code)
        same = _only(found)
        successors = self._current(self._chosen.get(code, found or self._renamed_heading(code)))
        if not successors:
            return Fate(None, "removed")
        if len(successors) > 1:
            stays = same and (same in successors or not self.new[same].assignable) and not self.new[same].retired
            return Fate(same if stays else self._above(successors), "split", successors)
        if successors != [same] or _plain(successors[0]) != _plain(code):
            return Fate(successors[0], "replaced", successors)
        if code in self.old and self.old[code].assignable and not self.new[successors[0]].assignable:
            beneath = [child for child in self.new.children(successors[0]) if not self.new[child].retired]
            return Fate(same, "split" if beneath else "withdrawn", beneath)
        return Fate(same)

    def new_parent(self, code: str) -> tuple[str, ...] | None:
        """The parent of a code that has moved, or () at the top. None if the code has not moved."""
        fate = self.fate(code)
        if (
            code not in self.old
            or fate.answer is None
            or fate.answer != self._counterpart[code]
            or fate.change == "replaced"
        ):
            return None
        # In MedDRA a term can keep its parent and change its organ class.
        steps = len(self.old[code].path) if self.new[fate.answer].path else 0
        before = self.old.path(code)[-(steps or 1) :]
        after = self.new.path(fate.answer)[-(steps or 1) :]
        stayed = len(before) == len(after) and all(
            now in (self._counterpart[then], self.fate(then).answer) for then, now in zip(before, after, strict=True)
        )
        return None if stayed else after[-1:]

    def _current(self, codes: Iterable[str]) -> list[str]:
        """The codes, with each one that the new release has replaced giving way to its successors."""
        waiting = list(dict.fromkeys(codes))
        current = []
        for code in waiting:
            node = self.new[code]
            named = [found[0] for other in node.replaced_by if len(found := self.new.matches(other)) == 1]
            successors = [successor for successor in named or [self.new.current(code)] if successor != code]
            waiting += [successor for successor in dict.fromkeys(successors) if successor not in waiting]
            if not successors:
                current.append(code)
        return current or waiting[:1]  # codes that replace one another in a ring stay as they are

    def _renamed_heading(self, code: str) -> list[str]:
        """The new code that holds all that is left of a heading's children, as I10-I1A does for I10-I16."""
        children = (child for child in self.old.children(code) if self.old[child].parents[0] == code)
        parents = {self.new[same].parents[:1] for child in children if (same := self._counterpart[child])}
        return [parent for parent in parents.pop() if parent not in self._known] if len(parents) == 1 else []

    def _above(self, codes: Sequence[str]) -> str | None:
        """The deepest node that can stand for every one of the codes."""
        paths = [[step for _, step in self.new.stand_ins(code)] for code in codes]
        shared = [step for step in paths[0] if step != self.new.sole_root and all(step in path for path in paths)]
        return shared[-1] if shared else None


def _paired(old: Hierarchy, new: Hierarchy) -> Iterator[tuple[CodeSystem, CodeSystem]]:
    """Each system with its next release: by name, or else by their codes, since a table is named after its file."""
    pairs = list(product(old.systems, new.systems))
    pairs.sort(key=lambda pair: (pair[0].name == pair[1].name, len(pair[0].nodes.keys() & pair[1].nodes.keys())))
    while pairs:
        system, next_release = pairs.pop()
        yield system, next_release
        pairs = [pair for pair in pairs if pair[0] is not system and pair[1] is not next_release]


def _only(codes: list[str]) -> str | None:
    return codes[0] if len(codes) == 1 else None


def _name(hierarchy: Hierarchy, system: CodeSystem, code: str) -> str:
    return full if (full := f"{system.name}:{code}") in hierarchy else code


def _by_place(old: CodeSystem, new: CodeSystem) -> dict[str, str]:
    """A level's name is `Heart > Other` only while another parent has it too, so it is known by its parent."""
    shared = {_words(node) for system in (old, new) for node in system.nodes.values() if _shared_name(node)}
    if not shared:
        return {}
    places = {(node.parents[:1], words): code for code, node in new.nodes.items() if (words := _words(node)) in shared}
    found: dict[str, str] = {}
    for code, node in old.nodes.items():  # a table of levels lists parents first
        if successor := places.get((tuple(found.get(up, up) for up in node.parents[:1]), _words(node))):
            found[code] = successor
    return found


def _shared_name(node: Node) -> str:
    return next((alias for alias in node.aliases if node.code.endswith(f" > {alias}")), "")


def _words(node: Node) -> str:
    return (_shared_name(node) or node.code).casefold()


def _plain(code: str) -> str:
    """Without what differs between two spellings of one code."""
    return code.rpartition(":")[2].replace(".", "").upper()
