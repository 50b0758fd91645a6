"""Load code systems by name or path."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

from hicu.errors import HicuError
from hicu.hierarchy.icd9cm import read_icd9cm
from hicu.hierarchy.icd10cm import read_icd10cm
from hicu.hierarchy.icd10pcs import read_icd10pcs
from hicu.hierarchy.meddra import read_meddra
from hicu.hierarchy.system import CodeSystem
from hicu.hierarchy.table import read_table
from hicu.hierarchy.tree import Hierarchy

_BUILT_IN: dict[str, Callable[[], CodeSystem]] = {
    "icd9cm": cache(read_icd9cm),
    "icd10cm": cache(read_icd10cm),
    "icd10pcs": cache(read_icd10pcs),
}


def load_hierarchy(*sources: str | os.PathLike[str]) -> Hierarchy:
    """Load `icd9cm`, `icd10cm`, `icd10pcs`, a table of codes and parents, or a MedDRA folder. Several make one."""
    if not sources:
        raise HicuError(f"Name a hierarchy: {', '.join(_BUILT_IN)}, or a table of codes and parents.")
    return Hierarchy([_system(source) for source in dict.fromkeys(os.fspath(source) for source in sources)])


def _system(source: str) -> CodeSystem:
    if built_in := _BUILT_IN.get(source.lower().replace("-", "")):
        return built_in()
    path = Path(source)
    if not path.exists():
        raise HicuError(f"{source}: no such file, and the built-in hierarchies are {', '.join(_BUILT_IN)}.")
    return read_meddra(path) if path.is_dir() else read_table(path)
