"""Read a file of predictions back, to be scored."""

from pathlib import Path
from typing import NamedTuple

from hicu.errors import quoted
from hicu.io.tables import Row, from_cell, read_rows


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
