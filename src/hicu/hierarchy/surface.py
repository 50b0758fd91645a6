"""A cut through the label tree, which relabels a corpus. Curriculum levels and collapses are both cuts."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from hicu.errors import HicuError, counted, some
from hicu.hierarchy.tree import Hierarchy


class Entry(NamedTuple):
    """A code that stands for its whole subtree, or for itself alone."""

    code: str
    scope: Literal["subtree", "self"] = "subtree"


class Surface:
    """Entries that meet each path from the top to a label once."""

    def __init__(self, entries: Iterable[Entry | tuple[str, str]], source: str = "The surface") -> None:
        self.entries = tuple(Entry._make(entry) for entry in entries)
        if wrong := [entry.code for entry in self.entries if entry.scope not in ("subtree", "self")]:
            raise HicuError(f'{source}: the scope of {wrong[0]} is neither "subtree" nor "self". Give one of those.')
        self.source = source
        self._by_code: dict[str, list[Entry]] = {}
        for entry in self.entries:
            self._by_code.setdefault(entry.code, []).append(entry)

    def __len__(self) -> int:
        return len(self.entries)

    def meetings(self, code: str, hierarchy: Hierarchy) -> list[Entry]:
        """The entries on a code's path, from the top down."""
        steps = hierarchy.stand_ins(code) if code in hierarchy else []
        on_path = (entry for _, step in steps for entry in self._by_code.get(step, ()))
        return [entry for entry in on_path if entry.scope == "subtree" or entry.code == code]

    def relabel(self, code: str, hierarchy: Hierarchy) -> str:
        """The entry that covers a code. A code that none covers maps to itself."""
        return next((entry.code for entry in self.meetings(code, hierarchy)), code)

    def check(self, labels: Iterable[str], hierarchy: Hierarchy) -> None:
        """Refuse a surface that meets a path twice, or misses the path to one of the labels."""
        labels = sorted(labels)
        for code in [*labels, *(entry.code for entry in self.entries)]:
            if len(met := self.meetings(code, hierarchy)) > 1:
                raise HicuError(
                    f"{self.source}: the path to {code} is met twice, at {met[0].code} and at {met[1].code}. "
                    f'Remove one of them, or give the upper one the scope "self".'
                )
        if missed := [code for code in labels if not self.meetings(code, hierarchy)]:
            raise HicuError(
                f"{self.source}: no entry covers {counted(len(missed), 'label')}: {some(missed)}. "
                "Add a row for each, or for one of its ancestors."
            )
