"""Codes that stand for two conditions at once (I.B.9), and the links that the index's "with" presumes (I.A.15).

In `knowledge/combinations.tsv`, a code of `condition` beside one of `with` calls for `gives`, in which `*` repeats the
condition's character. Of the two, those in `replaces` go. A row that gives nothing only removes a code that the other
already covers. Earlier rows go first. The other columns limit a row:

    link     `stated`: the note must name both in one statement. `caused`: it must also say that one caused the other
    unless   codes that explain the second condition in another way
    words    the note's words for the second condition must include one of these
    cause    `with`, if the second is the presumed cause of the first, and not the other way round
"""

from collections.abc import Collection, Iterator
from functools import cache
from typing import NamedTuple

from hicu.guidelines.icd10cm.code_sets import CodeSet, code_set
from hicu.guidelines.icd10cm.tables import filled, table
from hicu.guidelines.icd10cm.tabular import Tabular


class Row(NamedTuple):
    condition: CodeSet
    second: CodeSet
    gives: str
    replaces: CodeSet
    source: str
    link: str
    unless: CodeSet
    words: frozenset[str]
    second_is_cause: bool

    @property
    def needs_text(self) -> bool:
        return bool(self.link or self.words)


class Combination(NamedTuple):
    """Two codes that should not stand as they are."""

    first: str
    second: str
    gives: str
    replaced: list[str]
    row: Row


@cache
def _rows_by_category() -> dict[str, list[tuple[int, Row]]]:
    rows: dict[str, list[tuple[int, Row]]] = {}
    for number, cells in enumerate(table("combinations")):
        row = Row(
            condition=code_set(cells["condition"]),
            second=code_set(cells["with"]),
            gives=cells["gives"],
            replaces=code_set(cells["replaces"]),
            source=cells["source"],
            link=cells["link"],
            unless=code_set(cells["unless"]),
            words=frozenset(cells["words"].split()),
            second_is_cause=cells["cause"] == "with",
        )
        for category in row.condition.ranges:
            rows.setdefault(category, []).append((number, row))
    return rows


def combinations(codes: Collection[str], tabular: Tabular) -> Iterator[Combination]:
    """Each step that would change the codes. After taking one, ask again."""
    categories = {code[:3] for code in codes}
    by_category = _rows_by_category()
    rows = {
        number: row
        for category in categories
        for number, row in by_category.get(category, ())
        if not categories.isdisjoint(row.second.ranges)
    }
    for _, row in sorted(rows.items()):
        if row.unless.among(codes):
            continue
        for first in row.condition.among(codes):
            gives = filled(row.gives, first)
            if gives and not tabular.is_billable(gives):
                continue
            for second in row.second.among(codes):
                replaced = [code for code in row.replaces.among((first, second)) if code != gives]
                if second != first and (replaced or (gives and gives not in codes)):
                    yield Combination(first, second, gives, replaced, row)
