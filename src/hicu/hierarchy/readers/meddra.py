"""A licensed MedDRA distribution: SOC > HLGT > HLT > PT > LLT, from its `.asc` files."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from hicu.errors import HicuError, quoted
from hicu.hierarchy.readers.assembly import checked
from hicu.hierarchy.readers.parsing import check_length, lines
from hicu.hierarchy.system import CodeSystem, Node

# The format ties the encoding to the language that the release file names. Any other is UTF-8.
_ENCODINGS = dict.fromkeys(("english", "dutch", "french", "german", "italian", "portuguese", "spanish"), "cp1252")


def read_meddra(folder: Path) -> CodeSystem:
    """`folder` holds the `.asc` files, or one folder that does (such as `MedAscii`)."""
    folders = sorted({f.parent for f in (*folder.glob("*"), *folder.glob("*/*")) if f.name.lower() == "mdhier.asc"})
    if len(folders) != 1:
        raise HicuError(
            f"{folder}: a MedDRA distribution needs one mdhier.asc; this has {len(folders)}. "
            "Give the MedAscii folder, or a table of codes and parents."
        )
    files = {file.name.lower(): file for file in folders[0].iterdir()}
    if "llt.asc" not in files:
        raise HicuError(f"{folders[0]}: llt.asc is missing. Unpack the whole distribution.")
    version, language = "", "english"
    if "meddra_release.asc" in files:
        version, language = next((row[:2] for _, row in _records(files["meddra_release.asc"], 2, "latin-1")), ("", ""))
    encoding = _ENCODINGS.get(language.lower(), "utf-8-sig")
    nodes = _upper_levels(files["mdhier.asc"], encoding)
    for place, (code, name, term, *rest) in _records(files["llt.asc"], 10, encoding):
        if term not in nodes or nodes[term].kind != "pt":
            raise HicuError(f"{place}: the PT {quoted(term)} is not in mdhier.asc. Use the files of one release.")
        if code != term:  # every PT is also listed as an LLT of itself
            current = rest[6].upper() != "N"
            nodes[code] = Node(code, name, (term,), assignable=current, retired=not current)
    return checked(folder, "meddra", version, nodes.values())


def _upper_levels(file: Path, encoding: str) -> dict[str, Node]:
    nodes: dict[str, Node] = {}
    parents: dict[str, dict[str, None]] = defaultdict(dict)
    paths: dict[str, tuple[str, ...]] = {}
    # Primary paths go first, so that they give each node its first parent.
    for place, row in sorted(_records(file, 12, encoding), key=lambda record: not _is_primary(record[1])):
        codes = row[:4]  # the PT, HLT, HLGT and SOC
        names = row[4:8]
        if _is_primary(row) == (codes[0] in paths):
            raise HicuError(f"{place}: the PT {codes[0]} needs exactly one primary path. Use the file as distributed.")
        paths.setdefault(codes[0], tuple(reversed(codes[1:])))
        for code, name, kind in zip(codes, names, ("pt", "", "", "soc"), strict=True):
            nodes.setdefault(code, Node(code, name, assignable=kind == "pt", kind=kind))
        for child, parent in pairwise(codes):
            parents[child][parent] = None
    return {code: node._replace(parents=tuple(parents[code]), path=paths.get(code, ())) for code, node in nodes.items()}


def _is_primary(path_row: list[str]) -> bool:
    return path_row[11].upper() == "Y"


def _records(file: Path, fields: int, encoding: str) -> Iterator[tuple[str, list[str]]]:
    check_length(file)
    for place, line in lines(file, encoding):
        row = [field.strip() for field in line.split("$")]
        if len(row) < fields:
            raise HicuError(f"{place}: expected {fields} fields joined by $. Unpack it again.")
        yield place, row
