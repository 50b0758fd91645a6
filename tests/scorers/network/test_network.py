import math
import re

import pytest
import torch
from helpers import QUICK, TREE, notes

import hicu
from hicu.coder.coder import model_of
from hicu.scorers.network import hardware
from hicu.scorers.network.decoder import Outputs
from hicu.scorers.network.loop import Loop
from hicu.scorers.network.model import HicuNetwork
from hicu.settings.presets import PRESETS
from hicu.settings.schema import parse_settings


def train(number=120, progress=None, **settings):
    dev = notes(30, seed=1)
    return hicu.train(notes(number), TREE, dev=dev, model="hicu", settings=QUICK | settings, progress=progress)


@pytest.mark.parametrize(
    "settings",
    [
        {"titles": False, "curriculum": False, "correction": "none", "loss": "bce", "epochs": 6},
        {"titles": False, "correction": "concat", "word_vectors": "random", "epochs": 6},
        {"encoder": "multirescnn", "levels": 1, "dimensions": 16, "hidden": 8, "epochs": 4, "learning_rate": 0.01},
        {"encoder": "caml", "decoder": "dr-caml", "levels": 1, "titles": False},
        {"shortlist": 4, "levels": 2},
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
    coder = train(20, epochs=50, patience=1, levels=1, batch_size=20, learning_rate=0.3, progress=lines.append)
    assert sum("Level" in line for line in lines) == model_of(coder).card.facts["best epoch"] + 1 < 50


def poison(monkeypatch, after):
    forward, steps = HicuNetwork.forward, iter(range(10**6))
    monkeypatch.setattr(
        HicuNetwork,
        "forward",
        lambda self, *x: Outputs(
            forward(self, *x).logits * (math.nan if self.training and next(steps) >= after else 1)
        ),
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
    assert {"asthma", "zebra"}.intersection(model_of(coder).scorer.tokeniser.words) == {"asthma"}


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


def test_max_words_cuts_training_notes_with_a_warning_and_never_a_note_to_code(caplog):
    coder = train(levels=1, epochs=1, max_words=12)
    assert re.search(r"leaves out the last [\d,]+ words of \d+ notes", caplog.text)
    assert coder.suggest(["Seen today stable. " * 30 + "Has pneumonia."])[0].suggestions[0].code == "L2"


def test_each_level_takes_its_own_epochs():
    lines = []
    train(10, level_epochs="9,2,3", epochs=1, batch_size=10, progress=lines.append)
    assert [line[6] for line in lines if "dev map" in line] == list("112223")


@pytest.mark.parametrize(
    ("settings", "shares"),
    [
        ({"warm_up": 4}, [0.25, 0.5, 0.75, 1, 1, 1, 1, 1, 1, 1]),
        ({"warm_up": 2, "schedule": "linear"}, [0.5, 1, *(n / 8 for n in range(8, 0, -1))]),
    ],
)
def test_tensorboard_gets_the_loss_the_dev_score_and_the_scheduled_rate(tmp_path, settings, shares):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    train(10, levels=1, epochs=2, batch_size=10, learning_rate=0.01, tensorboard=tmp_path, **settings)
    events = EventAccumulator(str(tmp_path)).Reload()
    assert [event.value / 0.01 for event in events.Scalars("train/learning_rate")] == pytest.approx(shares)
    assert [event.step for event in events.Scalars("dev/map")] == [5, 10]
    assert len(events.Scalars("train/loss")) == 10


def test_a_plateau_lowers_the_rate(monkeypatch):
    rates, step = [], Loop.step
    monkeypatch.setattr(Loop, "_dev_score", lambda self, dev: (0.5, 1.0))
    monkeypatch.setattr(Loop, "step", lambda s, n, o, *a: rates.append(o.param_groups[0]["lr"]) or step(s, n, o, *a))
    train(10, levels=1, epochs=6, patience=9, batch_size=10, learning_rate=1, warm_up=0, schedule="plateau")
    assert rates[::5] == pytest.approx([1, 1, 1, 0.9, 0.9, 0.81])


def test_presets_have_the_settings_of_table_3_beneath_the_users_own():
    def row(name):
        own = parse_settings({"preset": name})
        return (
            own.max_words,
            own.tune_words,
            own.batch_size,
            own.learning_rate,
            [*own.level_epochs, own.epochs],
            own.stop_on,
            own.patience,
        )

    assert row("laat-hicua") == (4000, False, 8, 5e-4, [2, 3, 3, 3, 50], "p_at_8", 6)
    assert row("laat-hicua-asl-top50") == (4000, False, 8, 5e-4, [1, 1, 1, 1, 50], "micro_f1", 6)
    assert row("multirescnn-hicuc-asl") == (4096, True, 8, 5e-5, [2, 3, 5, 10, 50], "p_at_8", 10)
    assert row("rac-hicuc-top50") == (4096, True, 16, 8e-5, [2, 2, 3, 5, 50], "p_at_8", 10)
    assert [parse_settings({"preset": f"rac-hicua-asl{top}"}).asl_margin for top in ("", "-top50")] == [0.05, 0.03]
    assert {parse_settings({"preset": name}).shortlist for name in PRESETS} == {0}
    assert parse_settings({"preset": "caml", "epochs": "3"}).epochs == 3
    with pytest.raises(hicu.HicuError, match=r"no preset.*multirescnn"):
        parse_settings({"preset": "MultiRes"})


def test_a_preset_trains_the_network_and_answers_at_its_threshold():
    parts = model_of(hicu.train(notes(20), TREE, settings={"preset": "caml-top50", "epochs": 1, "dimensions": 8}))
    assert (parts.card.model, parts.rule.threshold) == ("hicu", 0.5)


def test_weights_that_blow_up_in_an_epochs_last_step_are_an_error(monkeypatch):
    monkeypatch.setattr(Loop, "_dev_score", lambda self, dev: (0.5, math.nan))
    with pytest.raises(hicu.HicuError, match="stopped being finite"):
        train(10, levels=1, batch_size=10)
