"""Write records as JSON Lines, CSV, Parquet, xlsx or SAS transport.

Writing has two steps, so that workers can do the costly one: `encode` turns some records into a chunk of bytes, and
`write` makes a file of all the chunks.
"""

from hicu.io.writers.base import INTEGER, NUMBER, TEXT, Column, Record, Writer
from hicu.io.writers.parquet import ParquetWriter, arrow_schema, record_batch
from hicu.io.writers.sas import TransportWriter
from hicu.io.writers.text import CsvWriter, JsonLinesWriter, TextWriter
from hicu.io.writers.workbook import WorkbookWriter

__all__ = [
    "INTEGER",
    "NUMBER",
    "TEXT",
    "Column",
    "CsvWriter",
    "JsonLinesWriter",
    "ParquetWriter",
    "Record",
    "TextWriter",
    "TransportWriter",
    "WorkbookWriter",
    "Writer",
    "arrow_schema",
    "record_batch",
]
