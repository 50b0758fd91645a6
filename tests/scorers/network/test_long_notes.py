"""A note longer than a window is read in windows."""

import pytest
from helpers import TREE, notes

import hicu
from hicu.coder.coder import model_of
from hicu.scorers.network import inference, reader

TINY = {"epochs": 1, "dimensions": 8, "hidden": 6, "batch_size": 12, "precision": "fp32", "word_vectors": "random"}
TEXTS = ["Has asthma.", " ".join(notes(70, seed=3).texts), "Seen today. Has angina."]


def use_short_windows(monkeypatch):
    for module in (reader, inference):
        monkeypatch.setattr(module, "WINDOW", 100)


@pytest.mark.parametrize(
    "settings",
    [
        {"encoder": "cnn", "shortlist": 4},
        {"encoder": "multirescnn", "attention": "cross"},
        {"encoder": "bilstm", "decoder": "jointlaat"},
        {"encoder": "caml", "decoder": "hypercore"},
    ],
    ids=lambda settings: settings["encoder"],
)
def test_windows_give_the_scores_and_evidence_of_the_whole_note(settings, monkeypatch):
    coder = hicu.train(notes(12), TREE, dev=notes(6, seed=1), model="hicu", settings=TINY | settings | {"levels": 1})
    scorer = model_of(coder).scorer
    whole = scorer.read(TEXTS)
    use_short_windows(monkeypatch)
    windowed = scorer.read(TEXTS)
    assert windowed.scores.toarray() == pytest.approx(whole.scores.toarray(), abs=1e-4)
    assert windowed.evidence(2, [0, 1]) == whole.evidence(2, [0, 1])
    quoted = [
        [{TEXTS[1][slice(*span)] for span in spans} for spans in b.evidence(1, [0, 1])] for b in (windowed, whole)
    ]
    assert quoted[0] == quoted[1]


def test_no_more_than_a_window_and_its_context_is_encoded_at_once(trained, monkeypatch):
    use_short_windows(monkeypatch)
    sizes, states = [], reader.WordReader.states
    monkeypatch.setattr(reader.WordReader, "states", lambda self, x: sizes.append(len(x[0])) or states(self, x))
    text = "Seen today stable. " * 1000 + "Has pneumonia."
    best = trained("hicu").suggest([text])[0].suggestions[0]
    assert (best.code, "pneumonia" in text[slice(*best.evidence[0])]) == ("L2", True)
    assert max(sizes) == 100 + 2 * reader._OVERLAP
