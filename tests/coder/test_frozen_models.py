"""Model folders that a release saved, beside the answers that it gave. The `-full` ones learnt from synthetic text."""

import pytest
from helpers import SAMPLES

import hicu
from hicu.io.storage import read_json
from hicu.scorers.stack import ensemble


def assert_same_answers(sample):
    coder = hicu.Coder.load(sample)
    for case in read_json(sample / "expected.json"):
        (prediction,) = coder.suggest([case["text"]], top=3, min_confidence=case["min_confidence"])
        assert list(prediction.codes) == case["codes"]
        assert {s.code: s.score for s in prediction.suggestions} == pytest.approx(case["scores"], abs=1e-4)


@pytest.mark.parametrize("sample", sorted(SAMPLES.glob("format-*/*")), ids=lambda path: path.name)
def test_a_frozen_model_folder_still_gives_its_answers(sample):
    assert_same_answers(sample)


@pytest.mark.parametrize("name", ["stack-notes-full", "stack-phrases-full"])
def test_a_frozen_stack_notices_two_swapped_feature_columns(name, monkeypatch):
    table = ensemble.table

    def swapped(columns, names):
        return table(columns | {"merit_rank": columns["merit_lead"], "merit_lead": columns["merit_rank"]}, names)

    monkeypatch.setattr(ensemble, "table", swapped)
    with pytest.raises(AssertionError):
        assert_same_answers(SAMPLES / "format-1" / name)
