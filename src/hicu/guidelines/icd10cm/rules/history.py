"""Personal and family history (I.C.21.c.4), and what a stroke left behind (I.C.9.d).

`knowledge/history.tsv` gives each disease its history codes. A `major` history is coded wherever it bears on care, and
any other only where the clinician lists it as a problem (IV.J).
"""

from hicu.decisions.findings import Finding
from hicu.guidelines.icd10cm.code_sets import code_set
from hicu.guidelines.icd10cm.coding import Coding
from hicu.guidelines.icd10cm.phrases import NoteText
from hicu.guidelines.icd10cm.tables import rows_for
from hicu.text.reading import Context

_CANCERS = code_set("C00-C76, C80-C86, D00-D09")
_STROKES = {"I60": "I69.0", "I61": "I69.1", "I62": "I69.2", "I63": "I69.3", "Z86.73": "I69.3"}
_SHORT_STATEMENT = 12  # words: it names a problem, and does not tell a story
_USUAL_DOMINANCE = {"right": "1", "left": "4"}  # the right side is dominant unless the note says otherwise (I.C.6.a)


def family_history(coding: Coding) -> None:
    for finding in coding.of_relatives:
        if row := next(rows_for("history", finding.code), None):
            is_screened_for = row["weight"] == "major" and coding.among("Z12, Z13")
            if finding.reportable or is_screened_for:
                coding.add_finding(finding, f"Family: a relative had {finding.code} (I.C.21.c.4).", row["family"])


def cured_cancers(coding: Coding, text: NoteText) -> None:
    for code in _CANCERS.among(coding.codes):
        row = next(rows_for("history", code), None)
        if row and any(_is_cured(statement, text) for statement in coding.statements(code)):
            coding.replace(code, row["personal"], "the cancer is eradicated, and is no longer treated (I.C.2.d).")


def _is_cured(statement: int, text: NoteText) -> bool:
    if any(map(text.is_asserted, text.cues("active", statement))):
        return False
    following = min(statement + 1, len(text.reading.statements) - 1)
    return bool(text.cues("cured", statement) or text.cues("cured", following))


def personal_history(coding: Coding, text: NoteText) -> None:
    for finding in coding.past:
        if finding.code[7:] == "S":
            if finding.reportable:
                coding.add_finding(finding, "Added: the past injury that left a late effect (I.B.10).")
            continue
        row = next(rows_for("history", finding.code), None)
        if row is None or any(code[:3] == finding.code[:3] for code in coding.codes):
            continue
        statement = text.reading.statements[finding.statement]
        if row["weight"] == "major":
            is_coded = finding.reportable or coding.is_inpatient
        else:
            is_coded = finding.reportable and (
                statement.is_title or statement.end - statement.first <= _SHORT_STATEMENT
            )
        if is_coded:
            reason = f"Past: the patient had {finding.code}, and no longer has it (I.C.21.c.4)."
            coding.add_finding(finding, reason, row["personal"])


def stroke_sequelae(coding: Coding, text: NoteText) -> None:
    """A deficit that a past stroke left has a code of I69, and the stroke has none."""
    reason = "the deficit is a late effect of a stroke (I.C.9.d)."
    for stroke in coding.established:
        subcategory = _STROKES.get(stroke.code[:3]) or _STROKES.get(stroke.code)
        if subcategory is None or not _left_a_deficit(stroke, text):
            continue
        for deficit in [finding for finding in coding.established if finding.statement == stroke.statement]:
            row = next(rows_for("stroke_deficits", deficit.code), None)
            if deficit.code.startswith("I69"):
                coding.drop(stroke.code, reason)
            elif row and deficit.reportable:
                code = _with_side(subcategory + row["ending"], deficit, text)
                if coding.add_finding(deficit, f"Added: {reason}", code):
                    coding.drop(stroke.code, reason)
                    coding.drop(deficit.code if row["replaces"] else "", reason)


def _left_a_deficit(stroke: Finding, text: NoteText) -> bool:
    if not {"acute", "transient"}.isdisjoint(text.statement_words(stroke.statement)):
        return False
    if any(map(text.is_asserted, text.cues("residual", stroke.statement))):
        return True
    is_past = stroke.context & Context.PAST or stroke.code == "Z86.73"
    return bool(is_past and text.cues("cause", stroke.statement))


def _with_side(code: str, deficit: Finding, text: NoteText) -> str:
    place = text.place(deficit.span)
    if place is None or code[5:] not in ("39", "49", "59"):
        return code
    nearby = text.words[max(place.first - 2, 0) : place.end]
    return next((code[:-1] + _USUAL_DOMINANCE[word] for word in nearby if word in _USUAL_DOMINANCE), code)
