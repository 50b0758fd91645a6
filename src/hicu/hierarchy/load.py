"""Load code systems by name or path."""

import os
from collections.abc import Callable
from pathlib import Path

from hicu.errors import HicuError, some
from hicu.hierarchy.built_in import BUILT_IN, built_in_named
from hicu.hierarchy.readers import icd9cm, icd10cm, icd10pcs, mesh
from hicu.hierarchy.readers.claml import read_claml
from hicu.hierarchy.readers.fhir import read_fhir
from hicu.hierarchy.readers.icd10cm_index import with_indexes
from hicu.hierarchy.readers.meddra import read_meddra
from hicu.hierarchy.readers.medic import read_medic
from hicu.hierarchy.readers.obo import read_obo
from hicu.hierarchy.readers.oncotree import is_oncotree, read_oncotree
from hicu.hierarchy.readers.parsing import json_document
from hicu.hierarchy.readers.recognise import recognise
from hicu.hierarchy.readers.table import read_table
from hicu.hierarchy.releases import release_named
from hicu.hierarchy.system import CodeSystem
from hicu.hierarchy.tree import Hierarchy
from hicu.io.tables import reading, table_format


def _read_json(path: Path) -> CodeSystem:
    document = json_document(path)
    if isinstance(document, dict) and "resourceType" in document:
        return read_fhir(path, document)
    if is_oncotree(document):
        return read_oncotree(path, document)
    if document is None or (isinstance(document, dict) and "code" in document):
        return read_table(path)
    raise HicuError(f"{path}: this JSON is not a FHIR CodeSystem or an OncoTree. Give a table of codes and parents.")


# Of the forms in which one ICD release comes, the fullest stands first.
_READERS: dict[str, Callable[[Path], CodeSystem]] = {
    "icd10cm tabular": icd10cm.read_tabular,
    "icd10cm order": icd10cm.read_codes,
    "icd10cm codes": icd10cm.read_codes,
    "icd10pcs order": icd10pcs.read_codes,
    "icd10pcs codes": icd10pcs.read_codes,
    "claml": read_claml,
    "obo": read_obo,
    "json": _read_json,
    "mesh xml": lambda path: mesh.read_mesh(path, mesh.xml_descriptors(path)),
    "mesh table": lambda path: mesh.read_mesh(path, mesh.table_descriptors(path)),
    "medic": read_medic,
    "meddra": read_meddra,
    "table": read_table,
}


def load_hierarchy(*sources: str | os.PathLike[str]) -> Hierarchy:
    """Load `icd9cm`, `icd10cm`, `icd10pcs`, a table, or a publisher's file or folder. Several make one."""
    if not sources:
        raise HicuError(f"Name a hierarchy: {', '.join(BUILT_IN)}, or a table of codes and parents.")
    if not all(isinstance(source, str | os.PathLike) for source in sources):
        raise HicuError("Give names or paths, each as its own argument. Hierarchy.from_parents takes codes in memory.")
    systems: list[CodeSystem] = []
    indexes: list[Path] = []
    icd9: list[tuple[str, Path]] = []
    for source in dict.fromkeys(os.fspath(source) for source in sources):
        if name := built_in_named(source):
            systems.append(BUILT_IN[name]())
            continue
        for kind, path in _files(Path(source)):
            if kind == "icd10cm index":
                indexes.append(path)
            elif kind.startswith("icd9cm"):
                icd9.append((kind, path))
            elif kind == "other xml":
                raise HicuError(
                    f"{path}: this XML is not ClaML, MeSH descriptors, or ICD-10-CM's tabular list or index. "
                    "Give another form of the code system, such as a table of codes and parents."
                )
            else:
                systems.append(_read(kind, path))
    if icd9:
        systems.append(icd9cm.read_codes(icd9, release_named(icd9[0][1], "")))
    if indexes and not any(system.name == "icd10cm" for system in systems):
        raise HicuError(f"{indexes[0]}: an index only adds terms to ICD-10-CM. Also give icd10cm, or a release's file.")
    return Hierarchy([with_indexes(s, indexes) if indexes and s.name == "icd10cm" else s for s in systems])


def _read(kind: str, path: Path) -> CodeSystem:
    system = _READERS[kind](path)
    if kind.startswith("icd10"):
        system.release = release_named(path, system.release)
    return system


def _files(path: Path) -> list[tuple[str, Path]]:
    """What to read of a file or a folder, each with its format."""
    with reading(path):
        if not path.exists():
            raise HicuError(f"{path}: no such file, and the built-in hierarchies are {', '.join(BUILT_IN)}.")
        if not path.is_dir():
            return [(recognise(path), path)]
        inside = sorted(f for f in (*path.glob("*"), *path.glob("*/*")) if f.is_file() and not f.name.startswith("."))
    if any(file.suffix.lower() == ".asc" for file in inside):
        return [("meddra", path)]
    found = [(recognise(file), file) for file in inside if table_format(file) in (".xml", ".txt")]
    if not (release := _release(path, [(kind, file) for kind, file in found if kind.startswith("icd")])):
        raise HicuError(
            f"{path}: a folder must hold an ICD release from CDC or CMS, or MedDRA's mdhier.asc, and this has neither. "
            "Name the file to read."
        )
    return release


def _release(folder: Path, found: list[tuple[str, Path]]) -> list[tuple[str, Path]]:
    """The indexes, and the fullest form of each list of codes."""
    if any("long" in file.name.lower() for _, file in found):  # ICD-9's titles come both long and short
        found = [(kind, file) for kind, file in found if "short" not in file.name.lower()]
    chosen = [(kind, file) for kind, file in found if kind == "icd10cm index"]
    for system in ("icd10cm", "icd10pcs", "icd9cm diagnoses", "icd9cm procedures"):
        for form in [kind for kind in _READERS if kind.startswith(system)] or [system]:
            if len(files := [file for kind, file in found if kind == form]) > 1:
                raise HicuError(
                    f"{folder}: this folder holds several releases ({some(file.name for file in files)}). "
                    "Name the files to read, or keep one release in a folder."
                )
            if files:
                chosen.append((form, files[0]))
                break
    return chosen
