"""Audit codes from any source against a hierarchy and its guidelines."""

import logging
import os
from collections.abc import Iterable, Sequence
from functools import lru_cache

from hicu.corpus.labels import own_spellings
from hicu.errors import HicuError, some
from hicu.guidelines import Problem, guidelines_for
from hicu.hierarchy.load import load_hierarchy
from hicu.hierarchy.tree import Hierarchy

logger = logging.getLogger(__name__)

MOST_CODES = 1000  # of one note; the work grows with the square of their number
_REMEMBERED = 100_000  # spellings; as many as a code system has


class Checker:
    """Checks the codes of one note at a time."""

    def __init__(self, hierarchy: Hierarchy) -> None:
        self._hierarchy = hierarchy
        self._guidelines = guidelines_for(hierarchy)
        self._read = lru_cache(_REMEMBERED)(self._read_spelling)

    @property
    def limits(self) -> str:
        """What cannot be checked with this hierarchy, or nothing."""
        if self._guidelines is None:
            return f"No guidelines are known for {self._hierarchy.name}, so each code is only checked on its own."
        return self._guidelines.limits

    def problems(self, codes: Sequence[str]) -> list[Problem]:
        """The codes may be spelt in any way that the hierarchy knows, and are in reporting order."""
        known: dict[str, None] = {}
        found: list[Problem] = []
        for spelling in codes:
            resolved, problems = self._read(spelling)
            known |= resolved
            found += (problem for problem in problems if problem not in found)
            if len(known) + len(found) > MOST_CODES:
                message = f"The note has over {MOST_CODES:,} codes, which is past the limit. Check its id."
                return [Problem("too_many_codes", "error", (), message)]
        return found + (self._guidelines.problems(list(known)) if self._guidelines else [])

    def _read_spelling(self, spelling: str) -> tuple[dict[str, None], list[Problem]]:
        """The hierarchy's codes in a cell, and what is wrong with each on its own."""
        hierarchy = self._hierarchy
        codes = own_spellings(spelling, hierarchy)
        problems = []
        for code in codes:
            if code not in hierarchy:
                # Words in a code's place may be a note's text, which is never repeated.
                shown = (code,) if len(code) <= 20 and " " not in code else ()
                problems.append(Problem("unknown_code", "error", shown, hierarchy.why_unresolved(code)))
            elif not hierarchy[code].assignable:
                beneath = hierarchy.children(code)
                remedy = f" It needs more characters: choose among {some(beneath)}." if beneath else ""
                problems.append(Problem("not_billable", "error", (code,), f"{code} is not billable.{remedy}"))
        return dict.fromkeys(code for code in codes if code in hierarchy), problems


def check(codes: Iterable[str], hierarchy: Hierarchy | str | os.PathLike[str] = "icd10cm") -> list[Problem]:
    """The problems with one note's codes, given in reporting order. An empty list means that none was found."""
    listed = [codes] if isinstance(codes, str) else list(codes)
    if not all(isinstance(code, str) for code in listed):
        raise HicuError('codes must be a list of strings, such as ["I10", "N18.4"].')
    return _checker(os.fspath(hierarchy) if isinstance(hierarchy, os.PathLike) else hierarchy).problems(listed)


@lru_cache(maxsize=2)  # a program calls `check` once for each note
def _checker(hierarchy: Hierarchy | str) -> Checker:
    checker = Checker(hierarchy if isinstance(hierarchy, Hierarchy) else load_hierarchy(hierarchy))
    if checker.limits:
        logger.warning(checker.limits)
    return checker
