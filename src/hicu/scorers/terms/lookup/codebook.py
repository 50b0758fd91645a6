"""A release of ICD-10-CM as a coder has it on the desk: four indexes and the tabular list."""

from functools import cache, cached_property

from hicu.hierarchy.alphabetic_index import INDEX_NAMES, TABLE_COLUMNS, IndexName, code_in_release, index_lines
from hicu.hierarchy.system import CodeSystem
from hicu.scorers.terms import related
from hicu.scorers.terms.lookup.completion import TabularList
from hicu.scorers.terms.lookup.entries import IndexTree, vocabulary
from hicu.scorers.terms.lookup.everyday import everyday_lines
from hicu.scorers.terms.lookup.paths import Walker

_EVERYDAY: dict[IndexName, str] = {"diseases": "wordings.txt", "drugs": "drugs.txt", "external_causes": "causes.txt"}


class Codebook:
    def __init__(self, system: CodeSystem) -> None:
        self.system = system
        self.tabular = TabularList(system)
        self.in_release = cache(lambda code: code_in_release(code, system))

    @cached_property
    def diseases(self) -> Walker:
        return self._walker("diseases", neoplasms=IndexTree(index_lines(self.system, "neoplasms")))

    @cached_property
    def drugs(self) -> Walker:
        return self._walker("drugs")

    @cached_property
    def external_causes(self) -> Walker:
        return self._walker("external_causes")

    def _walker(self, name: IndexName, neoplasms: IndexTree | None = None) -> Walker:
        everyday = everyday_lines(_EVERYDAY[name], columns=len(TABLE_COLUMNS.get(name, ())))
        return Walker(IndexTree(index_lines(self.system, name)), IndexTree(everyday), neoplasms)


def codebook_words(system: CodeSystem) -> list[str]:
    """The words that a note's may be slips of, and that are no slips themselves."""
    lines = [line for name in INDEX_NAMES for line in index_lines(system, name)]
    lines += [line for name in _EVERYDAY.values() for line in everyday_lines(name)]
    return sorted(vocabulary(lines) | related.listed_forms())
