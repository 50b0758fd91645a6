"""Read coded documents."""

import logging
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from hicu.corpus.documents import Corpus, Document
from hicu.corpus.joining import Part, joined
from hicu.corpus.layout import Layout
from hicu.corpus.sources import Source, named, source_rows, warning_of_damage
from hicu.errors import HicuError, counted, quoted, some

logger = logging.getLogger(__name__)


def read_corpus(
    *sources: Source,
    id_column: str | None = None,
    text_column: str = "text",
    codes_column: str | Sequence[str] | None = None,
    patient_column: str | None = None,
    date_column: str | None = None,
    codes_table: Source | None = None,
    join: Literal["notes", "lines", "pieces"] | None = None,
    order_column: str | Sequence[str] | None = None,
    encoding: str | None = None,
) -> Corpus:
    """Read tables, brat folders, PubMed XML, DataFrames, datasets or lists of dicts as one corpus.

    A column that is named here must exist. `codes_column` may be a list, and may hold `#` for a number or `*` for
    anything. With `codes_table`, a table or a list of them, codes come from its rows of the same id. `join` makes one
    text of the rows of an id, in the order of the file or of `order_column`.
    """
    layout = Layout(
        id_column=id_column,
        text_column=text_column,
        codes_column=codes_column,
        patient_column=patient_column,
        date_column=date_column,
        join=join,
        order_column=order_column,
        encoding=encoding,
    )
    apart = _codes_by_id(codes_table, layout)
    required = [*layout.note_columns, *(layout.code_columns if apart is None else [layout.id])]
    parts: list[Part] = []
    for name, held in named(sources, "table"):
        before = len(parts)
        for row in warning_of_damage(source_rows(name, held, list(dict.fromkeys(required)), layout), layout):
            codes = layout.codes(row) if apart is None else tuple(apart.get(layout.id_of(row, name), ()))
            parts.append(layout.part(row, name, codes))
        if len(parts) == before:
            raise HicuError(f"{name}: the table has no rows. Give each text a row, with its codes.")
    documents = [part.document for part in parts]
    if join:
        by_id: dict[str, list[Part]] = defaultdict(list)
        for part in parts:
            by_id[part.document.id].append(part)
        documents = [joined(rows, join) for rows in by_id.values()]
    if empty := [document.place for document in documents if not document.text.strip()]:
        logger.warning("%s: the row has no text (%s in all).", empty[0], counted(len(empty), "row"))
    return Corpus(documents if apart is None else _those_coded(Corpus(documents), apart))


def _codes_by_id(tables: Any, layout: Layout) -> dict[str, list[str]] | None:
    if not isinstance(tables, list | tuple) or (tables and isinstance(tables[0], Mapping)):
        tables = [] if tables is None else [tables]
    if not tables:
        return None
    codes: dict[str, list[str]] = defaultdict(list)
    for name, held in named(tables, "codes table"):
        for row in source_rows(name, held, [layout.id, *layout.code_columns], layout):
            codes[layout.id_of(row, name)] += layout.codes(row)
        if not codes:
            raise HicuError(f"{name}: the table has no rows. Give each code a row, with the id of its note.")
    return codes


def _those_coded(corpus: Corpus, codes: Mapping[str, list[str]]) -> list[Document]:
    """A note with no row of codes has not been coded, and would teach that no code applies."""
    ids = {document.id for document in corpus}
    unused = {_loosely(name): name for name in codes if name not in ids}
    uncoded = [document for document in corpus if document.id not in codes]
    if near := next((document for document in uncoded if _loosely(document.id) in unused), None):
        raise HicuError(
            f"{near.place}: the id {quoted(near.id)} is {quoted(unused[_loosely(near.id)])} in the codes table. "
            "A spreadsheet may have changed it: export both tables with their ids as text."
        )
    if len(uncoded) == len(corpus) > 0:
        raise HicuError(f"{uncoded[0].place}: no note's id is in the codes table. Name a shared one with --id-column.")
    if uncoded:
        names = some(quoted(document.id) for document in uncoded)
        logger.warning("Left out %s with no row in the codes table: %s.", counted(len(uncoded), "note"), names)
    if others := [name for name in codes if name not in ids]:
        number = counted(len(others), "id")
        logger.warning("Left out the codes of %s with no note in this set: %s.", number, some(map(quoted, others)))
    return [document for document in corpus if document.id in codes]


def _loosely(name: str) -> str:
    return re.sub(r"^0+|\.0$", "", name.casefold())
