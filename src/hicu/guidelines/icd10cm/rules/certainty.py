"""Uncertain diagnoses: coded at an inpatient's discharge (II.H, III.C), and never for an outpatient (IV.H)."""

from hicu.decisions.findings import Finding
from hicu.guidelines.icd10cm.code_sets import code_set
from hicu.guidelines.icd10cm.coding import Coding
from hicu.guidelines.icd10cm.phrases import NOT_ESTABLISHED, NoteText
from hicu.guidelines.icd10cm.relations import COMPLAINTS
from hicu.guidelines.icd10cm.tables import rows_for
from hicu.text.reading import Context, Section

# HIV, Zika, COVID-19 and an identified influenza virus (I.C.1.a.1, I.C.1.f.1, I.C.1.g.1, I.C.10.c)
_ONLY_WHEN_CONFIRMED = code_set("A92.5, B20, J09, J10, J12.82, U07.1, Z21")
_BEFORE_DISCHARGE = (Section.DIFFERENTIAL, Section.CHIEF_COMPLAINT, Section.PRESENT_ILLNESS, Section.RESULTS)
_DISCUSSION = (Section.ASSESSMENT, Section.PLAN)
_WITHOUT_SIDE = 6  # characters of a code
_COMPLAINT_SECTIONS = (Section.NONE, Section.CHIEF_COMPLAINT, Section.PRESENT_ILLNESS)


def uncertain_diagnoses(coding: Coding) -> None:
    if not coding.uncertain:
        return
    denials = sorted((f.span.start, f.code[:3]) for f in coding.findings if int(f.context) & Context.DENIED.value)
    last_denials = {category: start for start, category in denials}
    for finding in coding.uncertain:
        if shown := _confirmation(finding, coding):
            coding.add_finding(shown, "Added: the clinician says that a test showed it (IV.K).", finding.code)
            continue
        if not coding.is_inpatient or finding.code in _ONLY_WHEN_CONFIRMED:
            if finding.code in coding.codes and all(
                f.context & NOT_ESTABLISHED for f in coding.findings_of(finding.code)
            ):
                coding.drop(finding.code, "the diagnosis is uncertain, and only a confirmed one is coded here (IV.H).")
            continue
        was_ruled_out = last_denials.get(finding.code[:3], 0) > finding.span.start
        if finding.reportable and finding.section not in _BEFORE_DISCHARGE and not was_ruled_out:
            coding.add_finding(finding, "Uncertain: at an inpatient's discharge it is coded as if established (II.H).")


def _confirmation(doubted: Finding, coding: Coding) -> Finding | None:
    """The assessment hedges, but the clinician goes on to say that a test showed it (IV.K)."""
    text = coding.text
    if text is None or not doubted.reportable or doubted.section != Section.ASSESSMENT:
        return None
    alike = (finding for finding in coding.present if finding.code[:_WITHOUT_SIDE] == doubted.code[:_WITHOUT_SIDE])
    return next((f for f in alike if f.section in _DISCUSSION and text.cues("shown", f.statement)), None)


def diagnoses_under_a_symptom(coding: Coding, text: NoteText) -> None:
    """A problem is headed by its symptom, and its discussion states the diagnosis (IV.D)."""
    statements = text.reading.statements
    for symptom in COMPLAINTS.among(coding.codes):
        headed = (statements[number] for number in coding.statements(symptom))
        items = {title.item for title in headed if title.is_title and title.section == Section.ASSESSMENT}
        causes = [code_set(row["beside"]) for row in rows_for("covered", symptom) if row["kind"] == "symptom"]
        for finding in coding.present if items else ():
            is_discussed = finding.section == Section.ASSESSMENT and statements[finding.statement].item in items
            is_cause = is_discussed and any(finding.code in codes for codes in causes)
            if is_cause and text.cues("diagnosed", finding.statement):
                coding.add_finding(finding, f"Added: the discussion of {symptom} states this diagnosis (IV.D).")


def symptoms_of_an_uncertain_diagnosis(coding: Coding) -> None:
    """With no diagnosis to report, the complaint that brought the patient stands for it."""
    if not any(finding.reportable for finding in coding.uncertain) or coding.among("A00-U99"):
        return
    complaints = [f for f in coding.present if f.code in COMPLAINTS and f.section in _COMPLAINT_SECTIONS]
    first_statement = min((finding.statement for finding in complaints), default=0)
    for finding in complaints:
        if finding.statement == first_statement:
            coding.add_finding(finding, "Added: the diagnosis is uncertain, so its symptom is coded (IV.H).")
