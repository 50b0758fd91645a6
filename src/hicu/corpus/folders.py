"""Folders with a `.txt` file for each note, and the `.ann` files that brat keeps beside them."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from hicu.corpus.documents import LONGEST_NOTE
from hicu.errors import HicuError, counted, quoted, some
from hicu.io.tables import Row, column_key, open_text, reading

logger = logging.getLogger(__name__)

_ENTITY = re.compile(r"(T\S*)\s+(\S+) (\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)(?:\t(.*))?")
_EVENT = re.compile(r"(E\S*)\s+[^\s:]+:(\S+).*")
_FIELDS = {  # of an entity: its id, the field's name and its value
    "N": re.compile(r"N\S*\s+(?P<name>)\S+ (?P<of>\S+) [^\s:]+:(?P<value>[^\t]+).*"),
    "#": re.compile(r"#\S*\s+(?P<name>)\S+ (?P<of>\S+)\s*(?P<value>.*)"),
    "A": re.compile(r"[AM]\S*\s+(?P<name>\S+) (?P<of>\S+) ?(?P<value>.*)"),
}
_USUAL_FIELDS = ("reference", "note", "type")


def _entries(folder: Path) -> list[Path]:
    with reading(folder):
        return sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))


def folder_rows(folder: Path, encoding: str | None) -> Iterator[Row]:
    entries = _entries(folder)
    files = [entry for entry in entries if entry.suffix.lower() == ".txt"]
    if not files:
        raise HicuError(
            f"{folder}: the folder has no .txt files, Parquet files or FHIR DocumentReferences. "
            f"For other tables give a glob, such as '{folder / '*.csv'}'."
        )
    if others := [entry.name for entry in entries if entry.suffix.lower() not in (".txt", ".ann", ".conf")]:
        logger.warning("%s: left out %s not ending in .txt: %s.", folder, counted(len(others), "name"), some(others))
    for file in files:
        try:
            with reading(file), open_text(file, encoding) as text:
                row = Row(str(file), {"id": file.stem, "text": text.read(LONGEST_NOTE + 1)})  # enough to be refused
        except HicuError as error:
            row = Row(str(file), {"id": file.stem}, str(error).removeprefix(f"{file}: "))
        yield row


@dataclass
class _Entity:
    place: str
    pieces: list[tuple[int, int]]
    text: str | None
    fields: dict[str, list[str]] = field(default_factory=dict)

    def stands_in(self, text: str) -> bool:
        if not all(start < end <= len(text) for start, end in self.pieces):
            return False
        return self.text is None or self.text.split() == " ".join(text[start:end] for start, end in self.pieces).split()


def brat_rows(folder: Path, notes: Iterable[Row], fields: list[str], encoding: str | None) -> Iterator[Row]:
    """The notes that have an `.ann` file, with codes and spans from the named fields of its entities."""
    entries = _entries(folder)
    files = {entry.stem: _entities(entry, encoding) for entry in entries if entry.suffix.lower() == ".ann"}
    if not files:
        raise HicuError(f"{folder}: the folder has no .ann files from brat. Give its codes with --codes-table.")
    if lone := sorted(files.keys() - {entry.stem for entry in entries if entry.suffix.lower() == ".txt"}):
        raise HicuError(f"{folder}: {lone[0]}.ann has no {lone[0]}.txt beside it. Add the note, or remove the file.")
    present = {name for entities in files.values() for entity in entities for name in entity.fields}
    if absent := [name for name in fields if column_key(name) not in present]:
        known = some(map(quoted, sorted(present)), 12)
        raise HicuError(f"{folder}: no entity has {quoted(absent[0])}. Give --codes-column one of {known}.")
    chosen = list(map(column_key, fields)) or [name for name in _USUAL_FIELDS if name in present][:1]
    unannotated, uncoded = [], []
    for row in notes:
        if (entities := files.get(row.cells["id"])) is None:
            unannotated.append(row.cells["id"])
            continue
        text, spans = _as_annotated(row.text("text"), entities), []
        for entity in entities:
            cells = Row(entity.place, {name: "|".join(values) for name, values in entity.fields.items()})
            codes = [code for name in chosen for code in cells.codes(name)]
            start, end = min(entity.pieces)[0], max(end for _, end in entity.pieces)
            spans += [{"code": code, "start": start, "end": end} for code in codes]
            uncoded += [] if codes else [entity.place]
        codes = [str(span["code"]) for span in spans]
        yield Row(row.place, row.cells | {"text": text, "spans": spans} | dict.fromkeys(["codes", *chosen], codes))
    if unannotated:
        number = counted(len(unannotated), "note")
        logger.warning("%s: left out %s with no .ann file: %s.", folder, number, some(unannotated))
    if uncoded:
        number = counted(len(uncoded), "mention")
        logger.warning("%s: left out %s with no %s, first at %s.", folder, number, " or ".join(chosen), uncoded[0])


def _as_annotated(text: str, entities: list[_Entity]) -> str:
    """The text as the offsets count it: they may count a BOM, or take CRLF for one character."""
    forms = (text, text.replace("\r\n", "\n"), f"\ufeff{text}")
    for form in forms:
        if len(form) > LONGEST_NOTE or all(entity.stands_in(form) for entity in entities):
            return form
    wrong = next(entity for entity in entities if not entity.stands_in(text))
    raise HicuError(f"{wrong.place}: the offsets do not give these words in the note. Restore the note as annotated.")


def _entities(file: Path, encoding: str | None) -> list[_Entity]:
    with reading(file), open_text(file, encoding) as text:
        lines = [(f"{file}, line {number}", line.strip()) for number, line in enumerate(text, 1) if line.strip()]
    entities: dict[str, _Entity] = {}
    triggers = {event[1]: event[2] for _, line in lines if (event := _EVENT.fullmatch(line))}
    for place, line in sorted(lines, key=lambda pair: pair[1][0] != "T"):
        kind = line[0].replace("M", "A")
        if (found := _ENTITY.fullmatch(line)) and found[1] not in entities:
            offsets = list(map(int, re.split("[ ;]", found[3])))
            pieces = list(zip(offsets[::2], offsets[1::2], strict=True))
            entities[found[1]] = _Entity(place, pieces, found[4], {"type": [found[2]]})
        elif kind in _FIELDS and (found := _FIELDS[kind].fullmatch(line)):
            name = column_key(found["name"]) or ("reference" if kind == "N" else "note")
            if entity := entities.get(triggers.get(found["of"], found["of"])):
                entity.fields.setdefault(name, []).append(found["value"])
            elif kind == "N" or found["of"].startswith("T"):
                raise HicuError(f"{place}: the file has no entity {quoted(found['of'])}. Add it, or remove the line.")
        elif kind not in "ER*":
            raise HicuError(f"{place}: this is not a line of brat's format, or its id is repeated. Correct it.")
    return list(entities.values())
