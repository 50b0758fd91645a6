import pytest

from hicu.text.abbreviations import definitions, expanded
from hicu.text.lists import built_in_lists
from hicu.text.reader import Reader

read = Reader("english").read


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("HTN", "hypertension"),
        ("hx of htn", "history of hypertension"),
        ("recurrent UTIs", "recurrent urinary tract infection"),
        ("AKI 2/2 dehydration", "acute kidney injury due to dehydration"),
        ("2/2 blood cultures", "2 2 blood cultures"),
        ("seen 2/2/2024", "seen 2 2 2024"),
        ("CKD 2/2 DM", "chronic kidney disease due to diabetes mellitus"),
        ("CKD3a", "chronic kidney disease stage 3a"),
        ("CKD-IV", "chronic kidney disease stage 4"),
        ("DM 2 years", "diabetes mellitus 2 years"),
        ("DM type II", "diabetes mellitus type 2"),
        ("type two diabetes", "type 2 diabetes"),
        ("stage Ⅳ", "stage 4"),
        ("type II MI", "type 2 myocardial infarction"),
        ("walks 2 mi", "2 mi"),
        ("\u03b2-thalassemia", "beta thalassemia"),
        ("IV fluids", "iv fluids"),
        ("I think", "i think"),
        ("a-fib w/ RVR", "atrial fibrillation with rapid ventricular response"),
        ("C. diff colitis", "clostridium difficile colitis"),
        ("L hip fx s/p ORIF", "left hip fracture status post open reduction"),
        ("(R) knee", "right knee"),
        ("stage 2 L heel ulcer", "left heel"),
        ("on 2 L oxygen", "2 l oxygen"),
        ("5 mmol/L", "mmol l"),
        ("b/l LE edema", "bilateral lower extremity edema"),
        ("MS on ocrelizumab", "multiple sclerosis"),
        ("MS with valve area 1.1", "mitral stenosis"),
        ("altered MS", "mental status"),
        ("Ms. Gray", "ms gray"),
        ("MS. GRAY HAS GOUT", "ms gray"),
        ("She has MS.", "multiple sclerosis"),
        ("QRS 90 ms", "90 ms"),
        ("98% RA", "room air"),
        ("RA on methotrexate", "rheumatoid arthritis"),
        ("CP on exertion", "chest pain"),
        ("spastic CP", "cerebral palsy"),
        ("ESRD on PD", "peritoneal dialysis"),
        ("PD on levodopa", "parkinson disease"),
        ("no CVA tenderness", "costovertebral angle tenderness"),
        ("heroin OD", "heroin overdose"),
        ("glaucoma OD", "right eye"),
        ("breast CA", "breast cancer"),
        ("Ca 9.1", "ca 9 1"),
        ("severe AS", "aortic stenosis"),
        ("B-cell ALL", "acute lymphoblastic leukemia"),
        ("PAD", "peripheral arterial disease"),
        ("HISTORY OF PAD AND GOUT", "peripheral arterial disease"),
        ("HIV/AIDS", "acquired immunodeficiency syndrome"),
        ("anaemia and oedema of the oesophagus", "anemia and edema of the esophagus"),
        ("5th metatarsal", "fifth metatarsal"),
        ("mass spectrometry (MS). MS was used", "mass spectrometry was used"),
    ],
)
def test_shorthand_is_written_out_in_the_sense_that_fits(text, phrase):
    assert f" {phrase} " in f" {' '.join(read(text).folded)} "


@pytest.mark.parametrize(
    "sentence",
    [
        "all of the results are as expected",
        "he wears hearing aids and a heel pad",
        "she was sad and hit her head on the bed",
        "add a cap to the dress for ten men",
        "gas pain is bad at her age",
        "we gave tips to us or them",
        "as severe as before",
        "the gist is a dip in the pots",
        "heart sounds are distant",
        "she met the doctor for a prep",
        "the fat pad is tender",
        "a slap on the cheek with an odd dish",
    ],
)
@pytest.mark.parametrize("case", [str.lower, str.upper, str.capitalize])
def test_an_ordinary_word_is_no_acronym_even_in_capitals(sentence, case):
    assert read(case(sentence)).folded == sentence.split()


def test_the_words_of_an_abbreviation_have_its_place_and_it_is_kept():
    text = "Congestive heart failure (CHF) and UTI (urinary tract infection). Worse CHF (Table 2), UTIs, h/o gout."
    assert definitions(text) == {"CHF": "Congestive heart failure", "UTI": "urinary tract infection"}
    assert expanded("acute UTIs", definitions(text)) == "acute urinary tract infection"
    reading = read(text)
    hearts = [reading.span(word, word + 1) for word, form in enumerate(reading.forms) if form == "heart"]
    assert [text[start:end] for start, end in hearts] == ["heart", "CHF", "CHF"]
    assert [short.written for short in reading.short_forms] == ["CHF", "UTI", "CHF", "UTIs", "h/o"]


def test_no_spelling_has_two_default_senses():
    defaults = [
        entry["abbreviation"]
        for entry in built_in_lists("english")["abbreviations"]
        if not entry["when"] or "else" in entry["when"].split()
    ]
    assert sorted(short for short in set(defaults) if defaults.count(short) > 1) == []
