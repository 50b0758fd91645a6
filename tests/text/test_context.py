import pytest
from hypothesis import given, strategies

from hicu.text.abbreviations import definitions, expanded
from hicu.text.context import read_words
from hicu.text.spelling import skeleton, uninflector


def marked(text, name, language="english"):
    words = read_words(text, language)
    return " ".join(form for form, mark in zip(words.forms, getattr(words, name), strict=True) if mark)


@pytest.mark.parametrize(
    ("text", "denied"),
    [
        ("Has fever.", ""),
        ("Denies fever, cough or rash. Has asthma.", "fever cough rash"),
        ("Denies a1, a2, a3, a4, a5, a6, a7, a8, a9, b1, b2, b3 or b4", "a1 a2 a3 a4 a5 a6 a7 a8 a9 b1 b2 b3 b4"),
        ("No fever but has cough", "fever"),
        ("No fever or\ncough\nAsthma", "fever cough"),
        ("Has asthma, and sepsis was ruled out", "sepsis"),
        ("Sepsis cannot be ruled out", ""),
        ("Gram negative sepsis, not only asthma", ""),
        ("no fever. cough", "fever"),
        ("Pneumonia with negative blood cultures.", "blood cultures"),
        ("Diabetes without complications, hypertension, gout.", "complications"),
        ("Cough without fever, chills or rash.", "fever chills rash"),
        ("Denies fever, has asthma.", "fever"),
        ("No allergies, history of asthma", "allergies"),
        ("No fever\nasthma\ngout", "fever"),
        ("She was seen in the clinic this morning and denies any\r\nfever today", "any fever today"),
        ("Denies:\nFever", "Fever"),
        ("She doesn't have asthma.", "asthma"),
        ("Never diagnosed with asthma.", "asthma"),
        ("Pneumonia, gout and asthma were ruled out.", "Pneumonia gout asthma"),
        ("Fever: no, asthma: yes", "Fever"),
    ],
)
def test_what_a_denial_reaches(text, denied):
    assert marked(text, "denied") == denied


def test_spanish_has_its_own_cues_and_any_other_language_has_none():
    assert marked("Niega fiebre, tos ni disnea, pero sí cefalea", "denied", "spanish") == "fiebre tos ni disnea"
    assert marked("Madre con asma. Fiebre.", "family", "spanish") == "asma"
    assert marked("No fever", "denied", "finnish") == ""


def test_what_is_said_of_a_relative():
    assert marked("Family history of asthma and gout. Has angina.", "family") == "asthma gout"
    assert marked("Her mother reports fever", "family") == ""
    assert marked("Her mother has gout and she has asthma.", "family") == "gout"
    assert marked("Cough with fever. Mother with gout", "family") == "gout"
    assert marked("A man with family history of gout", "family") == "gout"
    assert marked("Lives with her daughter, asthma.", "family") == ""
    assert marked("FAMILY HISTORY:\nDiabetes, gout.", "family") == "Diabetes gout"


def test_an_abbreviation_is_written_out_where_it_stands():
    text = "Congestive heart failure (CHF) and UTI (urinary tract infection). Worse CHF (Table 2), UTIs."
    assert definitions(text) == {"CHF": "Congestive heart failure", "UTI": "urinary tract infection"}
    words = read_words(text, "english")
    assert [text[a:b] for form, a, b in zip(*words[:3], strict=True) if form == "heart"] == ["heart", "CHF", "CHF"]
    assert expanded("acute UTIs", definitions(text)) == "acute urinary tract infection"


@given(
    strategies.lists(
        strategies.sampled_from(["no", "mother", "ruled out", "but", "a b (AB)", "AB", ",", ".", "\n", "é", "("])
    )
)
def test_any_text_gives_words_in_order_inside_it(pieces):
    text = " ".join(pieces)
    words = read_words(text, "english")
    assert all(0 <= start < end <= len(text) for start, end in zip(words.starts, words.ends, strict=True))
    assert list(words.sentence) == sorted(words.sentence)


def test_inflection_and_spelling_conventions_fall_together_and_derivation_does_not():
    plain = uninflector("english")
    for pair in [("stenosis", "stenoses"), ("abscess", "abscesses"), ("thrombus", "thrombi"), ("allergy", "allergies")]:
        assert len(set(map(plain, pair))) == 1
    assert plain("hepatic") != plain("hepatitis")
    for pair in [("haemorrhage", "hemorrhage"), ("hipertensión", "hypertension"), ("neumonía", "pneumonia")]:
        assert len(set(map(skeleton, pair))) == 1
