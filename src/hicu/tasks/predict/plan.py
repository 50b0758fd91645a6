"""The notes that a run of `predict` reads, and the output that it makes of them."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from hicu.corpus.fhir import DOCUMENT_REFERENCE, resource_type
from hicu.corpus.lake import NoteFiles
from hicu.corpus.layout import Layout
from hicu.corpus.notes import Note, read_notes
from hicu.corpus.study import read_study_table
from hicu.errors import HicuError
from hicu.io.tables import column_key
from hicu.io.writers import TransportWriter, Writer
from hicu.tasks.predict.formats import format_and_extension, writer_for
from hicu.tasks.predict.formats.base import FIRST_COLUMNS, Format
from hicu.tasks.predict.formats.fhir import Conditions
from hicu.tasks.predict.formats.nested import Lines, Nested
from hicu.tasks.predict.formats.sdtm import DATASET_LABELS, Sdtm
from hicu.tasks.predict.formats.table import Long, Table


class Plan(NamedTuple):
    notes: Iterable[Note]
    format: Format
    writer: Writer


def plan_for(
    source: NoteFiles | str, layout: Layout, *, carry: Sequence[str], format_name: str | None, out: Path | None
) -> Plan:
    """`source` is the files of notes, or one text."""
    name, extension = format_and_extension(format_name, out)
    if clashes := [column for column in carry if column_key(column) in FIRST_COLUMNS]:
        raise HicuError(f'--carry {clashes[0]}: predictions have their own "{clashes[0]}". Rename that column first.')
    if name == "sdtm":
        return _study_plan(source, layout, extension)
    if name == "fhir" and carry:
        raise HicuError("A FHIR Condition has no place for other columns. Leave out --carry.")
    files = None if isinstance(source, str) else source
    partitions = files.partition_columns if files else []
    carried = [*carry, *partitions]
    output: Format
    if name == "fhir":
        output = Conditions(notes_are_resources=bool(files and resource_type(files.files[0]) == DOCUMENT_REFERENCE))
    elif name == "nested":
        output = Nested(carried, files.arrow_types() if files and carry and not layout.join else {})
    elif name == "table":
        output = Table(carried)
    elif name == "long":
        output = Long(carried)
    else:
        output = Lines(carried)
    notes = [Note("text", source)] if isinstance(source, str) else read_notes(source, layout, carry)
    return Plan(notes, output, writer_for(output, extension))


def _study_plan(source: NoteFiles | str, layout: Layout, extension: str) -> Plan:
    if isinstance(source, str) or len(source.files) > 1 or layout.join:
        raise HicuError("SDTM output, and so .xpt, keeps the rows of one AE, MH or CE table. Give one, with no --join.")
    table = read_study_table(source.files[0], layout, as_numbers=extension not in (".csv", ".tsv"))
    output = Sdtm(table)
    if extension != ".xpt":
        return Plan(table.notes, output, writer_for(output, extension))
    writer = TransportWriter(output.columns, dataset=table.domain, label=table.label or DATASET_LABELS[table.domain])
    for note in table.notes:
        if problem := writer.problem(note.carried):
            raise HicuError(f"{note.id}: {problem}")
    return Plan(table.notes, output, writer)
