"""Model folders that a release saved, beside the answers that it gave. The `-full` ones learnt from synthetic text.

Networks and linear models keep their scores. `terms` and `stack` read text as this release does, so their scores may
move, but their F1 may not fall.
"""

import hashlib

import pytest
from helpers import SAMPLES

import hicu
from hicu.coder.coder import model_of
from hicu.io.storage import read_json
from hicu.metrics.report import pair_f1

F1_TOLERANCE = 0.01
FOLDERS = sorted(SAMPLES.glob("format-*/*"))
READ_ANEW = [folder for folder in FOLDERS if folder.name.startswith(("terms", "stack"))]


def name(folder):
    return f"{folder.parent.name}/{folder.name}"


def answer(coder, case):
    return coder.suggest([case["text"]], top=3, min_confidence=case["min_confidence"])[0]


def f1_lost(coder, sample):
    """Where a sample has no gold codes, the release's answers stand for them."""
    cases = read_json(sample / "expected.json")
    gold = [case.get("gold", case["codes"]) for case in cases]
    released = pair_f1(gold, [case["codes"] for case in cases])
    assert released > 0.3
    return released - pair_f1(gold, [answer(coder, case).codes for case in cases])


@pytest.mark.parametrize("sample", [folder for folder in FOLDERS if folder not in READ_ANEW], ids=name)
def test_a_frozen_network_or_linear_model_still_gives_its_scores(sample):
    coder = hicu.Coder.load(sample)
    for case in read_json(sample / "expected.json"):
        prediction = answer(coder, case)
        assert list(prediction.codes) == case["codes"]
        assert {s.code: s.score for s in prediction.suggestions} == pytest.approx(case["scores"], abs=1e-4)


@pytest.mark.parametrize("sample", READ_ANEW, ids=name)
def test_a_frozen_terms_or_stack_model_scores_no_worse(sample):
    assert f1_lost(hicu.Coder.load(sample), sample) <= F1_TOLERANCE


@pytest.mark.parametrize(("kind", "released"), [("notes", "b67922c418bc"), ("phrases", "5279053c7659")])
def test_no_two_feature_columns_of_format_1_are_swapped(kind, released):
    """F1 would miss most swaps. The digests are of the names that the release's own code gave."""
    coder = hicu.Coder.load(SAMPLES / "format-1" / f"stack-{kind}-full")
    names = " ".join(model_of(coder).scorer.ensemble.ranker.columns)
    assert hashlib.sha256(names.encode()).hexdigest().startswith(released)


@pytest.mark.parametrize("sample", sorted(SAMPLES.glob("format-1/stack-*-full")), ids=name)
def test_a_stack_of_format_1_is_saved_again_with_the_same_answers(sample, tmp_path):
    coder, texts = hicu.Coder.load(sample), [case["text"] for case in read_json(sample / "expected.json")]
    coder.save(tmp_path)
    assert [p.suggestions for p in hicu.Coder.load(tmp_path).suggest(texts)] == [
        p.suggestions for p in coder.suggest(texts)
    ]


def test_a_frozen_certificate_passes_the_same_texts_under_the_release_that_issued_it(monkeypatch):
    sample = SAMPLES / "format-2" / "nb-certified"
    issuer = read_json(sample / "certificate" / "certificate.json")["issued_by"]
    monkeypatch.setattr("hicu.coder.saving.version", lambda name: issuer)
    coder, cases = hicu.Coder.load(sample), read_json(sample / "expected.json")
    assert [answer(coder, case).auto for case in cases] == [case["auto"] for case in cases]
    assert {case["auto"] for case in cases} == {True, False}
