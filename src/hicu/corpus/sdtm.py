"""A study's SDTM tables of events: adverse events (AE), medical history (MH) and clinical events (CE)."""

from collections.abc import Iterable
from dataclasses import replace

from hicu.io.tables import Row, is_empty
from hicu.io.tables.header import Columns

DOMAINS = ("AE", "MH", "CE")

_VERBATIMS = [f"{domain.lower()}term" for domain in DOMAINS]
_MEDDRA_CODES = ("lltcd", "ptcd", "hltcd", "hlgtcd", "bdsycd", "soccd")


class TextOrVerbatim(Columns):
    """The column `text`, or in a table without one, the reported term of an SDTM domain."""

    def among(self, keys: Iterable[str]) -> list[str]:
        present = set(keys)
        return [key for key in ("text", *_VERBATIMS) if key in present][:1]


def domain_of(keys: Iterable[str]) -> str:
    """The domain whose reported term is among these columns, or nothing."""
    return next((key[:2].upper() for key in keys if key in _VERBATIMS), "")


def verbatim_of(row: Row, domain: str) -> object:
    """The reported term, unless the sponsor has modified it for coding."""
    modified = row.cells.get(f"{domain.lower()}modify")
    is_modified = isinstance(modified, str) and not is_empty(modified.strip(), is_words=True)
    return modified if is_modified else row.cells.get(f"{domain.lower()}term")


def with_verbatim(row: Row) -> Row:
    """An SDTM row with the columns `text` and `patient`, and its MedDRA codes as text. Any other row is unchanged."""
    if "text" in row.cells or not (domain := domain_of(row.cells)):
        return row
    prefix = domain.lower()
    # SDTM stores them as numbers, and none starts with a zero.
    numeric = [key for name in _MEDDRA_CODES if isinstance(row.cells.get(key := prefix + name), int | float)]
    codes = {} if row.problem else {key: row.text(key) for key in numeric}
    cells = {"patient": row.cells.get("usubjid")} | row.cells | codes | {"text": verbatim_of(row, domain)}
    return replace(row, cells=cells).reaching(f"{prefix}term")
