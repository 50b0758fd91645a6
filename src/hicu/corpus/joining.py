"""Make one document of the rows that share an id."""

import re
from dataclasses import replace
from decimal import Decimal
from typing import Any, NamedTuple

from hicu.corpus.documents import CodedSpan, Document
from hicu.corpus.encounter import merged
from hicu.errors import HicuError, quoted
from hicu.io.tables import Row

SEPARATORS = {"notes": "\n\n", "lines": "\n", "pieces": ""}

_NUMBER = re.compile(r"-?\d+(\.\d+)?([Ee]\+?\d\d?)?")
_LOCAL_DATE = re.compile(
    r"\d\d?([/.-])\w{1,9}\1\d\d|(\d\d? ?)?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? ?\d|.*\d ?[ap]m$",
    re.IGNORECASE,
)
_UNPLACED = (0,)


class Part(NamedTuple):
    document: Document
    order: tuple[Any, ...]


def order_key(row: Row, column: str) -> tuple[Any, ...]:
    """Numbers sort by value, also inside a name or a date like 2024-12-31. An empty cell comes first."""
    cell = row.text(column).strip()
    if _NUMBER.fullmatch(cell):
        return (1, Decimal(cell))
    if _LOCAL_DATE.match(cell):
        raise row.error(column, f"rows cannot be ordered by {quoted(cell)}. Write dates like 2024-12-31 18:30.")
    pieces = re.split(r"(\d{1,30})", cell.casefold())
    return (2, *(int(piece) if position % 2 else piece for position, piece in enumerate(pieces))) if cell else _UNPLACED


def _gap(before: Part, after: Part, how: str) -> str:
    if before.order[:-1] != after.order[:-1]:  # the last column counts a note's rows, and the others tell notes apart
        return SEPARATORS["notes"]
    return "" if how == "lines" and before.document.text.endswith("\n") else SEPARATORS[how]


def joined(parts: list[Part], how: str) -> Document:
    """The texts in order, with all their codes. A text that is only there again to carry another code counts once."""
    first = parts[0].document
    if len(parts) == 1:
        return first
    texts: list[str] = []
    spans: list[CodedSpan] = []
    size = 0
    last = parts[0]
    placed: dict[Any, tuple[int, Document]] = {}
    parts = sorted(parts, key=lambda part: part.order)
    for position, part in enumerate(parts):
        document, order = part
        if how != "notes" and _UNPLACED in order[-1:]:
            raise HicuError(f"{document.place}: the row has no number in its --order-column. Fill it in.")
        key = document.text if how == "notes" else order or position
        if key not in placed and (document.text or how != "notes"):
            gap = _gap(last, part, how) if texts else ""
            placed[key] = (size + len(gap), document)
            last = part
            texts.append(gap + document.text)
            size += len(texts[-1])
        start, earlier = placed.get(key, (0, document))
        if earlier.text != document.text:
            raise HicuError(
                f"{document.place}: another text has this id and place in the order (see {earlier.place}). "
                "If they are of two notes, give the column of notes as a first --order-column."
            )
        spans += (CodedSpan(span.code, start + span.start, start + span.end) for span in document.spans)
    documents = [part.document for part in parts]
    patients = {document.patient: document for document in documents if document.patient}
    if len(patients) > 1:
        one, other, *_ = patients.values()
        raise HicuError(
            f"{other.place}: the id {quoted(first.id)} also has another patient (see {one.place}). Check --id-column."
        )
    return replace(
        first,
        text="".join(texts),
        codes=tuple(code for document in documents for code in document.codes),
        patient=next(iter(patients), ""),
        date=min((document.date for document in documents if document.date), default=""),
        spans=tuple(dict.fromkeys(spans)),
        encounter=merged([document.encounter for document in documents]),
    )
