"""The files of a download, and the files that an import writes."""

import csv
import json
import tarfile
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hicu.corpus.documents import Corpus, Document
from hicu.errors import HicuError
from hicu.storage import replacing_file
from hicu.tables import as_cell, reading


def read_download(source: Path, suffixes: tuple[str, ...]) -> dict[str, str]:
    """The text of each file with such an ending, by its path in a folder, a zip or a tar. Nothing is unpacked."""

    def wanted(name: str) -> bool:
        return name.lower().endswith(suffixes) and not name.rpartition("/")[2].startswith(".")

    with reading(source):
        try:
            if source.is_dir():
                files = {f.as_posix(): f.read_bytes() for f in source.resolve().rglob("*") if wanted(f.name)}
            elif source.suffix.lower() == ".zip":
                with zipfile.ZipFile(source) as zipped:
                    files = {name: zipped.read(name) for name in zipped.namelist() if wanted(name)}
            else:
                with tarfile.open(source) as tar:
                    members = (member for member in tar if member.isfile() and wanted(member.name))
                    files = {member.name: file.read() for member in members if (file := tar.extractfile(member))}
        except (tarfile.TarError, zipfile.BadZipFile):
            raise HicuError(f"{source}: this is not a whole zip or tar archive. Download it again.") from None
        return {name: files[name].decode("utf-8-sig") for name in sorted(files)}


@dataclass(frozen=True)
class Imported:
    """The splits by name, and the titles of the codes if the download has no hierarchy but names them."""

    splits: Mapping[str, Corpus]
    titles: Mapping[str, str] = field(default_factory=dict)

    def write(self, folder: Path) -> list[Path]:
        written = []
        for name, corpus in self.splits.items():
            written.append(folder / f"{name}.jsonl")
            with replacing_file(written[-1]) as draft, draft.open("w", encoding="utf-8", newline="") as file:
                file.writelines(json.dumps(_record(document), ensure_ascii=False) + "\n" for document in corpus)
        if self.titles:
            written.append(folder / "hierarchy.tsv")
            with replacing_file(written[-1]) as draft, draft.open("w", encoding="utf-8", newline="") as file:
                rows = [(as_cell(code), "", as_cell(title)) for code, title in sorted(self.titles.items())]
                csv.writer(file, delimiter="\t", lineterminator="\n").writerows([("code", "parent", "title"), *rows])
        return written


def _record(document: Document) -> dict[str, object]:
    optional = {"patient": document.patient, "spans": [span._asdict() for span in document.spans]}
    return {"id": document.id, "text": document.text, "codes": document.codes} | {
        k: v for k, v in optional.items() if v
    }
