"""Synthetic notes in several house styles."""

import pytest

from hicu.text.reader import Reader
from hicu.text.reading import Role

read = Reader("english").read


def statements(text):
    """Each statement without its heading, and its words."""
    reading = read(text)
    is_heading = reading.plays(Role.HEADING)
    for statement in reading.statements:
        words = [reading.folded[word] for word in range(statement.first, statement.end) if not is_heading[word]]
        if words:
            yield statement, " ".join(words)


@pytest.mark.parametrize(
    ("text", "sections"),
    [
        ("gout", "none"),
        ("Allergies", "none"),
        ("ASSESSMENT\n\nGout\n\nPLAN\nRest", "assessment plan"),
        ("**Impression:** gout\n**Plan:** rest", "assessment plan"),
        ("## History of Present Illness\nCough\n## Assessment & Plan\nAsthma", "present_illness assessment"),
        ("=== PAST MEDICAL HISTORY ===\ngout\n[ASSESSMENT]\nasthma", "past_history assessment"),
        ("S: cough\nO: clear\nA: asthma\nP: inhaler", "present_illness examination assessment plan"),
        ("CC: cough HPI: two days PMH: gout A/P: asthma", "chief_complaint present_illness past_history assessment"),
        ("Cough. Final ED diagnosis: asthma", "none assessment"),
        ("Principal Diagnosis: sepsis\nSecondary Diagnoses: gout", "principal_diagnosis assessment"),
        ("Discharge Diagnosis:\nPrimary:\nsepsis\nSecondary:\ngout", "principal_diagnosis assessment"),
        ("DISCHARGE DIAGNOSIS(ES):\n1. Gout\nBrief Hospital Course:\nWell", "assessment hospital_course"),
        ("Impression - gout", "assessment"),
        ("CHIEF COMPLAINT Cough. ASSESSMENT Asthma.", "chief_complaint assessment"),
        ("1. CHIEF COMPLAINT:\nCough\n2. ASSESSMENT:\nAsthma", "chief_complaint assessment"),
        ("Allergies: sulfa\n\nShe has gout.", "allergies none"),
        ("Allergies: sulfa. She presents with gout. It hurts.", "allergies none none"),
        ("Exam: well\n\nLungs: clear\n\nWe think it is gout.", "examination examination none"),
        ("Meds: none\n\nDiagnoses under our care:\nGout", "medications assessment assessment"),
        ("FAMILY HISTORY\nGout\n\nWHAT WE FOUND\nAsthma", "family_history none none"),
        ("Assessment:\nGout\n\nMemory problems:\nStable", "assessment assessment assessment"),
        ("HISTORY\nCough\nFOLLOW-UP\nIn June", "present_illness instructions"),
        ("Follow up - gout", "none"),
        ("Attending: Dr. Gray\nGout", "administrative none"),
        ("Assessment:\nSeasonal allergies: cetirizine\nGout", "assessment assessment"),
        ("Assessment:\n1. Gout\nPlan: rest\n2. Asthma\nPlan: inhaler", "assessment plan assessment plan"),
        ("A/P\n# Gout\n- Labs: urate\n- rest\n# Asthma", "assessment results assessment assessment"),
        ("A/P\n# Gout\nPlan:\n- rest\n\n# Asthma", "assessment plan assessment"),
        ("ASSESSMENT\nGout\nPlan: rest\n\nAsthma\nPlan: inhaler", "assessment plan assessment plan"),
        ("Assessment:\n1. Gout\n\nMedications:\n1. Aspirin\n2. Colchicine", "assessment medications medications"),
        ("Assessment:\n1. Gout\nPlan:\n1. Rest\n2. Ice", "assessment plan plan"),
        ("PE: clear\nAssessment:\nGout\nPE: heparin", "examination assessment assessment"),
        ("Assessment:\n1. PE: heparin\n2. Gout", "assessment assessment"),
        ("PREOPERATIVE DIAGNOSIS: Mass\nPOSTOPERATIVE DIAGNOSIS: Lipoma", "chief_complaint assessment"),
        ("Review of Systems\nSkin: rash\nPhysical Exam\nSkin: clear", "review_of_systems examination"),
        ("Social Hx: smokes\nFam Hx: gout\nMeds: none", "social_history family_history medications"),
        ("Diagnosis 1: gout\nDiagnosis 2: asthma", "assessment assessment"),
        ("Assessment/Plan (12/03/2025):\nGout", "assessment"),
        ("Assessment\n----------\nGout", "assessment"),
        ("Diagnoses addressed at this visit:\nGout", "assessment"),
        ("Your discharge medications are:\nAspirin", "medications"),
    ],
)
def test_the_section_of_each_statement(text, sections):
    assert " ".join(statement.section.name.lower() for statement, _ in statements(text)) == sections


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        ("gout", "gout"),
        ("1. Gout. Flared in June.\n   - rest\n2) Asthma\n   a. inhaler", "gout | asthma"),
        ("# Gout\nFlared in June\n- rest\n#Asthma: stable", "gout | asthma stable"),
        ("- Gout\n  - rest\n- Asthma", "gout | asthma"),
        ("Gout.\n• Medical Reasoning: flare\n• Rest\n\nAsthma.\n• Inhaler", "gout | asthma"),
        ("Impression: Gout. Asthma. He will rest.", "gout | asthma"),
        ("Impression: 1. Gout 2. Asthma 3. Anemia", "gout | asthma | anemia"),
        ("1. Kidney disease stage 2. Stable.\n2. Gout", "kidney disease stage 2 | gout"),
        ("Problem 1: Gout\nRest\nProblem #2: Asthma", "gout | asthma"),
        ("Assessment: He is 60 and has gout.\n1. Gout\n2. Asthma", "gout | asthma"),
        ("Assessment:\nMan of 60\n# Gout\n# Asthma", "man of 60 | gout | asthma"),
        ("1.5 cm cyst", "1 5 cm cyst"),
    ],
)
def test_which_statements_name_a_problem(text, titles):
    assert " | ".join(words for statement, words in statements(text) if statement.is_title) == titles


