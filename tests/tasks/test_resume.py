import errno
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from helpers import TREE, notes, write_corpus, write_table, write_tree

import hicu
from hicu.coder.coder import model_of
from hicu.hierarchy.former_wording import in_former_wording
from hicu.io import checkpoints
from hicu.scorers.network import loop

SAMPLES = Path(__file__).parents[1] / "samples"
TINY = {
    "epochs": 2,
    "patience": 5,
    "dimensions": 8,
    "hidden": 4,
    "batch_size": 12,
    "precision": "fp32",
    "device": "cpu",
}
TEXTS = notes(5, seed=2).texts


class KilledError(Exception):
    pass


def train(checkpoint=None, corpus=None, model="hicu", seed=0, **settings):
    lines = []
    options = {"model": model, "settings": TINY | settings, "progress": lines.append, "checkpoint": checkpoint}
    trained = hicu.train(corpus or notes(12), TREE, dev=notes(6, seed=1), seed=seed, **options)
    return (trained.id, model_of(trained).scorer.score(TEXTS).toarray().tolist()), lines


def kill_after(monkeypatch, steps, error=KilledError):
    """With a checkpoint after every step. A level has 5 steps in an epoch."""
    step, taken = loop.Loop.step, iter(range(10**6))

    def dying(*arguments):
        if next(taken) == steps:
            raise error
        return step(*arguments)

    monkeypatch.setattr(loop.Loop, "step", dying)
    monkeypatch.setattr(loop, "_SECONDS_BETWEEN_CHECKPOINTS", 0)


@pytest.mark.parametrize(
    ("settings", "moments"),
    [
        ({"shortlist": 4}, [2, 5, 8, 10, 13, 15, 19]),
        ({"encoder": "dense", "decoder": "jointlaat", "titles": False, "schedule": "linear", "warm_up": 2}, [5, 17]),
        ({"model": "cnn"}, [7]),
        ({"model": "stack"}, [12]),
    ],
)
def test_a_run_killed_at_any_step_resumes_to_the_same_model(tmp_path, monkeypatch, settings, moments):
    unbroken, _ = train(**settings)
    for steps in moments:
        with monkeypatch.context() as patch, pytest.raises(KilledError):
            kill_after(patch, steps)
            train(tmp_path / str(steps), **settings)
        resumed, lines = train(tmp_path / str(steps), **settings)
        assert f"Resuming at step {steps}" in lines
        assert resumed == unbroken
    again, lines = train(tmp_path / str(steps), **settings)  # killed after the last step
    assert again == unbroken
    assert not any("epoch" in line for line in lines)


@pytest.mark.parametrize(
    ("change", "named"),
    [({"seed": 1}, "seed"), ({"dropout": 0.1}, "dropout"), ({"corpus": notes(13)}, "training data")],
)
def test_a_checkpoint_of_another_run_is_refused_and_kept(tmp_path, change, named):
    train(tmp_path / "checkpoint", levels=1)
    before = (tmp_path / "checkpoint").read_bytes()
    with pytest.raises(hicu.HicuError, match=f"differs in {named}"):
        train(tmp_path / "checkpoint", levels=1, **change)
    assert (tmp_path / "checkpoint").read_bytes() == before


def test_other_word_vectors_under_the_same_name_are_refused(tmp_path):
    (vectors := tmp_path / "vectors.txt").write_text("has 1 2 3 4 5 6 7 8")
    train(tmp_path / "checkpoint", levels=1, word_vectors=vectors)
    vectors.write_text("has 8 7 6 5 4 3 2 1")
    with pytest.raises(hicu.HicuError, match="differs in word vectors"):
        train(tmp_path / "checkpoint", levels=1, word_vectors=vectors)


def test_a_damaged_checkpoint_is_refused(tmp_path):
    train(tmp_path / "checkpoint", levels=1)
    (tmp_path / "checkpoint").write_bytes((tmp_path / "checkpoint").read_bytes()[:-9])
    with pytest.raises(hicu.HicuError, match="damaged"):
        train(tmp_path / "checkpoint", levels=1)


