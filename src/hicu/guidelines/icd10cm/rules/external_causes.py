"""How an injury happened, where, and during what (I.C.20)."""

from hicu.guidelines.icd10cm.code_sets import code_set
from hicu.guidelines.icd10cm.coding import Coding
from hicu.guidelines.icd10cm.phrases import NoteText
from hicu.guidelines.icd10cm.relations import EXTERNAL_CAUSES
from hicu.guidelines.icd10cm.tables import filled

_INJURIES = "S00-T34, T66-T79"
_MECHANISMS = "V00-Y38"
# The seventh characters of a fracture, as the three that an external cause has.
_PHASES = {**dict.fromkeys("ABC", "A"), **dict.fromkeys("DEFGHJKMNPQR", "D"), "S": "S"}
_ROOMS = {"Y92.000": "kitchen", "Y92.002": "bathroom", "Y92.003": "bedroom", "Y92.007": "garden"}
_DWELLINGS = ("Y92.019", "Y92.039", "Y92.129")


def cause_of_injury(coding: Coding) -> None:
    """The history of an injury usually tells how it happened, and the assessment does not."""
    if coding.among(_MECHANISMS) or not coding.among(_INJURIES):
        return
    mechanisms = code_set(_MECHANISMS)
    if told := [finding for finding in coding.established if finding.code in mechanisms]:
        best = max(told, key=lambda finding: ("nspecified" not in coding.tabular.title(finding.code), finding.score))
        coding.add_finding(best, "Added: the cause of the injury (I.C.20.a).")


def phase_of_the_cause(coding: Coding) -> None:
    phases = {_PHASES.get(code[7:]) for code in coding.among(_INJURIES)} - {None}
    if len(phases) == 1:
        for code in coding.among(_MECHANISMS):
            if code[7:] and code[7:] not in phases:
                new = filled(f"*******{next(iter(phases))}", code)
                coding.replace(code, new, "a cause has its injury's seventh character (I.C.20.a.2).")


def place_and_activity(coding: Coding, text: NoteText) -> None:
    """One of each, at the first encounter only (I.C.20.b, I.C.20.c)."""
    if not text.found("circumstances") or not any(code[7:] in "ABC" for code in coding.among(_INJURIES)):
        return
    statements = {s for code in coding.among(f"{_MECHANISMS}, {_INJURIES}") for s in coding.statements(code)}
    told = {p.row["code"]: p for p in reversed(text.asserted("circumstances")) if p.statement in statements}
    for category, reason in (("Y92", "where it happened (I.C.20.b)"), ("Y93", "the activity (I.C.20.c)")):
        codes = [code for code in reversed(told) if code.startswith(category)]
        if codes and not coding.among(category):
            coding.add(_most_exact(codes, coding), f"Added: {reason}.", [text.span(told[code]) for code in codes])


def _most_exact(codes: list[str], coding: Coding) -> str:
    """A room and a kind of dwelling make one code."""
    room = next((code for code in codes if code in _ROOMS), None)
    dwelling = next((code for code in codes if code in _DWELLINGS), None)
    if room and dwelling:
        rooms = filter(coding.tabular.is_billable, (f"{dwelling[:-1]}{digit}" for digit in range(9)))
        return next((code for code in rooms if _ROOMS[room] in coding.tabular.title(code).lower()), dwelling)
    return room or dwelling or codes[0]


def no_cause_without_a_condition(coding: Coding) -> None:
    causes = EXTERNAL_CAUSES.among(coding.codes)
    if causes and not coding.among("A00-U99, Z03, Z04"):
        for code in causes:
            coding.drop(code, "an external cause is reported only after an injury or a condition (I.C.20.a.6).")
