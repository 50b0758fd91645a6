"""Build the tables in src/hicu/hierarchy/indexes/ from the files that NCHS publishes.

    python scripts/build_icd10cm_indexes.py --diseases INDEX.xml --neoplasms ... --drugs ... --external-causes ...

With `--newer-diseases FILE.csv`, the entries come from that flattening of a later index, and the XML supplies what the
flattening lost: manifestation codes, references to a category, and the words that follow a bracket.
"""

import argparse
import csv
import gzip
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from hicu.hierarchy.alphabetic_index import INDEX_NAMES, IndexEntry, with_paths
from hicu.hierarchy.readers.icd10cm_index import bare_code, read_entries
from hicu.hierarchy.readers.parsing import xml_root
from hicu.io.tables import open_text

TABLES = Path(__file__).parents[1] / "src" / "hicu" / "hierarchy" / "indexes"


def published(path: Path) -> list[IndexEntry]:
    return list(read_entries(path, xml_root(path, "term")))


def flattened(path: Path) -> Iterator[IndexEntry]:
    with open_text(path) as file:
        for row in csv.DictReader(file):
            cells = {name: " ".join(cell.split()) for name, cell in row.items()}
            yield IndexEntry(
                level=int(cells["Level"]),
                title=f"{cells['Term']} {cells['NonEssModif']}".strip(),
                codes=(bare_code(cells["Code"]),) if cells["Code"] else (),
                see=cells["See"],
                see_also=cells["SeeAlso"],
            )


def leading_words(path: tuple[str, ...]) -> tuple[str, ...]:
    """What both files have of each title: the words before its first bracket."""
    return tuple(title.partition("(")[0].strip().lower() for title in path)


def merged(newer: Iterable[IndexEntry], older: Iterable[IndexEntry]) -> Iterator[IndexEntry]:
    counterparts = defaultdict(list)
    for path, entry in with_paths(older):
        counterparts[leading_words(path)].append(entry)
    for path, entry in with_paths(newer):
        candidates = counterparts[leading_words(path)]
        if candidates:
            old = max(candidates, key=lambda old: (old.codes == entry.codes, old.title.startswith(entry.title)))
            candidates.remove(old)
            entry = completed(entry, old)
        yield entry


def completed(entry: IndexEntry, old: IndexEntry) -> IndexEntry:
    lost = re.fullmatch(r"[^(]*(?:\((?:[^()]|\([^()]*\))*\)\s*)+([^(\s].*)", old.title)
    if lost and "(" in entry.title and lost[1].partition("(")[0].strip() not in entry.title:
        entry = entry._replace(title=f"{entry.title} {lost[1]}".replace(" ,", ","))
    if not (entry.codes or entry.see or old.see or old.see_also):
        entry = entry._replace(codes=old.codes)
    if entry.codes and old.codes and entry.codes[0][:3] == old.codes[0][:3]:
        entry = entry._replace(manifestation=old.manifestation)
    return entry


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in INDEX_NAMES:
        parser.add_argument(f"--{name.replace('_', '-')}", type=Path, required=True)
    parser.add_argument("--newer-diseases", type=Path)
    arguments = parser.parse_args()
    for name in INDEX_NAMES:
        entries = published(getattr(arguments, name))
        if name == "diseases" and arguments.newer_diseases:
            entries = list(merged(flattened(arguments.newer_diseases), entries))
        table = "".join(entry.to_line() + "\n" for entry in entries)
        (TABLES / f"{name}.tsv.gz").write_bytes(gzip.compress(table.encode(), mtime=0))
        print(f"{name}: {len(entries):,} entries")


if __name__ == "__main__":
    main()
