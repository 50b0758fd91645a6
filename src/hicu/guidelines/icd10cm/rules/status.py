"""Status codes (I.C.21.c.3): long-term drugs, allergies, devices, absent organs and body mass.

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
from hicu.guidelines.icd10cm.phrases import PAST, NoteText, Place
from hicu.text.reading import Section

_DIAGNOSES = (Section.NONE, Section.PRINCIPAL_DIAGNOSIS, Section.ASSESSMENT, Section.PROBLEM_LIST)
_LISTS = (Section.NONE, Section.PROBLEM_LIST)
_NEAR = 5  # words between a cue and what it speaks of
_SIDES = {"right": 1, "left": 2, "bilateral": 3, "both": 3, "double": 3}
_DIABETES_DRUGS = ("Z79.4", "Z79.84", "Z79.85")
_REASON_REACH = 8  # words
_VISIT_FOR = re.compile(
    r"\b(?:here|admitted|admission|encounter|presents|visit)(?: \w+)? for(?!.* (?:after|from|to|up|on)\b)"
)
_YEAR = re.compile(r"(?:19|20)\d\d")
_BMI = re.compile(r"[^\d\n.;]{0,15}(\d\d)(?:\.\d+)?(?!\d|%|th|st|nd|rd)")
_ADULT_BMI_FROM = 20  # years
_BMI_BANDS = ((70, "Z68.45"), (60, "Z68.44"), (50, "Z68.43"), (45, "Z68.42"), (40, "Z68.41"))


def long_term_drugs(coding: Coding, text: NoteText) -> None:
    drugs = [drug for drug in text.found("drugs") if drug.row["long_term"] and not _is_allergen(drug, text)]
    given_up = {drug.row["class"] for drug in drugs if _is_stopped(drug, text) and not _is_resumed(drug, text)}
    for drug in drugs:
        code = drug.row["long_term"]
        if code in coding.codes or drug.row["class"] in given_up or not _is_long_term(drug, text):
            continue
        if code not in _DIABETES_DRUGS or coding.among("E08-E13, O24, R73") or text.cues("long_term", drug.statement):
            coding.add(code, f"Added: long-term use of a drug ({drug.row['class']}) (I.C.21.c.3).", [text.span(drug)])


def _is_long_term(drug: Place, text: NoteText) -> bool:
    if text.context(drug) & ~PAST:
        return False
    if any(
        _gap(cue, drug) <= (2 if cue.first < drug.first else _NEAR) for cue in text.cues("long_term", drug.statement)
    ):
        return True
    if not drug.row["usually_long_term"] or _cue_after("short_term", drug, text):
        return False
    verb = _nearest_before(drug, text, "ongoing", "started", "planned", "stopped")
    if verb:
        return verb == "ongoing"
    return text.section(drug) == Section.MEDICATIONS or _cue_after("ongoing", drug, text)


def _is_stopped(drug: Place, text: NoteText) -> bool:
    verb = _nearest_before(drug, text, "ongoing", "started", "stopped")
    return verb == "stopped" or _cue_after("stopped", drug, text)


def _is_resumed(drug: Place, text: NoteText) -> bool:
    return not {"resume", "resumed", "restarted"}.isdisjoint(text.statement_words(drug.statement))


def allergies(coding: Coding, text: NoteText) -> None:
    is_weighed = coding.is_inpatient or not all(map(text.is_background, text.asserted("allergy")))
    for allergen in text.asserted("drugs"):
        is_coded = (is_weighed or not text.is_background(allergen)) and _is_allergen(allergen, text)
        if is_coded and not _is_reaction_now(allergen, coding, text):
            coding.add(allergen.row["allergy"], "Added: an allergy (I.C.21.c.3).", [text.span(allergen)])


def _is_allergen(drug: Place, text: NoteText) -> bool:
    if text.section(drug) == Section.ALLERGIES:
        return "tolerates" not in text.statement_words(drug.statement)
    cues = text.cues("allergy", drug.statement)
    if not cues or any(cue.first == drug.end for cue in cues):
        return bool(cues)
    # "Allergic to penicillin and sulfa", and not "penicillin allergy, so doxycycline".
    named_before = {other.end for other in text.cues("drugs", drug.statement)}
    opens_list = (cue for cue in cues if cue.first not in named_before and 0 <= drug.first - cue.end <= _NEAR)
    is_list = any(text.words[cue.end] == "to" or cue.end == drug.first for cue in opens_list)
    return is_list and _nearest_before(drug, text, "allergy", "started", "ongoing") == "allergy"


def _is_reaction_now(allergen: Place, coding: Coding, text: NoteText) -> bool:
    reactions = coding.among("T36-T65, T78.0-T78.3, T88.6")
    is_listed = text.section(allergen) == Section.ALLERGIES
    return not is_listed and any(allergen.statement in coding.statements(code) for code in reactions)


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
    verb = _nearest_before(place, text, "planned", "existing", "ongoing", "stopped", "started")
    return verb == "planned" or _cue_after("planned", place, text)


def _holds(place: Place, coding: Coding, text: NoteText) -> bool:
    where = place.row["where"]
    is_past = bool(text.context(place) & PAST)
    if where == "done":
        return not is_past
    if where == "reason":
        before = text.words[
            max(place.first - _REASON_REACH, text.reading.statements[place.statement].first) : place.first
        ]
        return _VISIT_FOR.search(" ".join(before)) is not None and not is_past and bool(coding.among("C00-D49"))
    if where in ("assessed", "history") and text.section(place) not in _DIAGNOSES:
        return False
    if where == "history":
        return is_past and bool(coding.among("Z85"))
    if where.startswith("with ") and not coding.among(where.removeprefix("with ")):
        return False
    if text.section(place) == Section.PROCEDURE or text.cues("removed", place.statement):
        return False
    verb = _nearest_before(place, text, "planned", "existing", "ongoing", "stopped", "started")
    if where == "stated":
        return True
    if place.row["codes"].startswith("Z99"):  # a dependence lasts only while the treatment does
        return verb in ("ongoing", "existing") and not _cue_after("stopped", place, text)
    is_dated = any(map(_YEAR.fullmatch, text.words[place.end : place.end + _NEAR]))
    is_listed = not verb and text.reading.statements[place.statement].is_title and text.section(place) in _LISTS
    return is_past or is_dated or is_listed or verb == "existing" or _cue_after("existing", place, text)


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


def _gap(one: Place, other: Place) -> int:
    return max(one.first - other.end, other.first - one.end)


def _nearest_before(place: Place, text: NoteText, *kinds: str) -> str:
    """The kind of the last of these cues that comes earlier in the statement, or ""."""
    cues = [(cue.first, kind) for kind in kinds for cue in text.cues(kind, place.statement) if cue.end <= place.first]
    return max(cues, default=(0, ""))[1]


def _cue_after(kind: str, place: Place, text: NoteText) -> bool:
    cues = text.cues(kind, place.statement)
    return any(0 <= cue.first - place.end <= _NEAR and text.in_one_clause(cue, place) for cue in cues)
