"""The expected codes were read from the printed index and tabular list."""

import random

import pytest

import hicu
from hicu.hierarchy.alphabetic_index import INDEX_NAMES, code_in_release, index_entries
from hicu.scorers.terms.lookup.entries import IndexTree
from hicu.scorers.terms.lookup.everyday import everyday_lines
from hicu.scorers.terms.lookup.titles import read_title
from hicu.scorers.terms.search import CodeSearch

VISIT = """CHIEF COMPLAINT
Left ankle pain.

HISTORY OF PRESENT ILLNESS
She has a history of asthma. She denies fever. Her mother has psoriasis.

REVIEW OF SYSTEMS
Reports headache.

ASSESSMENT
1. Ankle sprain.
She should rest, and call if she has numbness.
"""


def codes(coder, text):
    (prediction,) = coder.suggest([text])
    assert not prediction.error
    return set(prediction.codes)


@pytest.mark.parametrize(
    ("rule", "text", "expected"),
    [
        ("a main term's code is the default", "Diabetes", "E11.9"),
        ("the deepest path wins", "Sinusitis, acute, maxillary", "J01.00"),
        ("an exclusion is not presumed", "Migraine", "G43.909"),
        ("a stated exclusion counts", "Migraine without aura", "G43.009"),
        ("a reference is followed with the other words", "Left calf pain", "M79.662"),
        ("see also adds no qualifier", "Fracture of the right fifth metatarsal", "S92.351A"),
        ("a reference may name a main term of two words", "Open wound of abdomen", "S31.109A"),
        ("a manifestation comes with its cause", "Lewy body dementia", "G31.83 F02.80"),
        ("a site implies its organ", "Sigmoid diverticulitis", "K57.32"),
        ("an adjective stands for its noun", "Renal calculus", "N20.0"),
        ("words that only look alike stay apart", "Blood tests showed an acute kidney injury.", "N17.9"),
        ("a cancer is primary or secondary", "Colon cancer, metastatic to liver", "C18.9 C78.7"),
        ("a drug's effect takes its column", "Angioedema due to lisinopril", "T78.3XXA T46.4X5A"),
        ("a poisoning takes its intent", "Intentional acetaminophen overdose", "T39.1X2A"),
        ("an injury takes its cause", "Fell off a ladder. Scalp laceration.", "S01.01XA W11.XXXA"),
        ("two sites share a head", "Pain in the right hip and knee", "M25.551 M25.561"),
        ("each finding has its own side", "Abrasions of right knee and left elbow", "S80.211A S50.312A"),
        ("both sides with no bilateral code", "Bilateral medial epicondylitis", "M77.01 M77.02"),
        ("a list is no combination", "Seizure, stroke", "R56.9 I63.9"),
        ("a second condition keeps its stage", "Diabetes with chronic kidney disease stage 4", "E11.22 N18.4"),
        ("healing is a later encounter", "Right clavicle fracture, healing well", "S42.001D"),
        ("poor healing has its character", "Nonunion of left tibial shaft fracture", "S82.202K"),
        ("a stage is a seventh character", "Primary open angle glaucoma, left eye, mild stage", "H40.1121"),
        ("a pasted title gives its code", "Other ovarian cyst, left side", "N83.292"),
        ("a chronic disease is never past", "History of hypothyroidism", "E03.9"),
        ("an optional word outweighs a detour", "Tricuspid valve stenosis", "I07.0"),
        ("a Latin form is an alternative", "Anal pruritus", "L29.0"),
        ("an adjective in -ular has its noun", "Mandibular fracture", "S02.609A"),
        ("an opposite prefix is no slip", "Macroscopic hematuria", "R31.0"),
        ("a vein's clot is in no artery", "Venous thrombosis of the right lower limb", "I82.401"),
        ("an arthritis keeps its kind", "Gouty arthritis of right knee", "M10.9"),
        ("a heading's and is or", "Contusion of left wrist and hand", "S60.212A S60.222A"),
        ("a guess invents no injury", "Bile duct thickening", ""),
        ("no complication is presumed", "Central retinal vein occlusion, right eye", "H34.8112"),
        ("ordinary words name nothing", "Please call the clinic. Age: 71. The examination was good.", ""),
    ],
)
def test_a_statement_is_coded_by_the_book(icd10, rule, text, expected):
    assert codes(icd10, text) == set(expected.split()), rule


def test_the_assessment_is_the_answer_and_the_rest_lends_the_side(icd10):
    assert codes(icd10, VISIT) == {"S93.402A"}


