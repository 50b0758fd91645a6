import pytest
from helpers import QUICK, TREE, confusable_phrases, notes

import hicu
from hicu.coder.coder import model_of
from hicu.hierarchy.surface import Entry
from hicu.scorers import MODELS

CORPUS, TEST = confusable_phrases(280), confusable_phrases(140, seed=1)
COLLAPSED = ["H1", "H1.1", "H1.2", "H2", "L", "S"]
TOP = hicu.Surface(map(Entry, "HLS"))


def codes(found):
    return [entry.code for entry in found.surface.entries]


@pytest.mark.parametrize(
    "goal",
    [
        {"depth_weight": 0.1},
        {"depth_weight": 0.1, "search": "greedy"},
        {"depth_weight": 0.1, "search": "greedy", "start": "leaves", "model": "nb"},
        {"depth_weight": 0.1, "search": "greedy", "start": TOP, "measure": "g"},
        {"depth_weight": 0.1, "model": "cnn", "settings": QUICK},
        {"min_score": 0.99},
        {"min_leaves": 3},
        {"min_score": 0.99, "min_leaves": 5},
    ],
)
def test_every_search_collapses_just_the_codes_that_cannot_be_told_apart(goal):
    found = hicu.find_surface(CORPUS, TREE, **goal)
    assert codes(found) == COLLAPSED
    assert [branch["code"] for branch in found.report["collapsed"]] == ["L"]
    assert found.report["goal_met"]
    assert (
        found.report["refit_score"] == found.report["lifted_score"] == 1 > found.report["frontier"][-1]["lifted_score"]
    )


def test_a_goal_that_cannot_be_met_says_so_and_gives_the_nearest(caplog):
    found = hicu.find_surface(CORPUS, TREE, min_score=0.99, min_leaves=6)
    assert (found.report["goal_met"], found.report["leaves"]) == (False, 7)
    assert "cannot be met" in caplog.text
    assert "can be had with 5 leaves" in caplog.text
    assert "the corpus has 7 labels" in hicu.find_surface(CORPUS, TREE, min_leaves=50).report["shortfall"]


def test_answers_outside_the_corpuss_labels_count_as_wrong():
    tree = hicu.Hierarchy.from_parents({"a": None, "b": None, "c": None}, {"a": "Asthma", "b": "Angina", "c": "Cough"})
    corpus = hicu.Corpus(hicu.Document(str(n), f"Cough. {tree[c].title}.", [c]) for n, c in enumerate("ab" * 10))
    report = hicu.find_surface(corpus, tree, model="terms", level=1, settings={"single_label": False}).report
    assert report["lifted_score"] == pytest.approx(2 / 3)


def test_a_callers_term_changes_the_objective():
    def keeps_l1(surface):
        return float(any(entry.code == "L1" for entry in surface.entries))

    assert "L1" in codes(hicu.find_surface(CORPUS, TREE, depth_weight=0.1, term=keeps_l1))


@pytest.mark.parametrize(
    "goal",
    [
        {"level": 1, "min_score": 0.5},
        {"min_score": 80},
        {"level": 0},
        {"depth_weight": float("nan")},
        {"search": "greedy", "level": 1},
    ],
)
def test_a_muddled_goal_is_refused(goal):
    with pytest.raises(hicu.HicuError):
        hicu.find_surface(CORPUS, TREE, **goal)


@pytest.mark.parametrize("model", MODELS)
def test_every_model_trains_on_a_surface_and_is_scored_on_it_and_on_the_original_codes(model, tmp_path):
    hicu.find_surface(notes(60), TREE, level=1, model="nb").save(tmp_path / "cut.tsv")
    hicu.train(notes(150), TREE, model=model, surface=tmp_path / "cut.tsv", settings=QUICK | {"epochs": 10}).save(
        tmp_path / "model"
    )
    coder = hicu.Coder.load(tmp_path / "model")
    best = coder.suggest(["Has asthma. Seen today, stable at home."])[0].suggestions[0]
    assert (best.code, best.collapsed) == ("L", True)
    results = hicu.evaluate(coder, notes(50, seed=2))
    assert results["micro_f1"] > 0.9 > 0.4 > results["original_codes"]["micro_f1"] > 0
    assert results["surface"]["leaves"] == 1


def test_the_curriculum_ends_on_the_surface():
    coder = hicu.train(
        CORPUS, TREE, model="hicu", surface=hicu.Surface(map(Entry, ["H1", "H2", "L", "S"])), settings=QUICK
    )
    assert model_of(coder).card.facts["codes at each level"] == [3, 4]


@pytest.mark.parametrize("method", ["classifier", "dictionary"])
def test_a_code_picked_beneath_a_collapsed_node_is_marked_and_scored_apart(method, tmp_path):
    hicu.train(CORPUS, TREE, model="svc", surface=TOP, settings={"beneath": method}).save(tmp_path / "model")
    coder = hicu.Coder.load(tmp_path / "model")
    (prediction,) = coder.suggest(["systolic failure"])
    assert (prediction.codes, prediction.suggestions[0].picked_by) == (("H1.1",), method)
    assert coder.suggest(["systolic failure"], min_confidence=0.5)[0].codes == ("H",)
    results = hicu.evaluate(coder, TEST)
    assert (
        results["micro_f1"]
        == 1
        > results["with_picked_codes"]["micro_f1"]
        > 0.75
        > results["original_codes"]["micro_f1"]
    )


def test_a_dictionary_that_knows_no_wording_leaves_the_collapsed_node():
    coder = hicu.train(CORPUS, TREE, model="svc", surface=TOP, settings={"beneath": "dictionary"})
    assert coder.suggest(["wheezy"])[0].codes == ("L",)
