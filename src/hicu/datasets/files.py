"""The files of a download, and the files that an import writes."""

import csv
import json
import lzma
import tarfile
import zipfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hicu.corpus.documents import Corpus, Document
from hicu.errors import HicuError
from hicu.io.storage import replacing_file
from hicu.io.tables import as_cell, reading
from hicu.io.tables.files import BAD_ZIP, check_growth, check_held


def read_download(source: Path, suffixes: tuple[str, ...]) -> dict[str, str]:
    """The text of each file with such an ending, by its path in a folder, a zip or a tar. Nothing is unpacked."""

    def wanted(name: str) -> bool:
        return name.lower().endswith(suffixes) and not name.rpartition("/")[2].startswith(".")

    with reading(source):
        try:
            if source.is_dir():
                found = [file for file in source.resolve().rglob("*") if wanted(file.name)]
                check_held(source, sum(file.stat().st_size for file in found))
                files = {file.as_posix(): file.read_bytes() for file in found}
            else:
                files = dict((_zipped if source.suffix.lower() == ".zip" else _tarred)(source, wanted))
        except (tarfile.TarError, lzma.LZMAError, *BAD_ZIP):
            raise HicuError(f"{source}: this is not a whole zip or tar archive. Download it again.") from None
        return {name: files[name].decode("utf-8-sig") for name in sorted(files)}


def _zipped(source: Path, wanted: Callable[[str], bool]) -> Iterator[tuple[str, bytes]]:
    with zipfile.ZipFile(source) as zipped:
        members = [member for member in zipped.infolist() if wanted(member.filename)]
        size = sum(member.file_size for member in members)
        check_growth(source, source.stat().st_size, size)
        check_held(source, size)
        for member in members:
            with zipped.open(member) as file:
                yield member.filename, file.read(member.file_size + 1)


def _tarred(source: Path, wanted: Callable[[str], bool]) -> Iterator[tuple[str, bytes]]:
    packed, unpacked, held = source.stat().st_size, 0, 0
    with tarfile.open(source) as tar:
        for member in tar:
            unpacked += tarfile.BLOCKSIZE + member.size  # to pass over a member is to unpack it too
            check_growth(source, packed, unpacked)
            if member.isfile() and wanted(member.name) and (file := tar.extractfile(member)):
                held += member.size
                check_held(source, held)
                yield member.name, file.read()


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
