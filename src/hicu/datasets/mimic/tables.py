"""Stream MIMIC's tables of notes, codes and titles."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import IO, NamedTuple

from hicu.datasets.mimic.codes import Code, dotted
from hicu.datasets.mimic.folder import Folder
from hicu.errors import HicuError, counted, quoted
from hicu.io.tables import Row, read_rows

logger = logging.getLogger(__name__)


class Tables(NamedTuple):
    """Where one database's tables are. The keys of `codes` and `titles` say whether a table holds procedures."""

    release: int  # MIMIC-III or MIMIC-IV
    notes: Path
    codes: Mapping[bool, Path]
    titles: Mapping[bool, Path]


def find_tables(release: int, source: Path, notes: Path | None = None) -> Tables:
    folder, kinds = Folder(source), {False: "diagnoses", True: "procedures"}
    spelt = str.upper if release == 3 else str.lower
    remedy = f"Give the folder of the MIMIC-{'III' if release == 3 else 'IV'} download."
    codes = {is_px: folder.need(f"{spelt(f'{kind}_icd')}.csv", remedy) for is_px, kind in kinds.items()}
    titles = {is_px: folder.need(f"{spelt(f'd_icd_{kind}')}.csv", remedy) for is_px, kind in kinds.items()}
    if release == 3:
        return Tables(release, folder.need("NOTEEVENTS.csv", remedy), codes, titles)
    if not (notes and notes.is_file()):
        remedy = "MIMIC-IV-Note is a download of its own: give its folder with --notes."
        notes = (Folder(notes) if notes else folder).need("discharge.csv", remedy)
    return Tables(release, notes, codes, titles)


def whole_number(text: str) -> int | None:
    """An id. A data frame saves a column that has gaps with `.0` after each."""
    digits = text.strip().removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) < 20 else None


def _id(row: Row, column: str) -> int:
    if (number := whole_number(row.text(column))) is None:
        raise row.error(column, f"{quoted(row.text(column))} is not an id. Use the table as it was downloaded.")
    return number


def _rows(path: Path, *columns: str) -> Iterator[Row]:
    return (row.reaching(*columns) if row.unreached else row for row in read_rows(path, columns))


def _coded_rows(path: Path, release: int, procedure: bool, other: str) -> Iterator[tuple[Row, Code | None]]:
    columns = ("icd9_code",) if release == 3 else ("icd_code", "icd_version")

    @cache  # millions of rows share one object for each code
    def parse(written: str, version: str) -> Code | str:
        if (number := whole_number(version)) is None or number not in (9, 10):
            return f"its icd_version is {quoted(version)}, neither 9 nor 10."
        if not procedure and written.isdecimal() and len(written) < 3:
            return f"{quoted(written)} is too short for a diagnosis: a spreadsheet may have removed its zeros."
        return dotted(written, number, procedure)

    for row in _rows(path, *columns, other):
        written = row.code(columns[0])
        code = parse(written, "9" if release == 3 else row.text("icd_version")) if written else None
        if isinstance(code, str):
            raise row.error(columns[0], f"{code} Use the table as it was downloaded.")
        yield row, code


def read_codes(tables: Tables) -> dict[int, list[Code]]:
    """Each stay's codes, once each: diagnoses and then procedures, in the order of the rows."""
    codes: dict[int, list[Code]] = defaultdict(list)
    for procedure, path in tables.codes.items():
        empty, row = 0, None
        for row, code in _coded_rows(path, tables.release, procedure, "hadm_id"):
            if code is None:
                empty += 1
            elif code not in (of_stay := codes[_id(row, "hadm_id")]):
                of_stay.append(code)
        if row is None:
            raise HicuError(f"{path}: the table has no rows. Download it again.")
        if empty:
            logger.warning("%s: left out %s with no code.", path, counted(empty, "row"))
    return dict(codes)


def read_titles(tables: Tables) -> dict[Code, str]:
    return {
        code: row.text("long_title").strip()
        for procedure, path in tables.titles.items()
        for row, code in _coded_rows(path, tables.release, procedure, "long_title")
        if code
    }


class Summaries:
    """The discharge summaries. A stay's notes lie far apart in the table, so their text waits in a scratch file."""

    def __init__(self, tables: Tables, wanted: Container[int], scratch: IO[bytes]) -> None:
        self.patients: dict[int, int] = {}  # of every stay that has a summary, wanted or not
        self._pieces: dict[int, list[tuple[int, int]]] = defaultdict(list)
        self._scratch, self._release = scratch, tables.release
        left_out: Counter[str] = Counter()
        category = ["category"] if tables.release == 3 else []
        for row in _rows(tables.notes, "subject_id", "hadm_id", *category, "text"):
            if category and row.text("category").strip().casefold() != "discharge summary":
                continue
            if lacking := [column for column in ("hadm_id", "text") if not row.text(column).strip()]:
                left_out[lacking[0]] += 1
                continue
            stay, patient = _id(row, "hadm_id"), _id(row, "subject_id")
            if self.patients.setdefault(stay, patient) != patient:
                raise row.error("subject_id", f"an earlier row gives the stay {stay} to another patient. Correct one.")
            if stay in wanted and not self._repeats(stay, row.text("text"), left_out):
                start = scratch.seek(0, os.SEEK_END)
                self._pieces[stay].append((start, scratch.write(row.text("text").encode())))
        for lack, number in left_out.items():
            logger.warning("%s: left out %s with no %s.", tables.notes, counted(number, "discharge note"), lack)
        if not self.patients:
            raise HicuError(
                f"{tables.notes}: the table has no discharge summaries. MIMIC's open demo has no notes: "
                "the whole database needs credentialed access at PhysioNet."
            )

    def _repeats(self, stay: int, text: str, left_out: Counter[str]) -> bool:
        """Only the recipe for MIMIC-IV drops a note that its stay already has."""
        if repeats := self._release == 4 and text in self._texts(stay):
            left_out["text that is new to the stay"] += 1
        return repeats

    def _texts(self, stay: int) -> Iterator[str]:
        for start, size in self._pieces[stay]:
            self._scratch.seek(start)
            yield self._scratch.read(size).decode()

    def text(self, stay: int) -> str:
        """The stay's notes, in the order of their rows."""
        return " ".join(self._texts(stay))