def test_what_is_said_of_a_problem_has_its_number():
    text = "Assessment:\n1. Gout\n- rest\nPlan: ice\n2. Asthma. Stable."
    assert [statement.item for statement, _ in statements(text) if statement.section.name == "ASSESSMENT"] == [
        1,
        1,
        2,
        2,
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Gout\nAsthma", "gout | asthma"),
        ("gout\nasthma", "gout | asthma"),
        ("Gout\rAsthma", "gout | asthma"),
        ("Acute kidney\nfailure", "acute kidney failure"),
        ("Peripheral vascular\nocclusion", "peripheral vascular occlusion"),
        ("Fracture of the\nLeft Hip", "fracture of the left hip"),
        ("1. Iron deficiency\n   anemia\n2. Gout", "iron deficiency anemia | gout"),
        ("Hepatitis A\nGout", "hepatitis a | gout"),
        ("Hypo-\nthyroidism", "hypothyroidism"),
        ("Left-\nsided weakness", "left sided weakness"),
        ("Kidney disease stage\n3. Stable.", "kidney disease stage 3 | stable"),
        ("Gout vs. Sepsis", "gout versus sepsis"),
        ("Seen by Dr. Gray. Gout", "seen by dr gray | gout"),
        ("Hepatitis C. Gout", "hepatitis c | gout"),
        ("St. Louis encephalitis", "st louis encephalitis"),
        ("Taken b.i.d. for gout", "taken b i d for gout"),
        ("Dose 2.5 mg; gout", "dose 2 5 mg | gout"),
        ("\ufeffAs\u200bthma\u00a0and \ufb01brosis\u2028Gout", "asthma and fibrosis | gout"),
    ],
)
def test_where_statements_end(text, expected):
    assert " | ".join(words for _, words in statements(text)) == expected


def test_an_item_in_capitals_goes_on_under_its_indent():
    reading = Reader("english").read("1. ALCOHOL INDUCED ACUTE\n   PANCREATITIS\n2. GOUT")
    assert [reading.folded[item.first : item.end][-1] for item in reading.statements] == ["pancreatitis", "gout"]
