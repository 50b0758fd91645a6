import math
import re

import pytest
import torch
from helpers import QUICK, TREE, notes

import hicu
from hicu.coder import parts_of
from hicu.scorers.network import hardware
from hicu.scorers.network.model import HicuNetwork


def train(number=120, progress=None, **settings):
    dev = notes(30, seed=1)
    return hicu.train(notes(number), TREE, dev=dev, model="hicu", settings=QUICK | settings, progress=progress)


@pytest.mark.parametrize(
    "settings",
    [
        {"titles": False, "curriculum": False, "correction": "none", "loss": "bce", "epochs": 6},
        {"titles": False, "correction": "concat", "word_vectors": "random", "epochs": 6},
        {"encoder": "multirescnn", "levels": 2, "dimensions": 16, "epochs": 4},
        {"precision": "bf16", "levels": 1},
    ],
)
def test_each_variant_learns_and_scores_the_same_after_loading(settings, tmp_path):
    coder, test = train(**settings), notes(40, seed=2)
    assert hicu.evaluate(coder, test)["map"] > 0.9
    coder.save(tmp_path / "model")
    assert hicu.Coder.load(tmp_path / "model").suggest(test.texts) == coder.suggest(test.texts)


def test_progress_shows_the_level_loss_dev_score_and_time_left():
    lines = []
    train(progress=lines.append)
    pattern = r"Level (\d)/3 \(\d codes\), epoch \d/\d: loss [\d.]+, dev map [\d.]+, .* left"
    assert [match[1] for line in lines if (match := re.fullmatch(pattern, line))] == ["1", "2", "3", "3"]


def test_training_stops_when_dev_stops_improving():
    lines = []
    coder = train(epochs=50, patience=1, levels=1, progress=lines.append)
    assert sum("Level" in line for line in lines) == parts_of(coder).card.facts["best epoch"] + 1 < 50


def poison(monkeypatch, after):
    forward, steps = HicuNetwork.forward, iter(range(10**6))
    monkeypatch.setattr(
        HicuNetwork,
        "forward",
        lambda self, x: forward(self, x) * (math.nan if self.training and next(steps) >= after else 1),
    )


def test_a_nan_stops_the_run_and_keeps_the_last_good_weights(monkeypatch, caplog):
    expected = train(levels=1, epochs=1).suggest(["Has asthma."])[0].suggestions
    poison(monkeypatch, after=100)
    assert train(levels=1, epochs=5).suggest(["Has asthma."])[0].suggestions == expected
    assert "weights of epoch 1 are kept" in caplog.text


def test_a_nan_before_any_good_weights_is_an_error(monkeypatch):
    poison(monkeypatch, after=3)
    with pytest.raises(hicu.HicuError, match="stopped being finite"):
        train()


def test_a_word_seen_only_in_dev_is_not_in_the_vocabulary():
    dev = hicu.Corpus([hicu.Document("d", "Has asthma. Zebra zebra.", ["L1"])])
    coder = hicu.train(notes(20), TREE, dev=dev, model="hicu", settings=QUICK | {"levels": 1, "epochs": 1})
    assert {"asthma", "zebra"}.intersection(parts_of(coder).scorer.vocabulary.words) == {"asthma"}


def test_a_cue_at_the_end_of_a_very_long_note_is_found(trained):
    text = "Seen today stable. " * 4000 + "Has pneumonia."
    best = trained("hicu").suggest([text])[0].suggestions[0]
    assert best.code == "L2"
    assert "pneumonia" in text[slice(*best.evidence[0])]


def test_training_leaves_the_callers_random_state_alone():
    torch.manual_seed(5)
    before = torch.get_rng_state()
    train(20, levels=1, epochs=1)
    assert torch.equal(torch.get_rng_state(), before)


def test_a_gpu_is_chosen_when_there_is_one_and_demanding_a_missing_one_is_an_error(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert [hardware.chosen_device(name).type for name in ("auto", "cpu")] == ["cuda", "cpu"]
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(hicu.HicuError, match="sees no GPU"):
        hardware.chosen_device("cuda")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
def test_a_gpu_and_the_cpu_give_the_same_scores(trained, tmp_path, monkeypatch):
    texts = notes(20, seed=2).texts
    trained("hicu").save(tmp_path / "model")
    on_gpu = parts_of(trained("hicu")).scorer.score(texts).toarray()
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert parts_of(hicu.Coder.load(tmp_path / "model")).scorer.score(texts).toarray() == pytest.approx(
        on_gpu, abs=1e-3
    )
