import lightgbm
import numpy as np
import pytest
from helpers import FILLER, PARENTS, TITLES, TREE, notes

import hicu
from hicu.scorers import long_notes
from hicu.scorers.stack import scorer
from hicu.scorers.stack.forest import MOST_LEAVES, Forest, parse_trees
from hicu.scorers.stack.word_parts import WordParts, built_in_table
from hicu.utils.sparse import order_within, ranks_within


@pytest.mark.parametrize("least_in_leaf", [2, 5000])
def test_the_forest_gives_what_lightgbm_gives(least_in_leaf):
    random = np.random.default_rng(0)
    features = (random.normal(size=(3000, 6)).round(1) * (random.random((3000, 6)) < 0.7)).astype(np.float32)
    right = features[:, 0] * features[:, 1] + random.normal(size=3000) > 0
    options = {"objective": "binary", "num_leaves": MOST_LEAVES, "min_data_in_leaf": least_in_leaf, "verbosity": -1}
    booster = lightgbm.train(options, lightgbm.Dataset(features, right), 40)
    trees = parse_trees(booster.model_to_string())
    features[: len(trees[0].features), 0] = trees[0].thresholds  # the floats nearest to a threshold

    assert Forest(trees).margins(features.T) == pytest.approx(booster.predict(features, raw_score=True), abs=1e-9)


@pytest.mark.parametrize("largest_group", [5, 2**40])
def test_the_order_within_groups_is_that_of_a_stable_sort(largest_group):
    random = np.random.default_rng(0)
    groups = random.choice(random.integers(largest_group, size=5), 500)
    scores = random.choice([-np.inf, -2.5, -1e-20, -0.0, 0.0, 1e-30, 0.5, 3, np.inf], 500)
    assert order_within(groups, scores).tolist() == np.lexsort((-scores, groups)).tolist()
    assert ranks_within(np.array([7, 0, 7, 7]), np.array([1, 5, 2, 1])).tolist() == [1, 0, 0, 2]


@pytest.mark.parametrize(
    ("word", "plainly"),
    [
        ("arthralgia", "painful joints"),
        ("Hypoglycaemia", "low blood sugar"),
        ("nephrotoxicity", "renal toxicity"),
        ("hepatomegalia", "enlarged liver"),
        ("UTIs", "urinary tract infection"),
        ("epididymitis", "epididym inflammation"),
    ],
)
def test_a_medical_word_has_the_concepts_of_its_plain_wording(word, plainly):
    parts = WordParts(built_in_table("english"))
    assert set(parts.concepts(word)) == {concept for plain in plainly.split() for concept in parts.concepts(plain)}


@pytest.mark.parametrize(
    ("spanish", "english"),
    [
        ("alucinaciones", "hallucination"),
        ("esclerodermia", "scleroderma"),
        ("linfedema", "lymphedema"),
        ("fibrilación", "fibrillation"),
        ("profundas", "deep"),
        ("EPOC", "chronic obstructive pulmonary disease"),
    ],
)
def test_a_spanish_word_has_the_concepts_of_the_english(spanish, english):
    parts = WordParts(built_in_table("spanish"))
    assert set(parts.concepts(spanish)) == {concept for word in english.split() for concept in parts.concepts(word)}
    assert parts.concepts(spanish) != parts.concepts("fracture")


def test_a_very_long_note_is_read_to_its_end_in_parts(monkeypatch):
    coder = hicu.train(notes(60), TREE, settings={"network": False})
    text = "Has asthma. " + f"{' '.join(FILLER[:5])}. " * 40 + "Has sepsis."
    for module in (long_notes, scorer):
        monkeypatch.setattr(module, "LONGEST_PART", 150)
    lengths = []
    read = scorer.Ensemble.read
    monkeypatch.setattr(
        scorer.Ensemble, "read", lambda self, texts: lengths.extend(map(len, texts)) or read(self, texts)
    )

    short, long = coder.suggest(["Has angina.", text])

    assert max(lengths) <= 150
    assert short.codes == ("H2",)
    evidence = {s.code: text[slice(*s.evidence[0])] for s in long.suggestions if s.code in long.codes}
    assert evidence == {"L1": "asthma", "S": "sepsis"}


def test_a_term_in_other_words_is_proposed_for_a_note_with_its_evidence():
    tree = hicu.Hierarchy.from_parents(PARENTS | {"K": None}, TITLES | {"K": "Nephralgia"})
    text = f"Has asthma. {' '.join(FILLER)}. Has kidney pain."
    (prediction,) = hicu.train(notes(30), tree).suggest([text], top=20)
    (found,) = (suggestion for suggestion in prediction.suggestions if suggestion.code == "K")
    assert text[slice(*found.evidence[0])] == "kidney pain"


@pytest.mark.parametrize("unasserted", ["Denies kidney pain.", "Her mother has kidney pain."])
def test_a_term_in_other_words_is_shown_where_it_is_asserted_or_else_with_its_context(unasserted):
    tree = hicu.Hierarchy.from_parents(PARENTS | {"K": None}, TITLES | {"K": "Nephralgia"})
    both = f"{unasserted} Today she has kidney pain."
    predictions = hicu.train(notes(30), tree).suggest([both, unasserted], top=20)
    asserted, other = (next(s for s in prediction.suggestions if s.code == "K") for prediction in predictions)
    assert (asserted.evidence[0].start, len(asserted.reasons)) == (both.rindex("kidney"), 1)
    assert other.reasons[1].startswith("The text denies" if "Denies" in unasserted else "The text says it of a rel")
