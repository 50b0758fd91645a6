"""What is known of a note's visit and patient, apart from its text."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from hicu.io.tables import Row, is_empty

Setting = Literal["outpatient", "inpatient"]
Sex = Literal["male", "female"]


class Encounter(NamedTuple):
    """None is unknown. A note with no setting is coded as an outpatient's."""

    setting: Setting | None = None
    sex: Sex | None = None
    age: float | None = None  # in years


UNKNOWN_ENCOUNTER = Encounter()
COLUMNS = Encounter._fields

_SETTINGS: dict[str, Setting] = {"outpatient": "outpatient", "emergency": "outpatient", "inpatient": "inpatient"}
_SEXES: dict[str, Sex] = {
    **dict.fromkeys(("m", "male", "man", "boy"), "male"),
    **dict.fromkeys(("f", "female", "woman", "girl"), "female"),
}
_YEARS = re.compile(r"(\d{1,3}(?:[.,]\d{1,20})?)\s*(?:y|yo|y/o|y\.o\.|yrs?|years?(?: old)?)?")
_OLDEST = 130  # years; de-identified data gives its oldest patients ages such as 300
_EXPECTED = {"setting": "outpatient, emergency or inpatient", "sex": "male or female", "age": "a number of years"}


def parse_encounter(setting: object = None, sex: object = None, age: object = None) -> tuple[Encounter, list[str]]:
    """The encounter that these values describe, and the names of those that were not understood and so ignored."""
    if setting is None and sex is None and age is None:
        return UNKNOWN_ENCOUNTER, []
    words = [_word(value) for value in (setting, sex, age)]
    encounter = Encounter(
        setting=_SETTINGS.get(words[0].replace("-", "").replace(" ", "")),
        sex=_SEXES.get(words[1]),
        age=_years(words[2]),
    )
    ignored = [name for name, word, value in zip(COLUMNS, words, encounter, strict=True) if word and value is None]
    return encounter, ignored


def ignored_values(names: Iterable[str]) -> str:
    """The words of the warning about values that `parse_encounter` ignored."""
    return "ignored " + " and ".join(f'a value of "{name}" that is not {_EXPECTED[name]}' for name in names)


def encounter_of(row: Row) -> tuple[Encounter, list[str]]:
    return parse_encounter(*map(row.cells.get, COLUMNS))


def merged(encounters: Sequence[Encounter]) -> Encounter:
    """One encounter for the joined rows of an id. An emergency visit that led to a stay is part of that stay."""
    settings = {encounter.setting for encounter in encounters if encounter.setting}
    sexes = {encounter.sex for encounter in encounters if encounter.sex}
    ages = [encounter.age for encounter in encounters if encounter.age is not None]
    return Encounter(
        setting="inpatient" if "inpatient" in settings else next(iter(settings), None),
        sex=sexes.pop() if len(sexes) == 1 else None,
        age=min(ages, default=None),
    )


def _word(value: object) -> str:
    word = "" if value is None else str(value).strip().casefold()
    return "" if is_empty(word) else word


def _years(word: str) -> float | None:
    if not (found := _YEARS.fullmatch(word)):
        return None
    years = float(found[1].replace(",", "."))
    return years if years <= _OLDEST else None
