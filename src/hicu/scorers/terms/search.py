"""Find codes by a few words or by the start of a code, with the look-up that codes notes."""

import re
import threading
from functools import cached_property
from itertools import islice

from hicu.hierarchy.tree import Hierarchy
from hicu.scorers.terms.coding import NoteCoder
from hicu.scorers.terms.matcher import Matcher, indexed_system
from hicu.text.reader import Reader

_CODE_START = re.compile(r"[A-Za-z]{0,3}\d[\w.]*")
_LONGEST_QUERY = 500  # characters


class CodeSearch:
    """It needs no model, and builds what it needs at the first search. Threads may share one."""

    def __init__(self, hierarchy: Hierarchy) -> None:
        self._hierarchy = hierarchy
        self._reader = Reader("english")
        self._lock = threading.Lock()

    def search(self, query: str, limit: int | None = None) -> list[str]:
        """Best first: codes that start so, what the indexes give, and then titles and synonyms with those words."""
        query = query.strip()[:_LONGEST_QUERY]
        with self._lock:
            found = [*self._hierarchy.matches(query), *self._starting_with(query, limit)]
            if not found:
                found += self._looked_up(query)
            found += self._hierarchy.search(query)
            reading = self._reader.read(query)
            if reading.folded != query.lower().split():
                found += self._hierarchy.search(" ".join(reading.forms))
        return list(dict.fromkeys(found))[:limit]

    def _starting_with(self, query: str, limit: int | None) -> list[str]:
        if not _CODE_START.fullmatch(query):
            return []
        start = _undotted(query)
        codes = (code for spelling, code in self._spellings if spelling.startswith(start))
        return list(islice(codes, limit))

    @cached_property
    def _spellings(self) -> list[tuple[str, str]]:
        """Shortest first, so that "E1" gives the categories before their codes."""
        spellings = ((_undotted(code.rpartition(":")[2]), code) for code in self._hierarchy)
        return sorted(spellings, key=lambda pair: (len(pair[0]), pair[0]))

    def _looked_up(self, query: str) -> list[str]:
        findings = self._coder.read([query]).findings if self._coder and query else None
        ranked = sorted(findings(0), key=lambda found: -found.score * len(found.words)) if findings else []
        return [finding.code for finding in ranked]

    @cached_property
    def _coder(self) -> NoteCoder | None:
        if indexed_system(self._hierarchy) is None:
            return None
        return NoteCoder(Matcher.of_indexes(self._hierarchy), negation=False, family_history=False)


def _undotted(code: str) -> str:
    return code.replace(".", "").upper()
