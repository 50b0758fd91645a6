"""Personal and family history (I.C.21.c.4), and what a stroke left behind (I.C.9.d).

`knowledge/history.tsv` gives each disease its history codes. A `major` one bears on any care, so it is coded wherever
the note has it, and the others only where the clinician assessed them (IV.J).
"""

from hicu.decisions.findings import Finding
from hicu.guidelines.icd10cm.code_sets import code_set
from hicu.guidelines.icd10cm.coding import LEAST_FIT, Coding
from hicu.guidelines.icd10cm.phrases import ABSENT, NOT_ESTABLISHED, NoteText
from hicu.guidelines.icd10cm.tables import rows_for
from hicu.text.reading import Context

_CANCERS = code_set("C00-C76, C80-C86, D00-D09")
_STROKES = {"I60": "I69.0", "I61": "I69.1", "I62": "I69.2", "I63": "I69.3", "Z86.73": "I69.3"}
_OVER = Context.PAST | Context.RESOLVED


def family_history(coding: Coding) -> None:
    for finding in coding.findings:
        is_relatives = finding.context & NOT_ESTABLISHED == Context.FAMILY
        if is_relatives and finding.score >= LEAST_FIT and (row := next(rows_for("history", finding.code), None)):
            is_screened_for = bool(coding.among("Z12, Z13")) and row["weight"] == "major"
            if finding.reportable or is_screened_for:
                coding.add_finding(finding, f"Family: a relative had {finding.code} (I.C.21.c.4).", row["family"])


def personal_history(coding: Coding, text: NoteText) -> None:
    for finding in coding.findings:
        if finding.context & NOT_ESTABLISHED or finding.score < LEAST_FIT:
            continue
        is_cured = finding.code in _CANCERS and _is_cured(finding, text)
        if not (is_cured or finding.context & _OVER) or not (row := next(rows_for("history", finding.code), None)):
            continue
        if is_cured:
            reason = "the cancer was eradicated, and no treatment is directed at it (I.C.2.d)."
            coding.replace(finding.code, row["personal"], reason)
        is_current = any(code[:3] == finding.code[:3] for code in coding.codes)
        is_past = is_cured or finding.context & Context.PAST
        if is_past and not is_current and (finding.reportable or _bears_on_care(coding, row["weight"])):
            reason = f"Past: the patient had {finding.code}, and no longer has it (I.C.21.c.4)."
            coding.add_finding(finding, reason, row["personal"])


def _bears_on_care(coding: Coding, weight: str) -> bool:
    return weight == "major" and coding.encounter.setting == "inpatient"


def _is_cured(finding: Finding, text: NoteText) -> bool:
    if any(not text.context(cue) & ABSENT for cue in text.cues("active", finding.statement)):
        return False
    following = min(finding.statement + 1, len(text.reading.statements) - 1)
    return bool(text.cues("cured", finding.statement) or text.cues("cured", following))


def stroke_sequelae(coding: Coding, text: NoteText) -> None:
    """A deficit that a past stroke left has a code of I69, and the stroke has none."""
    for stroke in coding.findings:
        category = _STROKES.get(stroke.code) or _STROKES.get(stroke.code[:3])
        if (
            category is None
            or stroke.context & NOT_ESTABLISHED
            or "transient" in text.statement_words(stroke.statement)
        ):
            continue
        is_past = stroke.context & Context.PAST or stroke.code not in coding.codes or stroke.code == "Z86.73"
        is_residual = any(not text.context(cue) & ABSENT for cue in text.cues("residual", stroke.statement))
        is_acute = "acute" in text.statement_words(stroke.statement)
        if is_acute or not (is_residual or (is_past and text.cues("cause", stroke.statement))):
            continue
        reason = "the deficit is a late effect of a stroke (I.C.9.d)."
        for deficit in coding.findings:
            if deficit.statement != stroke.statement or deficit.context & NOT_ESTABLISHED:
                continue
            if deficit.code.startswith("I69"):
                coding.drop(stroke.code, reason)
            elif (row := next(rows_for("stroke_deficits", deficit.code), None)) and (
                (deficit.reportable or deficit.code in coding.codes)
                and coding.add_finding(deficit, f"Added: {reason}", category + row["ending"])
            ):
                coding.drop(stroke.code, reason)
                if row["replaces"]:
                    coding.drop(deficit.code, reason)
