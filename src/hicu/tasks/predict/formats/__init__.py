"""The formats of `hicu predict`, and the kinds of file that each can be written as.

A new format is a `Format` in this folder, a line in `_EXTENSIONS` and a branch in `tasks/predict/plan.py`.
"""

from pathlib import Path

from hicu.errors import HicuError, import_extra
from hicu.io.writers import CsvWriter, JsonLinesWriter, ParquetWriter, WorkbookWriter, Writer
from hicu.tasks.predict.formats.base import Format

_TABLES = (".csv", ".tsv", ".parquet", ".xlsx")
# The first is for a name whose extension says nothing, and for standard output.
_EXTENSIONS = {
    "lines": (".jsonl",),
    "table": (*_TABLES, ".jsonl"),
    "nested": (".parquet",),
    "long": (*_TABLES, ".jsonl"),
    "fhir": (".jsonl",),
    "sdtm": (*_TABLES, ".xpt", ".jsonl"),
}
_SPELLINGS = {".ndjson": ".jsonl", ".json": ".jsonl"}
_NOT_WRITTEN = {
    *("xls", "xlsm", "xlsb", "xlt", "xltx", "xltm", "ods", "fods", "numbers"),
    *(
        "tab",
        "psv",
        "pq",
        "parq",
        "feather",
        "arrow",
        "ipc",
        "orc",
        "avro",
        "h5",
        "hdf5",
        "pkl",
        "pickle",
        "npy",
        "npz",
    ),
    *("db", "sqlite", "sqlite3", "duckdb", "mdb", "accdb", "dbf", "sql"),
    *("dta", "sav", "zsav", "por", "rds", "rda", "rdata", "mat", "sas7bdat", "sas", "xport", "cport", "hl7"),
    *("gz", "tgz", "zip", "tar", "bz2", "xz", "zst", "7z", "rar"),
    *("doc", "docx", "odt", "rtf", "pages", "pdf", "ppt", "pptx", "htm", "html", "md", "xml", "yaml", "yml", "toml"),
}


def format_and_extension(asked: str | None, out: Path | None) -> tuple[str, str]:
    """The format's name, and the kind of file. Each is decided by the other where it is not given."""
    suffix = out.suffix.lower() if out else ""
    if suffix[1:] in _NOT_WRITTEN:
        raise HicuError(
            f"{out}: predictions are written as .jsonl, .csv, .tsv, .parquet or .xlsx (SDTM also as .xpt). Choose one."
        )
    extension = _SPELLINGS.get(suffix, suffix)
    name = asked or ("table" if extension in _TABLES else "sdtm" if extension == ".xpt" else "lines")
    if name == "nested" and out is None:
        raise HicuError("--format nested is Parquet. Name a file with --out, such as coded.parquet.")
    if extension not in _EXTENSIONS["sdtm"]:
        return name, _EXTENSIONS[name][0]
    if extension not in _EXTENSIONS[name]:
        raise HicuError(f"{out}: --format {name} is written as {' or '.join(_EXTENSIONS[name])}. Choose another name.")
    return name, extension


def writer_for(output: Format, extension: str) -> Writer:
    """A missing extra is named here, before any note is coded."""
    if extension == ".parquet":
        import_extra("pyarrow.parquet", "parquet")
        return ParquetWriter(output.columns)
    if extension == ".xlsx":
        import_extra("xlsxwriter", "excel")
        return WorkbookWriter(output.columns, wide=("titles", "suggestions", "reasons", "title"))
    if extension == ".jsonl":
        return JsonLinesWriter(output.columns)
    return CsvWriter(output.columns, "," if extension == ".csv" else "\t", keeps_signs=output.name == "sdtm")
