"""A release of ICD-10-CM as a coder has it on the desk: four indexes and the tabular list."""

from functools import cache, cached_property

from hicu.hierarchy.alphabetic_index import INDEX_NAMES, TABLE_COLUMNS, IndexName, code_in_release, index_lines
from hicu.hierarchy.system import CodeSystem
from hicu.scorers.terms import related
from hicu.scorers.terms.lookup.completion import TabularList
from hicu.scorers.terms.lookup.entries import IndexTree, main_term_words, vocabulary
from hicu.scorers.terms.lookup.everyday import everyday_lines
from hicu.scorers.terms.lookup.paths import Walker
from hicu.scorers.terms.lookup.prepared import Prepared

_EVERYDAY: dict[IndexName, str] = {"diseases": "wordings.txt", "drugs": "drugs.txt", "external_causes": "causes.txt"}


class Codebook:
    def __init__(self, system: CodeSystem, stored: Prepared | None = None) -> None:
        self.system = system
        self.tabular = TabularList(system, stored.checksums if stored else None)
        self._stored = stored
        self.in_release = cache(lambda code: code_in_release(code, system))

    @cached_property
    def prepared(self) -> Prepared:
        return self._stored or Prepared(main_term_words(_all_lines(self.system)), self.tabular.checksums)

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
        known = self._stored.main_terms if self._stored else None
        return Walker(IndexTree(index_lines(self.system, name), known), IndexTree(everyday, known), neoplasms)


def codebook_words(system: CodeSystem) -> list[str]:
    """The words that a note's may be slips of, and that are no slips themselves."""
    return sorted(vocabulary(_all_lines(system)) | related.listed_forms())


def _all_lines(system: CodeSystem) -> list[str]:
    lines = [line for name in INDEX_NAMES for line in index_lines(system, name)]
    return lines + [line for name in _EVERYDAY.values() for line in everyday_lines(name)]
