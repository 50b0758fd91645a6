"""Write prediction lines as JSON Lines or as a table, and read them back to be scored."""

import csv
import json
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from hicu.errors import HicuError, import_extra, quoted
from hicu.io.storage import replacing_file
from hicu.io.tables import Row, as_cell, from_cell, read_rows

Line = dict[str, Any]
OWN_COLUMNS = (
    *("id", "status", "model", "codes", "titles", "code_scores", "evidence", "suggestions", "scores", "error"),
    *("backed_off", "tiers", "picked_by", "pt", "soc"),
)
_NOT_IN_TABLES = ("code_systems", "flags", "auto")
_OTHER_FORMATS = {
    *("xls", "xlsm", "xlsb", "xlt", "xltx", "xltm", "ods", "fods", "numbers"),
    *("tab", "psv", "pq", "feather", "arrow", "orc", "avro", "h5", "pkl", "db", "sqlite", "dta", "sav", "rds"),
    *("gz", "tgz", "zip", "tar", "bz2", "xz", "zst", "7z", "rar"),
    *("doc", "docx", "odt", "rtf", "pages", "pdf", "ppt", "pptx", "htm", "html", "md", "xml", "yaml", "yml"),
}


def write_predictions(lines: Iterable[Line], path: Path | None) -> None:
    """Stream lines to a file, in the format of its extension, or to standard output."""
    kind = path.suffix.lower() if path else ""
    if path is None:
        _json_lines(lines, sys.stdout)
    elif kind[1:] in _OTHER_FORMATS:
        raise HicuError(f"{path}: predictions are written as .jsonl, .csv, .tsv, .parquet or .xlsx. Choose one.")
    else:
        with replacing_file(path) as draft:
            if kind in (".parquet", ".xlsx"):
                (_parquet if kind == ".parquet" else _workbook)(_table(lines), draft)
            elif kind in (".csv", ".tsv"):
                with draft.open("w", encoding="utf-8", newline="") as file:
                    rows = (map(as_cell, row) for row in _table(lines))
                    csv.writer(file, delimiter="," if kind == ".csv" else "\t").writerows(rows)
            else:
                with draft.open("w", encoding="utf-8", newline="") as file:
                    _json_lines(lines, file)


def _json_lines(lines: Iterable[Line], file: IO[str]) -> None:
    for line in lines:
        file.write(json.dumps(line, default=str) + "\n")


def _table(lines: Iterable[Line]) -> Iterator[list[str]]:
    """A header, then a row of strings for each line. Lists are joined by `|`."""
    rest = iter(lines)
    first = list(islice(rest, 1))
    carried = [name for line in first for name in line if name not in (*OWN_COLUMNS, *_NOT_IN_TABLES)]
    yield [*OWN_COLUMNS, *carried]
    for line in chain(first, rest):
        by_code = {suggestion["code"]: suggestion for suggestion in line["suggestions"]}
        answer = [by_code[code] for code in line["codes"]]
        lists = {
            "codes": line["codes"],
            "titles": [code["title"] for code in answer],
            "code_scores": [f"{code['score']:.3f}" for code in answer],
            "suggestions": by_code,
            "scores": [str(suggestion["score"]) for suggestion in by_code.values()],
            "evidence": [" ".join(f"{span['start']}:{span['end']}" for span in code["evidence"]) for code in answer],
            "tiers": [f"{tier['min_confidence']}: {' '.join(tier['codes'])}" for tier in line.get("tiers", ())],
            "backed_off": [code["code"] for code in answer if code["backed_off"]],
            "picked_by": [f"{code['code']}: {code['picked_by']}" for code in answer if "picked_by" in code],
            **{kind: [code[kind]["code"] for code in answer if kind in code] for kind in ("pt", "soc")},
        }
        cells = line | {name: "|".join(values) for name, values in lists.items()}
        own = [cells.get(name, "") for name in OWN_COLUMNS]
        own += ["" if line.get(name) is None else str(line[name]) for name in carried]
        yield [cell.encode(errors="backslashreplace").decode() for cell in own]  # JSON can hold half an emoji


def _parquet(rows: Iterator[list[str]], path: Path) -> None:
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    schema = arrow.schema([(name, arrow.string()) for name in next(rows)])
    with parquet.ParquetWriter(path, schema) as writer:
        while batch := list(islice(rows, 4096)):
            writer.write_table(arrow.table(list(map(list, zip(*batch, strict=True))), schema=schema))


def _workbook(rows: Iterator[list[str]], path: Path) -> None:
    with import_extra("xlsxwriter", "excel").Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet("predictions")
        as_text = book.add_format({"num_format": "@"})  # so that a cell is still text after it has been edited
        sheet.freeze_panes(1, 1)
        for name in ("titles", "suggestions"):
            sheet.set_column(OWN_COLUMNS.index(name), OWN_COLUMNS.index(name), 40)
        for number, row in enumerate(rows):
            if any(_write_cell(sheet, number, at, cell, as_text) for at, cell in enumerate(row)):
                raise HicuError(f"Row {number + 1:,} does not fit a worksheet's limits. Write .csv or .jsonl instead.")


def _write_cell(sheet: Any, row: int, column: int, text: str, style: Any) -> int:
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter 3.1 writes this unescaped, as markup
        return sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
    return sheet.write_string(row, column, text, style)


class Answered(NamedTuple):
    """What scoring needs of a prediction line."""

    codes: list[str]
    scores: dict[str, float]  # best first


def read_predictions(path: Path) -> dict[str, Answered]:
    """The answer and ranking of each id. A line with no ranking ranks its answer in the order given."""
    found: dict[str, Answered] = {}
    for row in read_rows(path, ["id", "codes"]):
        name = from_cell(row.text("id").strip())
        if name in found:
            raise row.error("id", f"{quoted(name)} is repeated. Give each note one line.")
        codes = row.codes("codes")
        found[name] = Answered(codes, _ranking(row) or dict.fromkeys(codes, 1.0))
    return found


def _ranking(row: Row) -> dict[str, float]:
    listed = row.value("suggestions")
    try:
        if isinstance(listed, list):
            ranking = {suggestion["code"].strip(): float(suggestion["score"]) for suggestion in listed}
        else:
            scores = [float(score) for score in row.text("scores").split("|") if score]
            ranking = dict(zip(row.codes("suggestions"), scores, strict=True))
    except (KeyError, TypeError, ValueError, AttributeError):
        raise row.error("suggestions", "each suggestion needs a code, as text, and a score.") from None
    if not all(0 <= score <= 1 for score in ranking.values()):
        raise row.error("suggestions", "scores must lie between 0 and 1. Pass logits through a sigmoid.")
    return ranking
