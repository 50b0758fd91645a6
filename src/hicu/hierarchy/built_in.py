"""The code systems that come with the package."""

from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from pathlib import Path

from hicu.hierarchy.cache import cached
from hicu.hierarchy.system import CodeSystem
from hicu.io.storage import read_json, replacing_file, write_json

_FILE = "system.json"


def built_in_named(spelling: str) -> str | None:
    """The system that a name such as `ICD-10-CM` stands for."""
    name = spelling.lower().replace("-", "")
    return name if name in BUILT_IN else None


@cache
def _system(name: str) -> CodeSystem:
    """Its reader, which has the same name, is imported only to build it."""
    return cached(
        f"{name}-system",
        sources=Path(__file__).parent,
        build=lambda: import_module(f"hicu.hierarchy.readers.{name}").built_in(),
        save=_save,
        load=lambda folder: CodeSystem.from_json(read_json(folder / _FILE)),
    )


def _save(system: CodeSystem, folder: Path) -> None:
    with replacing_file(folder / _FILE) as draft:
        write_json(draft, system.to_json())


BUILT_IN: dict[str, Callable[[], CodeSystem]] = {
    name: partial(_system, name) for name in ("icd9cm", "icd10cm", "icd10pcs")
}
