"""Assessments as visit notes word them. The expected codes were read from the index and the tabular list."""

import pytest

import hicu


@pytest.fixture(scope="module")
def coder():
    return hicu.train(None, hicu.load_hierarchy("icd10cm"))


def visit(assessment, complaint="Follow-up.", results=""):
    return f"CHIEF COMPLAINT\n{complaint}\n\nRESULTS\n{results or 'None.'}\n\nASSESSMENT\n{assessment}"


@pytest.mark.parametrize(
    ("rule", "text", "expected"),
    [
        ("with is not due to", "HTN with CKD 3a", "I12.9 N18.31"),
        ("with is not due to", "COPD with HTN", "J44.9 I10"),
        ("a site after 'without' counts", "Puncture wound of left foot", "S91.332A"),
        ("a site after 'without' counts", "Puncture wound of scalp", "S01.03XA"),
        ("a kitchen knife is no place", "Cut with a kitchen knife, left thumb laceration", "S61.012A W26.0XXA"),
        ("due to still is", "Insomnia due to depression", "F51.05"),
        ("a denied link is not presumed", "Hypertension, not related to her CKD", "I10 N18.9"),
        ("one failure is not another", "CHF with anemia", "I50.9 D64.9"),
        ("a long list keeps each item", "CKD 3, hypertension, gout, anemia", "I12.9 N18.30 M10.9 D63.1"),
        ("each site of a metastasis", "Metastases to liver, lung and bone", "C78.7 C78.00 C79.51"),
        ("each site of a metastasis", "Liver, brain and bone metastases", "C78.7 C79.31 C79.51"),
        ("a combination leaves the ulcer its code", "Diabetic foot ulcer, left", "E11.621 L97.529"),
        ("see condition leads nowhere", "Pelvic X-ray was done.", ""),
        ("small talk", "She is in good general condition.", ""),
        ("one word is no guess", "Colonoscopy", ""),
        ("a procedure is no slip", "Gastroscopy", ""),
        ("vaping is no lung injury", "Ex-smoker now vaping", "F17.290"),
        ("an old stroke is no new one", "Hemiparesis from old stroke", "I69.359"),
        ("a section's Excludes1 keeps its disease", "Hypopituitarism and gynecomastia", "E23.0"),
        ("what was repaired is over", visit("History of aortic aneurysm repair."), "Z86.79"),
        ("the visit is no part of a title", visit("ED follow-up and heart failure.\n\nGout."), "I50.9 M10.9"),
        ("the discussion lends a site", visit("1. Arthritis.\n- Her left hip hurts.\n2. Gout."), "M16.12 M10.9"),
        ("the complaint lends a site", visit("1. Osteoarthritis.", "Right knee pain."), "M17.11"),
        ("but not to a later problem", visit("1. Gout.\n2. Osteoarthritis.", "Right knee pain."), "M10.9 M19.90"),
        ("a fuller name refines", visit("1. Back pain.\n- His lower back pain is worse at night."), "M54.50"),
        ("a sentence above bullets", visit("Her first problem is asthma.\n- Inhaler.\n\nGout."), "J45.909 M10.9"),
        ("a symptom under a problem", visit("1. Gout.\n- He is better. Mild nausea."), "M10.9"),
        ("a fall is no earlier care", "Left wrist contusion, status post fall", "S60.212A W19.XXXA"),
        ("a lobe is not lobar", "Right lower lobe pneumonia", "J18.9"),
        ("a type given elsewhere", visit("1. Diabetes.\n- His type 1 diabetes is controlled."), "E10.9"),
        ("a diagnosis under its symptom", visit("1. Cough.\n- I told her that this is acute bronchitis."), "J20.9"),
        ("but not a likeness", visit("1. Headache.\n- This is new, with symptoms similar to a migraine."), "R51.9"),
        ("an injury of no site", visit("1. Sprain.", "Left ankle pain."), "S93.402A"),
        ("an order is no problem", visit("Gastritis.\n\nPLAN\n- Omeprazole.\n- Mammogram."), "K29.70"),
        ("a plan may list problems", visit("Gout.\n\nPLAN\n# Gout\nRest.\n# Asthma\nInhaler."), "M10.9 J45.909"),
        ("a radiologist's impression", visit("Gout.", results="X-ray.\nImpression: Osteopenia."), "M10.9"),
        ("possible causes", visit("Nausea.\n\nPossible causes of her nausea include gastritis and anxiety."), "R11.0"),
        ("an introduction", visit("She is a woman with a history of gout who presents today with a cough."), "R05.9"),
        (
            "a test confirms what was hedged",
            visit("Cough, consistent with pneumonia.\n\nPLAN\nI explained that his x-ray revealed pneumonia."),
            "J18.9",
        ),
    ],
)
def test_an_assessment_gives_its_codes(coder, rule, text, expected):
    (prediction,) = coder.suggest([text])
    assert set(prediction.codes) == set(expected.split()), rule
