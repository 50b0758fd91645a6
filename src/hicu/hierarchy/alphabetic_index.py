"""ICD-10-CM's four alphabetic indexes: the wordings by which a coder finds a code.

An index is a list of entries in printed order. An entry stands under the last one of a lower level, and a main term
has level 0. The built-in indexes are tables of facts from the National Center for Health Statistics: see
`indexes/README.md`. A code system whose annexes hold an index of its own uses that one.
"""

import gzip
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from typing import Literal, NamedTuple

from hicu.hierarchy.system import CodeSystem

IndexName = Literal["diseases", "neoplasms", "drugs", "external_causes"]
INDEX_NAMES: tuple[IndexName, ...] = ("diseases", "neoplasms", "drugs", "external_causes")
TABLE_COLUMNS: dict[IndexName, tuple[str, ...]] = {
    "neoplasms": ("malignant primary", "malignant secondary", "in situ", "benign", "uncertain", "unspecified"),
    "drugs": ("accidental", "self-harm", "assault", "undetermined", "adverse effect", "underdosing"),
}
_CATEGORY_LENGTH = 3


class IndexEntry(NamedTuple):
    """One line of an index. Its codes are as published, and may be incomplete or older than the release."""

    level: int
    title: str  # optional words stand in parentheses, and commas part alternative forms
    codes: tuple[str, ...] = ()  # one code, or one for each of `TABLE_COLUMNS` ("" for an empty cell)
    manifestation: str = ""  # the code in square brackets, which follows the entry's own
    see: str = ""
    see_also: str = ""

    @classmethod
    def from_line(cls, line: str) -> "IndexEntry":
        level, title, codes, manifestation, see, see_also = line.split("\t")
        return cls(int(level), title, tuple(codes.split(" ")) if codes else (), manifestation, see, see_also)

    def to_line(self) -> str:
        return "\t".join([str(self.level), self.title, " ".join(self.codes), *self[3:]])


def has_indexes(system: CodeSystem) -> bool:
    return system.name == "icd10cm"


def annex_name(name: IndexName) -> str:
    return f"index of {name}"


def index_lines(system: CodeSystem, name: IndexName) -> list[str]:
    """The entries of an index, unparsed, for a caller that needs only some of them."""
    given: list[str] | None = system.annexes.get(annex_name(name))
    return given or _built_in_lines(name)


def index_entries(system: CodeSystem, name: IndexName = "diseases") -> Iterator[IndexEntry]:
    return map(IndexEntry.from_line, index_lines(system, name))


def with_paths(entries: Iterable[IndexEntry]) -> Iterator[tuple[tuple[str, ...], IndexEntry]]:
    """Each entry, after the titles that lead to it, from the main term to its own."""
    path: tuple[str, ...] = ()
    for entry in entries:
        path = (*path[: entry.level], entry.title)
        yield path, entry


def code_in_release(code: str, system: CodeSystem) -> str | None:
    """The release's own code for one in an index: itself, or the nearest heading above it that the release has."""
    while len(code) >= _CATEGORY_LENGTH:
        if code in system.nodes:
            return code
        code = code[:-1]
    return None


@cache
def _built_in_lines(name: IndexName) -> list[str]:
    packed = files("hicu.hierarchy").joinpath("indexes", f"{name}.tsv.gz").read_bytes()
    return gzip.decompress(packed).decode().splitlines()
