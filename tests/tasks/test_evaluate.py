import random
from dataclasses import replace

import pytest
from helpers import PARENTS, TREE, notes

import hicu
from hicu import Corpus


def test_patients_shared_with_training_get_a_warning(trained, caplog):
    fresh = notes(20, seed=5)
    coder = trained("nb")
    hicu.evaluate(coder, fresh)
    assert "shared with the training notes" not in caplog.text
    hicu.evaluate(coder, Corpus([replace(fresh[0], patient="p0-3"), *fresh.subset(range(1, 20))]))
    assert "1 patient shared with the training notes" in caplog.text


def test_a_model_that_answers_with_nearly_every_code_gets_a_warning(trained, caplog):
    hicu.evaluate(trained("svc"), notes(20, seed=5))
    assert "nearly every code" not in caplog.text
    chance = random.Random(0)
    shuffled = Corpus(replace(document, codes=chance.sample(list(PARENTS), 3)) for document in notes(200))
    hicu.train(shuffled, TREE, model="nb")
    assert "nearly every code" in caplog.text


@pytest.mark.parametrize("is_trained", [True, False])
def test_ancestors_score_no_less_than_the_codes_beneath_them(trained, is_trained):
    coder = trained("svc") if is_trained else hicu.train(None, TREE)
    (prediction,) = coder.suggest(["Has systolic failure."], ancestors=True)
    best = prediction.suggestions[0].to_dict()
    assert best["path"] == ["H", "H1"]
    assert 1 >= best["path_scores"][0] >= best["path_scores"][1] >= best["score"]
    assert "path_scores" not in coder.suggest(["Has angina."])[0].suggestions[0].to_dict()
