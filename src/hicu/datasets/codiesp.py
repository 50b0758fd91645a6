"""CodiEsp: 1,000 Spanish clinical cases coded with ICD-10 (Miranda-Escalada et al. 2020)."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from hicu.corpus.documents import CodedSpan, Corpus, Document
from hicu.datasets.files import Imported, read_download
from hicu.errors import HicuError


def read_codiesp(source: Path, *, english: bool = False, procedures: bool = False) -> Imported:
    """The cases that have a code of the kind asked for. Evidence spans fit the Spanish text only."""
    files = read_download(source, (".txt", ".tsv"))

    def file(ending: str) -> str:
        if name := next((name for name in files if f"/{name}".endswith(f"/{ending}")), None):
            return files[name]
        raise HicuError(f"{source}: {ending} is missing. Give the archive of CodiEsp version 4, or its folder.")

    def rows(ending: str, columns: int) -> Iterator[list[str]]:
        for number, line in enumerate(file(ending).split("\n"), 1):
            if line.strip():
                if len(cells := [cell.strip() for cell in line.split("\t")]) != columns:
                    raise HicuError(f"{source}: {ending}, line {number}: expected {columns} cells. Download it again.")
                yield cells

    letter, kind = ("P", "PROCEDIMIENTO") if procedures else ("D", "DIAGNOSTICO")
    splits = {}
    for split in ("train", "dev", "test"):
        codes, spans = defaultdict(set), defaultdict(list)
        for case, code in rows(f"{split}/{split}{letter}.tsv", 2):
            codes[case].add(code.upper())
        for case, its_kind, code, _, pieces in [] if english else rows(f"{split}/{split}X.tsv", 5):
            offsets = [int(digits) for digits in re.findall(r"\d+", pieces)]
            if its_kind == kind and code.upper() in codes.get(case, ()) and offsets:
                spans[case].append(CodedSpan(code.upper(), min(offsets), max(offsets)))
        folder = f"{split}/text_files{'_en' if english else ''}"
        splits[split] = Corpus(
            Document(case, file(f"{folder}/{case}.txt"), tuple(sorted(codes[case])), spans=tuple(spans[case]))
            for case in sorted(codes)
        )
    return Imported(splits)