def test_every_suggestion_has_a_reason_and_one_that_is_left_out_says_why(icd10):
    suggestions = {one.code: one.reasons for one in icd10.suggest([VISIT], top=50)[0].suggestions}
    assert all(suggestions.values())
    assert suggestions["S93.402A"] == ("Index: Sprain > ankle gives S93.40; completed as S93.402A.",)
    assert suggestions["R50.9"][-1] == 'Denied: the note says "denies".'
    assert suggestions["L40.9"][-1].startswith("Family history:")
    assert suggestions["R51.9"][-1].startswith("Not assessed:")


def test_any_mix_of_index_words_gives_only_billable_codes_with_evidence_in_the_text(icd10):
    chance = random.Random(0)
    titles = [entry.title for entry in index_entries(icd10.hierarchy.systems[0])]
    glue = [" ", " ", ", ", " and ", " with ", " due to ", ". ", " no ", " left ", " metastatic to ", " non "]
    texts = ["".join(chance.choice(titles) + chance.choice(glue) for _ in range(5)) for _ in range(150)]
    predictions = icd10.suggest(texts)
    assert sum(len(prediction.codes) for prediction in predictions) > len(texts)
    for text, prediction in zip(texts, predictions, strict=True):
        assert not prediction.error
        for suggestion in prediction.suggestions:
            assert suggestion.assignable or suggestion.code not in prediction.codes
            assert suggestion.evidence and all(text[start:end].strip() for start, end in suggestion.evidence)


@pytest.mark.parametrize(
    ("printed", "is_main_term", "alternatives"),
    [
        ("Ulcer, ulcerated (acute)", True, {("ulcer",), ("ulcerated",)}),
        ("Gout, chronic", True, {("gout", "chronic")}),
        ("Sudeck's pain, cyst, or wart", True, {("sudeck", "pain"), ("sudeck", "cyst"), ("sudeck", "wart")}),
        ("iliac or tibial vein", False, {("iliac", "vein"), ("tibial", "vein")}),
        ("specified type NEC", False, {()}),
    ],
)
def test_a_title_lists_the_words_that_it_needs(printed, is_main_term, alternatives):
    assert set(read_title(printed, is_main_term=is_main_term).alternatives) == alternatives


@pytest.mark.parametrize("name", ["wordings.txt", "causes.txt"])
def test_everyday_wordings_name_codes_and_entries_that_exist(icd10, name):
    system = icd10.hierarchy.systems[0]
    diseases = IndexTree([entry.to_line() for entry in index_entries(system)])
    for _, wording, code, _, see, see_also in (line.split("\t") for line in everyday_lines(name)):
        assert not code or code in system.nodes, wording
        for reference in filter(None, (see, see_also)):
            assert diseases.follow(reference), wording


def test_the_built_in_indexes_carry_onto_the_release(icd10):
    system = icd10.hierarchy.systems[0]
    for name in INDEX_NAMES:
        listed = [code for entry in index_entries(system, name) for code in entry.codes if code]
        assert sum(code_in_release(code, system) is not None for code in listed) > 0.999 * len(listed)


def test_an_index_that_is_given_takes_the_place_of_the_built_in_one(tmp_path):
    index = tmp_path / "index.xml"
    index.write_text(
        "<ICD10CM.index><letter><mainTerm><title>Flibber</title><code>R05.9</code>"
        '<term level="1"><title>knee</title><code>M25.56-</code></term></mainTerm></letter></ICD10CM.index>'
    )
    tabular = tmp_path / "order.txt"
    lines = [("R059", "Cough"), ("M25561", "Pain in right knee"), ("M25562", "Pain in left knee"), ("R42", "Giddy")]
    tabular.write_text("".join(f"{code:<8}{title}\n" for code, title in lines))
    hicu.train(None, hicu.load_hierarchy(tabular, index), settings={"guidelines": False}).save(tmp_path / "model")
    coder = hicu.Coder.load(tmp_path / "model")
    assert codes(coder, "Flibber of the left knee") == {"M25.562"}
    assert codes(coder, "Vertigo") == set()


@pytest.fixture(scope="module")
def finder(icd10):
    return CodeSearch(icd10.hierarchy)


@pytest.mark.parametrize(
    ("query", "first"),
    [("pneumonia", "J18.9"), ("CHF", "I50.9"), ("heart attack", "I21.9"), ("anaemia", "D64.9"), ("e1", "E10")],
)
def test_a_search_puts_the_code_that_a_coder_means_first(finder, query, first):
    assert finder.search(query, 3)[0] == first


def test_a_search_of_any_tree_knows_abbreviations():
    tree = hicu.Hierarchy.from_parents({"a": None, "b": None}, {"a": "Urinary tract infection", "b": "Gout"})
    assert CodeSearch(tree).search("UTI") == ["a"]
