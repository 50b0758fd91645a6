"""The stack on a few chapters of ICD-10-CM, where it has the alphabetic index."""

import random

import pytest

import hicu
from hicu.coder.coder import model_of
from hicu.hierarchy.system import CodeSystem
from hicu.scorers.stack.index_terms import IndexTerms
from hicu.scorers.stack.word_parts import built_in_table, word_parts

PROBLEMS = {"HTN": "I10", "Asthma": "J45.909", "Pneumonia": "J18.9", "CHF": "I50.9", "Atrial fibrillation": "I48.91"}


@pytest.fixture(scope="module")
def chapters():
    (system,) = hicu.load_hierarchy("icd10cm").systems
    nodes = [node for code, node in system.nodes.items() if code.startswith(("I", "J"))]
    return hicu.Hierarchy([CodeSystem(system.name, system.release, nodes, system.annexes)])


def visits(number, recode=lambda code: code):
    chance = random.Random(0)
    for row in range(number):
        first, second, denied = chance.sample(list(PROBLEMS), 3)
        text = f"HPI: Seen in clinic today, and walks well. Denies {denied}.\nAssessment:\n1. {first}\n2. {second}"
        yield hicu.Document(str(row), text, [recode(PROBLEMS[first]), recode(PROBLEMS[second])], patient=str(row))


def test_with_few_notes_it_answers_as_with_no_training_and_says_so(chapters, tmp_path):
    said = []
    hicu.train(hicu.Corpus(visits(12)), chapters, progress=said.append).save(tmp_path)
    coder = hicu.Coder.load(tmp_path)
    text = "HPI: Denies asthma.\nAssessment:\n1. COPD\n2. Strep throat"

    (prediction,) = coder.suggest([text])

    assert set(prediction.codes) == {"J44.9", "J02.0"}  # neither has an example
    assert prediction.suggestions[0].reasons[0].startswith("Index: ")
    assert {"J44.9", "J02.0"} <= {finding.code for finding in model_of(coder).scorer.read([text]).findings(0)}
    assert any("the ranker's weight is 5%" in line for line in said)


def test_it_learns_that_a_team_codes_less_deeply_than_the_index(chapters):
    coder = hicu.train(hicu.Corpus(visits(60, lambda code: code[:3])), chapters)
    text = "HPI: Walks well.\nAssessment:\n1. CHF\n2. Asthma"

    (prediction,) = coder.suggest([text])

    evidence = {s.code: text[slice(*s.evidence[0])] for s in prediction.suggestions if s.code in prediction.codes}
    assert evidence == {"I50": "CHF", "J45": "Asthma"}


def test_a_spanish_note_gets_a_code_that_only_the_english_index_names(chapters, tmp_path):
    spanish = {"Hipertensión": "I10", "Asma": "J45.909", "Neumonía": "J18.9"}
    documents = [
        hicu.Document(str(row), f"Acude hoy a la consulta con su familia y camina bien sin ayuda. {name}.", [code])
        for row, (name, code) in enumerate([*spanish.items()] * 6)
    ]
    settings = {"language": "spanish", "single_label": False}
    hicu.train(hicu.Corpus(documents), chapters, settings=settings).save(tmp_path)
    text = "Presenta una amiantosis."

    (prediction,) = hicu.Coder.load(tmp_path).suggest([text], top=200)

    (suggestion,) = [s for s in prediction.suggestions if s.code == "J61"]  # Pneumoconiosis due to asbestos
    assert text[slice(*suggestion.evidence[0])] == "amiantosis"
    assert "alphabetic index" in suggestion.reasons[0]


def test_a_reference_of_the_index_leads_only_to_the_entry_that_it_names():
    hierarchy, parts = hicu.load_hierarchy("icd10cm"), word_parts(built_in_table("english"))
    terms = {(term.code, term.concepts) for term in IndexTerms(hierarchy, hierarchy.systems[0], parts)}

    def codes_of(word):
        wanted = frozenset(parts.concepts(word))
        return {code for code, concepts in terms if concepts == wanted}

    assert "J98.11" in codes_of("anectasis")  # "see Atelectasis"
    assert not codes_of("hip")  # "see condition"
