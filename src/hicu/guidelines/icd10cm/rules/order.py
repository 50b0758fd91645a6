"""The principal or first-listed diagnosis (II, IV.G), then the rest as the note lists them, each after its cause."""

from collections.abc import Iterator

from hicu.guidelines.icd10cm.code_sets import code_set
from hicu.guidelines.icd10cm.coding import Coding
from hicu.guidelines.icd10cm.phrases import NoteText, Place
from hicu.guidelines.icd10cm.relations import COMPLAINTS, causes_of
from hicu.text.reading import Section

_DIAGNOSES = None
_GROUPS = (
    code_set("Z38, Z51.0, Z51.1"),  # first whenever they apply (I.C.16.a.2, I.C.2.e.2)
    code_set("O00-O9A, Z34"),  # I.C.15.a.1
    code_set("T36-T65 with fifth or sixth character 1-4"),  # a poisoning, before what it caused (I.C.19.e.5)
    _DIAGNOSES,
    code_set(
        "B95-B97, R29.7, R40.2, Z16, Z17, Z23, Z33.1, Z37, Z3A, Z55-Z68, Z72, Z74, Z79-Z99; "
        "T36-T50 with fifth or sixth character 5-6; S00-T88 with seventh character S"
    ),
    code_set("V00-Y91"),
    code_set("Y92"),
    code_set("Y93-Y99"),
)
# The guidelines put these first in prose: an infarction before its atherosclerosis, sepsis before its source.
_BEFORE = (
    (code_set("I21, I22"), code_set("I25")),
    (code_set("A40, A41"), code_set("J12-J18, J69, L03, N10, N30, N39.0")),
)
_NARRATIVE = 3  # from this rank on, the order of the text is not the clinician's order of importance
_SECTIONS = {
    Section.PRINCIPAL_DIAGNOSIS: 0,
    Section.ASSESSMENT: 1,
    Section.PLAN: 2,
    Section.NONE: _NARRATIVE,
    Section.HOSPITAL_COURSE: _NARRATIVE,
    Section.CHIEF_COMPLAINT: _NARRATIVE,
    Section.PROBLEM_LIST: _NARRATIVE,
}
_OTHER_SECTIONS = 4
_REASON_REACH = 8  # words from "admitted for" to the condition


def reporting_order(coding: Coding) -> list[str]:
    if len(coding.codes) < 2:
        return list(coding.codes)

    def precedence(code: str) -> tuple[int, tuple[int, ...], bool, float, str]:
        scored = coding.codes[code]
        was_added = scored.label is None
        return _group(code), _prominence(code, coding), was_added, -scored.score, code

    ranked = sorted(coding.codes, key=precedence)
    ordered: list[str] = []
    visited: set[str] = set()
    for code in ranked:
        ordered += _after_its_causes(code, ranked, coding, visited)
    return ordered


def _after_its_causes(code: str, ranked: list[str], coding: Coding, visited: set[str]) -> Iterator[str]:
    if code not in visited:
        visited.add(code)
        for cause in _goes_after(code, ranked, coding):
            yield from _after_its_causes(cause, ranked, coding, visited)
        yield code


def _group(code: str) -> int:
    groups = (number for number, codes in enumerate(_GROUPS) if codes is not None and code in codes)
    return next(groups, _GROUPS.index(_DIAGNOSES))


def _prominence(code: str, coding: Coding) -> tuple[int, ...]:
    """Lower is earlier."""
    text = coding.text
    ranks = [_rank(place, code, text) for place in coding.places(code)] if text else []
    return min(ranks, default=(True, _OTHER_SECTIONS + 1))


def _rank(place: Place, code: str, text: NoteText) -> tuple[int, ...]:
    statement = text.reading.statements[place.statement]
    section = _SECTIONS.get(statement.section, _OTHER_SECTIONS)
    is_principal = bool(text.found("principal") and text.cues("principal", place.statement))
    if section < _NARRATIVE:
        return not is_principal, section, not (statement.is_title or statement.item), False, place.first
    reasons = text.cues("reason", place.statement) if text.found("reason") else []
    is_reason = any(0 <= place.first - cue.end <= _REASON_REACH for cue in reasons)
    return not is_principal, section, code in COMPLAINTS, not is_reason, place.first


def _goes_after(code: str, ranked: list[str], coding: Coding) -> list[str]:
    tabular = coding.tabular
    entry = tabular[code]
    named = entry.code_first.codes.among(ranked)
    before = [other for other in named if code not in tabular[other].code_first.codes and other[0] not in "VWXY"]
    if entry.is_manifestation:
        before += causes_of(code, ranked, tabular)[:1]
    for firsts, seconds in _BEFORE:
        if code in seconds:
            before += firsts.among(ranked)
    return before
