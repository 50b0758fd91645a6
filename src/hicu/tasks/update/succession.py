"""What becomes of the codes of one release in another."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from hicu.hierarchy.system import CodeSystem, Node
from hicu.hierarchy.tree import Hierarchy


class Fate(NamedTuple):
    answer: str | None  # the one code of the new release that stands for the old one
    change: str = ""  # "removed", "replaced", "split" or "withdrawn"
    successors: Sequence[str] = ()


class Succession:
    """`chosen` gives some old codes their successors, whatever the new release says."""

    def __init__(self, old: Hierarchy, new: Hierarchy, chosen: Mapping[str, Sequence[str]]) -> None:
        self.old, self.new, self._chosen = old, new, chosen
        self._qualified: dict[str, str] = {}
        self._kept = {code: code for code in old if code in new}  # those that need no guess from their spelling
        for system, heir in _paired(old, new):
            names = _by_place(system, heir)
            taken = set(names.values())
            for code in system.nodes:
                own = _name(old, system, code)
                self._qualified[own] = f"{heir.name}:{code}"
                if code in names or (code in heir.nodes and code not in taken):
                    self._kept[own] = _name(new, heir, names.get(code, code))
                elif code in taken:
                    self._kept.pop(own, None)
        self._taken = set(self._kept.values())
        self._same = {code: found[0] if len(found := self._find(code)) == 1 else None for code in old}
        self._known = set(self._same.values())

    def _find(self, code: str) -> list[str]:
        """The code in the new release's spelling, or the codes that name it as a former id."""
        if code in self._kept:
            return [self._kept[code]]
        if code in self.new and code not in self.old:  # a release had removed it
            return [code]
        if len(found := self.new.matches(code)) != 1:
            found = self.new.matches(self._qualified.get(code, code))
        heirs = [other for other in found if _plain(code) in map(_plain, self.new[other].aliases)]
        return heirs or (found if len(found) == 1 and found[0] not in self._taken else [])

    def added(self) -> set[str]:
        """The codes that only the new release has."""
        return set(self.new) - self._known

    def fate(self, code: str) -> Fate:
        same = found[0] if len(found := self._find(code)) == 1 else None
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
        if code not in self.old or fate.answer is None or fate.answer != self._same[code] or fate.change == "replaced":
            return None
        # In MedDRA a term can keep its parent and change its organ class.
        steps = len(self.old[code].path) if self.new[fate.answer].path else 0
        before, after = self.old.path(code)[-(steps or 1) :], self.new.path(fate.answer)[-(steps or 1) :]
        stayed = len(before) == len(after) and all(
            now in (self._same[then], self.fate(then).answer) for then, now in zip(before, after, strict=True)
        )
        return None if stayed else after[-1:]

    def _current(self, codes: Iterable[str]) -> list[str]:
        """The codes, with each one that the new release has replaced giving way to its successors."""
        waiting, current = list(dict.fromkeys(codes)), []
        for code in waiting:
            node = self.new[code]
            named = [found[0] for other in node.replaced_by if len(found := self.new.matches(other)) == 1]
            heirs = [heir for heir in named or [self.new.current(code)] if heir != code]
            waiting += [heir for heir in dict.fromkeys(heirs) if heir not in waiting]
            if not heirs:
                current.append(code)
        return current or waiting[:1]  # codes that replace one another in a ring stay as they are

    def _renamed_heading(self, code: str) -> list[str]:
        """The new code that holds all that is left of a heading's children, as I10-I1A does for I10-I16."""
        own = (child for child in self.old.children(code) if self.old[child].parents[0] == code)
        parents = {self.new[same].parents[:1] for child in own if (same := self._same[child])}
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
        system, heir = pairs.pop()
        yield system, heir
        pairs = [pair for pair in pairs if pair[0] is not system and pair[1] is not heir]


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
        if heir := places.get((tuple(found.get(up, up) for up in node.parents[:1]), _words(node))):
            found[code] = heir
    return found


def _shared_name(node: Node) -> str:
    return next((alias for alias in node.aliases if node.code.endswith(f" > {alias}")), "")


def _words(node: Node) -> str:
    return (_shared_name(node) or node.code).casefold()


def _plain(code: str) -> str:
    """Without what differs between two spellings of one code."""
    return code.rpartition(":")[2].replace(".", "").upper()
