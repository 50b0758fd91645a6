"""A code system's own rules: a note's findings and codes in, a valid and ordered set with reasons out.

To add another system's rules, write a `Guidelines` in a folder here, and name it in `_BY_SYSTEM`.
"""

from collections.abc import Callable, Collection

from hicu.errors import HicuError, quoted
from hicu.guidelines.base import OPTIONAL_CODES, Guidelines, Problem
from hicu.guidelines.icd10cm.guidelines import Icd10CmGuidelines
from hicu.hierarchy.system import CodeSystem
from hicu.hierarchy.tree import Hierarchy

__all__ = ["OPTIONAL_CODES", "Guidelines", "Problem", "guidelines_for"]

_BY_SYSTEM: dict[str, Callable[[Hierarchy, CodeSystem, Collection[str]], Guidelines]] = {
    "icd10cm": Icd10CmGuidelines,
}


def guidelines_for(hierarchy: Hierarchy, omit: Collection[str] = ()) -> Guidelines | None:
    """The guidelines of the hierarchy's first system that has any. `omit` names some of `OPTIONAL_CODES`."""
    if unknown := [name for name in omit if name not in OPTIONAL_CODES]:
        raise HicuError(f"omit takes {', '.join(OPTIONAL_CODES)}, not {quoted(unknown[0], is_name=True)}.")
    for system in hierarchy.systems:
        if system.name in _BY_SYSTEM:
            return _BY_SYSTEM[system.name](hierarchy, system, omit)
    return None
