"""A release of ICD-10-CM as a coder has it on the desk: four indexes and the tabular list."""

from functools import cache, cached_property, lru_cache
from itertools import chain

from hicu.hierarchy.alphabetic_index import INDEX_NAMES, TABLE_COLUMNS, IndexName, code_in_release, index_lines
from hicu.hierarchy.system import CodeSystem
from hicu.scorers.terms import related
from hicu.scorers.terms.lookup.completion import TabularList
from hicu.scorers.terms.lookup.entries import IndexTree, Subterms, vocabulary
from hicu.scorers.terms.lookup.everyday import everyday_lines
from hicu.scorers.terms.lookup.paths import Walker
from hicu.scorers.terms.lookup.prepared import NO_RECORDS, Prepared, Records
from hicu.utils.memory import collector_paused

_EVERYDAY: dict[IndexName, str] = {"diseases": "wordings.txt", "drugs": "drugs.txt", "external_causes": "causes.txt"}


class Codebook:
    def __init__(self, system: CodeSystem, stored: Prepared | None = None) -> None:
        self.system = system
        self.tabular = TabularList(system, stored)
        self._stored = stored
        self._records = stored.records if stored else NO_RECORDS
        self.in_release = cache(lambda code: code_in_release(code, system))

    @cached_property
    def prepared(self) -> Prepared:
        if self._stored:
            return self._stored
        indexes = [index_lines(self.system, name) for name in INDEX_NAMES] + list(map(_everyday, _EVERYDAY))
        records = chain(self.tabular.records(), *(_records_of(tuple(lines)) for lines in indexes))
        return Prepared(Records.of(records), self.tabular.checksums)

    @cached_property
    def diseases(self) -> Walker:
        return self._walker("diseases", neoplasms=self._tree("neoplasms"))

    @cached_property
    def drugs(self) -> Walker:
        return self._walker("drugs")

    @cached_property
    def external_causes(self) -> Walker:
        return self._walker("external_causes")

    def _tree(self, name: IndexName) -> IndexTree:
        return IndexTree(index_lines(self.system, name), self._records)

    def _walker(self, name: IndexName, neoplasms: IndexTree | None = None) -> Walker:
        return Walker(self._tree(name), IndexTree(_everyday(name), self._records), neoplasms)


def _everyday(name: IndexName) -> list[str]:
    return everyday_lines(_EVERYDAY[name], columns=len(TABLE_COLUMNS.get(name, ())))


@lru_cache(maxsize=len(INDEX_NAMES) + len(_EVERYDAY))
def _records_of(lines: tuple[str, ...]) -> list[tuple[str, Subterms]]:
    """Most models have the same indexes, which take seconds to parse."""
    with collector_paused():
        return list(IndexTree(lines).top.records())


def codebook_words(system: CodeSystem) -> list[str]:
    """The words that a note's may be slips of, and that are no slips themselves."""
    return sorted(vocabulary(_all_lines(system)) | related.listed_forms())


def _all_lines(system: CodeSystem) -> list[str]:
    lines = [line for name in INDEX_NAMES for line in index_lines(system, name)]
    return lines + [line for name in _EVERYDAY.values() for line in everyday_lines(name)]