def test_a_full_disk_keeps_the_last_checkpoint_and_training_goes_on(tmp_path, monkeypatch, caplog):
    writes = iter(range(10**6))

    def filling(_):
        if next(writes):
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(checkpoints.os, "fsync", filling)
        unbroken, _ = train(tmp_path / "checkpoint")
    assert "No space left" in caplog.text
    assert [file.name for file in tmp_path.iterdir()] == ["checkpoint"]
    resumed, lines = train(tmp_path / "checkpoint")
    assert (resumed, "Resuming at step 5" in lines) == (unbroken, True)


def test_the_frozen_checkpoint_resumes(tmp_path):
    shutil.copy(SAMPLES / "training-1.checkpoint", tmp_path / "checkpoint")
    (_, scores), lines = train(tmp_path / "checkpoint", shortlist=4, correction="add")
    assert "Resuming at step 17" in lines
    for row, expected in zip(scores, json.loads((SAMPLES / "training-1.json").read_text()), strict=True):
        assert row == pytest.approx(expected, abs=0.01)


def test_a_run_that_began_with_the_former_titles_of_icd9cm_resumes_with_them(tmp_path, monkeypatch, caplog):
    rows = [("id", "text", "codes"), *((n, f"Has {n % 2} today.", ("427.31", "272.4")[n % 2]) for n in range(20))]
    corpus = hicu.read_corpus(write_table(tmp_path / "train.csv", rows))
    current = hicu.load_hierarchy("icd9cm")
    options = {"model": "hicu", "settings": TINY | {"word_vectors": "random"}}
    unbroken = hicu.train(corpus, in_former_wording(current), **options)
    with monkeypatch.context() as patch, pytest.raises(KilledError):
        kill_after(patch, 3)
        hicu.train(corpus, in_former_wording(current), checkpoint=tmp_path / "checkpoint", **options)
    assert hicu.train(corpus, current, checkpoint=tmp_path / "checkpoint", **options).id == unbroken.id
    assert "titles of hicu 0.1" in caplog.text


@pytest.fixture
def command(tmp_path):
    files = [write_corpus(tmp_path / "train.jsonl", notes(12)), "--hierarchy", write_tree(tmp_path / "tree.tsv")]
    settings = [word for key, value in TINY.items() for word in ("--set", f"{key}={value}")]
    return ["train", *files, "--model", "hicu", *settings, "--out", tmp_path / "model"]


def test_the_command_starts_afresh_with_no_checkpoint_and_resumes_after_ctrl_c(run, command, tmp_path, monkeypatch):
    status, _, said = run(*command, "--resume")
    unbroken = hicu.Coder.load(tmp_path / "model").id
    assert (status, "Resuming" in said, (tmp_path / "model.checkpoint").exists()) == (0, False, False)
    with monkeypatch.context() as patch:
        kill_after(patch, 7, KeyboardInterrupt)
        status, _, said = run(*command)
    assert (status, "--resume continues" in said) == (130, True)
    assert "Resuming at step 7" in run(*command, "--resume")[2]
    assert hicu.Coder.load(tmp_path / "model").id == unbroken


def test_a_process_that_is_killed_leaves_a_checkpoint_to_resume_from(run, command, tmp_path):
    command += ["--set", "epochs=15", "--set", "patience=15", "--set", "word_vectors=random"]
    with subprocess.Popen([sys.executable, "-m", "hicu", *map(str, command)], stderr=subprocess.DEVNULL) as process:
        while not (tmp_path / "model.checkpoint").exists() and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    status, _, said = run(*command, "--resume")
    assert (status, "Resuming at step" in said) == (0, True)
    assert {file.name for file in tmp_path.iterdir()} == {"train.jsonl", "tree.tsv", "model"}
