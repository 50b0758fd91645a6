"""Flat tables: a row for each note, or a row for each note and code."""

from collections import Counter
from collections.abc import Iterable, Sequence

from hicu.corpus.notes import Note
from hicu.hierarchy.tree import Hierarchy
from hicu.io.writers import INTEGER, NUMBER, Column, Record
from hicu.tasks.predict.formats.base import FIRST_COLUMNS, CarriedNames, Format, Line, answer_of

_AUTO = {True: "true", False: "false", None: ""}


class Table(Format):
    """Every cell is text, and lists are joined by `|`."""

    name = "table"

    def __init__(self, carry: Sequence[str]) -> None:
        self.names = CarriedNames(carry)
        self.columns = list(map(Column, (*FIRST_COLUMNS, *self.names.carried.values(), *self.names.last.values())))

    def records(self, note: Note, line: Line, hierarchy: Hierarchy, counts: Counter[str]) -> Iterable[Record]:
        answer = answer_of(line)
        last = self.names.last
        lists = {
            "codes": line["codes"],
            "titles": [code["title"] for code in answer],
            "code_scores": [f"{code['score']:.3f}" for code in answer],
            "evidence": [" ".join(f"{span['start']}:{span['end']}" for span in code["evidence"]) for code in answer],
            "suggestions": [suggestion["code"] for suggestion in line["suggestions"]],
            "scores": [str(suggestion["score"]) for suggestion in line["suggestions"]],
            "backed_off": [code["code"] for code in answer if code["backed_off"]],
            "tiers": [f"{tier['min_confidence']}: {' '.join(tier['codes'])}" for tier in line.get("tiers", ())],
            "picked_by": [f"{code['code']}: {code['picked_by']}" for code in answer if "picked_by" in code],
            "pt": [code["pt"]["code"] for code in answer if "pt" in code],
            "soc": [code["soc"]["code"] for code in answer if "soc" in code],
            last["flags"]: line["flags"],
            last["code_systems"]: [f"{system['name']} {system['release']}".strip() for system in line["code_systems"]],
            last["reasons"]: [" ".join(code["reasons"]).replace("|", "/") for code in answer],
        }
        cells = {name: line.get(name, "") for name in ("id", "status", "model", "error")}
        cells |= {name: "|".join(values) for name, values in lists.items()}
        cells |= {name: "" if value is None else str(value) for name, value in self.names.cells(note).items()}
        cells[last["auto"]] = _AUTO[line.get("auto")]
        return [{column.name: cells[column.name] for column in self.columns}]


class Long(Format):
    """A note with no code has one row with none, so that no note goes missing."""

    name = "long"
    _FIRST = (
        Column("id"),
        Column("code"),
        Column("score", NUMBER),
        Column("start", INTEGER),
        Column("end", INTEGER),
        Column("evidence"),
        Column("title"),
        Column("system"),
        Column("status"),
        Column("error"),
    )

    def __init__(self, carry: Sequence[str]) -> None:
        self.names = CarriedNames(carry, [column.name for column in self._FIRST])
        others = (*self.names.carried.values(), self.names.last["flags"], self.names.last["auto"])
        self.columns = [*self._FIRST, *map(Column, others)]

    def records(self, note: Note, line: Line, hierarchy: Hierarchy, counts: Counter[str]) -> Iterable[Record]:
        uncoded = dict.fromkeys(column.name for column in self.columns) | self.names.cells(note)
        uncoded |= {"id": line["id"], "status": line["status"], "error": line.get("error")}
        uncoded[self.names.last["flags"]] = "|".join(line["flags"]) or None
        uncoded[self.names.last["auto"]] = _AUTO[line.get("auto")] or None
        records = []
        for code in answer_of(line):
            record = uncoded | {field: code[field] for field in ("code", "score", "title", "system")}
            for span in code["evidence"][:1]:
                record |= span | {"evidence": note.text[span["start"] : span["end"]]}
            records.append(record)
        return records or [uncoded]
