"""When each release of a US code system was in force, and the warning for coding outside those dates.

The dates follow from a system's name and release alone, so a saved model has them too. A fiscal year runs from
1 October to 30 September, and an update within it holds from the first of its month.
"""

import logging
import re
import shlex
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from hicu.hierarchy.system import CodeSystem
from hicu.hierarchy.tree import Hierarchy

logger = logging.getLogger(__name__)

_DOWNLOADS = {
    "icd10cm": "CDC's ICD-10-CM (https://www.cdc.gov/nchs/icd/icd-10-cm/files.html)",
    "icd10pcs": "CMS's ICD-10-PCS (https://www.cms.gov/medicare/coding-billing/icd-10-codes)",
    "icd9cm": "CMS's ICD-9-CM code titles (https://www.cms.gov/medicare/coding-billing/icd-10-codes)",
}
_UPDATE_MONTHS = {"January": 1, "April": 4}
_OCTOBER = 10
_FIRST_ICD10_YEAR = 2016  # the fiscal year in which ICD-10-CM and ICD-10-PCS replaced ICD-9-CM
_ICD9_VERSION_ZERO = 1983  # version 32, the last, is fiscal year 2015
_DATE_FORMATS = ("%Y/%m/%d", "%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%m-%d-%Y", "%d-%m-%Y", "%d-%b-%Y", "%d%b%Y")


class Period(NamedTuple):
    """The first and the last day on which a release was in force."""

    first: date
    last: date

    def holds(self, day: date) -> bool:
        return self.first <= day <= self.last


def period_of(system: CodeSystem) -> Period | None:
    """None for a system that has no such dates, or a release whose year is not known."""
    if system.name == "icd9cm" and (version := re.fullmatch(r"version (\d\d)", system.release)):
        year = _ICD9_VERSION_ZERO + int(version[1])
        month = None
    elif system.name in _DOWNLOADS and (named := re.fullmatch(r"(?:(January|April) )?(20\d\d)", system.release)):
        year = int(named[2])
        month = _UPDATE_MONTHS.get(named[1])
    else:
        return None
    first = date(year, month, 1) if month else date(year - 1, _OCTOBER, 1)
    return Period(first, date(year, 9, 30))


def release_named(path: Path, stated: str) -> str:
    """The release of a CDC or CMS file. `stated` is what the file says of itself: a year at most, and often nothing."""
    name = path.name.lower()
    if version := re.match(r"cms(\d\d)_desc", name):
        return f"version {version[1]}"
    year = re.search(r"(?<!\d)20\d\d(?!\d)", name)
    if not year or stated not in ("", year[0]):
        return stated
    if not stated and re.search(rf"oct(ober)?\W?(1\W)?{year[0]}", name):
        return str(int(year[0]) + 1)
    month = next((month for month in _UPDATE_MONTHS if re.search(rf"(?<![a-z]){month[:3].lower()}", name)), "")
    return f"{month} {year[0]}".strip()


class ReleaseCheck:
    """Warns when notes are coded with a release that is not theirs. Each system is warned of once."""

    def __init__(self, hierarchy: Hierarchy, *, model: str = "", today: date | None = None) -> None:
        """`model` is the folder of a trained model, which the remedy then updates."""
        self._systems = [system for system in hierarchy.systems if system.name != "unlisted"]
        self._unwarned = {system: period for system in self._systems if (period := period_of(system))}
        self._model = model
        self._today = today

    def check(self, note_date: str = "") -> None:
        """Call this for each note, or once with no date. A note with no readable date is taken to be of today."""
        if not self._unwarned:
            return
        readings = _readings(note_date.strip())
        days = readings or (self._today or date.today(),)
        outside = {system: period for system, period in self._unwarned.items() if not any(map(period.holds, days))}
        if outside:
            self._unwarned = {system: period for system, period in self._unwarned.items() if system not in outside}
            logger.warning("%s", self._message(outside, _fiscal_year(days[0]), is_note=bool(readings)))

    def _message(self, outside: dict[CodeSystem, Period], year: int, *, is_note: bool) -> str:
        """A note's own date may identify a patient, so only its fiscal year is given."""
        periods = ", and ".join(
            f"{system.name} {system.release} is the release for {period.first} to {period.last}"
            for system, period in outside.items()
        )
        when = "A note is dated outside that" if is_note else "Today is outside that"
        cause = f"{periods}. {when}, in fiscal year {year}, so some codes may not be valid."
        is_icd10_era = year >= _FIRST_ICD10_YEAR
        if any((system.name == "icd9cm") == is_icd10_era for system in outside):
            return f"{cause} ICD-10-CM and ICD-10-PCS replaced ICD-9-CM on 2015-10-01."
        folders = {system: f"{system.name}-{year}/" for system in outside}
        downloads = " and ".join(f"{_DOWNLOADS[system.name]} into {folder}" for system, folder in folders.items())
        options = " ".join(f"--hierarchy {folders.get(system, system.name)}" for system in self._systems)
        if self._model:
            command = f"hicu update {shlex.quote(self._model)} {options} --out NEW_MODEL"
        else:
            command = f"hicu train {options} --out NEW_MODEL (with your corpus, if you have one)"
        return f"{cause}\nUnpack that date's release of {downloads}, and run:\n  {command}"


def _fiscal_year(day: date) -> int:
    return day.year + (day.month >= _OCTOBER)


@lru_cache(2**14)
def _readings(written: str) -> tuple[date, ...]:
    """The days that a date may mean: 01/02/2026 has two."""
    day = re.split(r" |(?<=\d)[T:]", written, maxsplit=1)[0]
    with suppress(ValueError):
        return (date.fromisoformat(day),)
    days = []
    for form in _DATE_FORMATS if day else ():
        with suppress(ValueError):
            days.append(datetime.strptime(day, form).date())
    return tuple(days)
