"""Status codes (I.C.21.c.3): devices, absent organs, dependence and body mass.

In `knowledge/statuses.tsv`, `codes` is one code, or those for no side, the right, the left and both. `where` is:

    stated     the phrase says all by itself
    anywhere   the note must say that the patient has it or had it done
    assessed   the same, among the diagnoses
    history    it is over, and among the diagnoses
    done       it was done at this visit
    reason     the visit is for this treatment of a neoplasm (I.C.2.e.2)
    with X     as `anywhere`, if the answer has one of the codes X
"""

import re

from hicu.guidelines.icd10cm.coding import Coding
from hicu.guidelines.icd10cm.phrases import NEAR, PAST, NoteText, Place
from hicu.text.reading import Section

_DIAGNOSES = (Section.NONE, Section.PRINCIPAL_DIAGNOSIS, Section.ASSESSMENT, Section.PROBLEM_LIST)
_LISTS = (Section.NONE, Section.PROBLEM_LIST)
_VERBS = ("planned", "existing", "ongoing", "stopped", "started")  # kinds of cue
_SIDES = {"right": 1, "left": 2, "bilateral": 3, "both": 3, "double": 3}
_REASON_REACH = 8  # words
_VISIT_FOR = re.compile(
    r"\b(?:here|admitted|admission|encounter|presents|visit)(?: \w+)? for(?!.* (?:after|from|to|up|on)\b)"
)
_YEAR = re.compile(r"(?:19|20)\d\d")
_BMI = re.compile(r"[^\d\n.;]{0,15}(\d\d)(?:\.\d+)?(?!\d|%|th|st|nd|rd)")
_ADULT_BMI_FROM = 20  # years
_BMI_BANDS = ((70, "Z68.45"), (60, "Z68.44"), (50, "Z68.43"), (45, "Z68.42"), (40, "Z68.41"))


def statuses(coding: Coding, text: NoteText) -> None:
    for place in text.asserted("statuses"):
        if text.is_background(place) and not _bears_on_care(place, coding):
            continue
        if _is_planned(place, text):
            coding.drop_within(place, "it is only planned (I.C.21.c.3).")
        elif _holds(place, coding, text):
            codes = place.row["codes"].split()
            side = _side(place, text) if len(codes) > 1 else 0
            if side == 0 and any(code in coding.codes for code in codes):
                continue
            for code in codes[side : side + 1] or codes[1:]:
                coding.add(code, "Added: a status that bears on care (I.C.21.c.3).", [text.span(place)])
            if len(codes) == 1 and codes[0] in coding.codes:
                coding.drop_within(place, f"the words name a status, {codes[0]} (I.C.21.c.3).", but=codes[0])


def _bears_on_care(place: Place, coding: Coding) -> bool:
    """Whether a status counts though the assessment is silent on it."""
    if coding.is_inpatient or place.row["where"] in ("done", "reason"):
        return True
    notes = (note for code in coding.among("C00-C96") for note in coding.tabular[code].use_additional.notes)
    return any(place.row["codes"] in note.codes for note in notes)


def _is_planned(place: Place, text: NoteText) -> bool:
    if text.context(place) & PAST:
        return False
    verb = text.last_cue_before(place, *_VERBS)
    return verb == "planned" or text.has_cue_after(place, "planned")


def _holds(place: Place, coding: Coding, text: NoteText) -> bool:
    where = place.row["where"]
    is_past = bool(text.context(place) & PAST)
    if where == "done":
        return not is_past
    if where == "reason":
        start = max(place.first - _REASON_REACH, text.reading.statements[place.statement].first)
        before = text.words[start : place.first]
        return _VISIT_FOR.search(" ".join(before)) is not None and not is_past and bool(coding.among("C00-D49"))
    if where in ("assessed", "history") and text.section(place) not in _DIAGNOSES:
        return False
    if where == "history":
        return is_past and bool(coding.among("Z85"))
    if where.startswith("with ") and not coding.among(where.removeprefix("with ")):
        return False
    if text.section(place) == Section.PROCEDURE or text.cues("removed", place.statement):
        return False
    if where == "stated":
        return True
    verb = text.last_cue_before(place, *_VERBS)
    if place.row["codes"].startswith("Z99"):  # a dependence lasts only while the treatment does
        return verb in ("ongoing", "existing") and not text.has_cue_after(place, "stopped")
    is_dated = any(map(_YEAR.fullmatch, text.words[place.end : place.end + NEAR]))
    is_listed = not verb and text.reading.statements[place.statement].is_title and text.section(place) in _LISTS
    return is_past or is_dated or is_listed or verb == "existing" or text.has_cue_after(place, "existing")


def _side(place: Place, text: NoteText) -> int:
    start = text.reading.statements[place.statement].first
    nearby = [*reversed(text.words[max(start, place.first - 3) : place.first]), *text.words[place.end : place.end + 1]]
    return next((_SIDES[word] for word in nearby if word in _SIDES), 0)


def body_mass_index(coding: Coding, text: NoteText) -> None:
    """Only beside a diagnosis that it describes (I.B.14). A child's is a percentile, which is not read."""
    mentions = text.asserted("bmi")
    if not mentions or not coding.among("E40-E46, E66, F50, R63.4, R63.6, R64"):
        return
    age = coding.patient.age
    if (age is None or age >= _ADULT_BMI_FROM) and (value := _BMI.match(text.reading.text, text.span(mentions[0]).end)):
        bmi = int(value[1])
        code = next((code for least, code in _BMI_BANDS if bmi >= least), "Z68.1" if bmi < 20 else f"Z68.{bmi}")
        coding.add_alone(code, "Z68", "the body mass index of a diagnosis (I.B.14).", [text.span(mentions[0])])
