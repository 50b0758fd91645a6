"""Codes that the tabular list divides by sex or age (and I.C.15.a.2, I.C.16.a).

In `knowledge/sex_and_age.tsv`, a row that gives nothing holds codes that cannot be such a patient's.
"""

from hicu.corpus.encounter import Encounter
from hicu.guidelines.icd10cm.coding import Coding
from hicu.guidelines.icd10cm.patient import DAYS_IN_YEAR
from hicu.guidelines.icd10cm.tables import filled, rows_for

_AGES = {  # in days, from and below
    "under 8 days": (0, 8),
    "8 to 28 days": (8, 29),
    "newborn": (0, 29),
    "infant": (0, DAYS_IN_YEAR),
    "child": (29, 18 * DAYS_IN_YEAR),
    "adult": (18 * DAYS_IN_YEAR, float("inf")),
}


def sex_and_age(coding: Coding) -> None:
    for code in list(coding.codes):
        for row in rows_for("sex_and_age", code):
            if not _is(row["patient"], coding.patient) or not coding.has_words(code, row["words"]):
                continue
            if row["gives"]:
                coding.replace(code, filled(row["gives"], code), f"the patient's sex or age ({row['patient']}).")
            else:
                coding.drop(code, f"the code cannot apply to this patient ({row['patient']}).")
            break


def _is(kind: str, patient: Encounter) -> bool:
    if kind not in _AGES:
        return patient.sex == kind
    if patient.age is None:
        return False
    if patient.age == 0:  # a table's age of 0 years may be any time in the first
        return kind == "infant"
    least, limit = _AGES[kind]
    return least <= round(patient.age * DAYS_IN_YEAR, 3) < limit
