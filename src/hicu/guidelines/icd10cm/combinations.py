"""Codes that stand for two conditions at once (I.B.9), and the links that the index's "with" presumes (I.A.15).

In `knowledge/combinations.tsv`, a code of `condition` beside one of `with` calls for `gives`, in which `*` repeats the
condition's character. Of the two, those in `replaces` go. A row that gives nothing only removes a code that the other
already covers. Earlier rows go first. The other columns limit a row:

    link     `stated`: the note must name both in one statement. `caused`: it must also say that one caused the other
    unless   codes that explain the second condition in another way
    words    the note's words for the second condition must include one of these
"""

from collections.abc import Collection, Iterator
from functools import cache
from typing import NamedTuple

from hicu.guidelines.icd10cm.code_sets import CodeSet, code_set
from hicu.guidelines.icd10cm.tables import read_table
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
    columns = ("condition", "with", "gives", "replaces", "source", "link", "unless", "words")
    for number, cells in enumerate(read_table("combinations", *columns)):
        condition, second, gives, replaces, source, link, unless, words = cells
        row = Row(
            condition=code_set(condition),
            second=code_set(second),
            gives=gives,
            replaces=code_set(replaces),
            source=source,
            link=link,
            unless=code_set(unless),
            words=frozenset(words.split()),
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
            gives = _filled(row.gives, first)
            if gives and not tabular.is_billable(gives):
                continue
            for second in row.second.among(codes):
                replaced = [code for code in row.replaces.among((first, second)) if code != gives]
                if second != first and (replaced or (gives and gives not in codes)):
                    yield Combination(first, second, gives, replaced, row)


def _filled(template: str, code: str) -> str:
    return "".join(code[place : place + 1] if mark == "*" else mark for place, mark in enumerate(template))
