import json
import os
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest
from helpers import SAMPLES, notes, write_corpus, write_table

from hicu.tasks.predict import batch

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs /proc and /dev/full")


class KilledError(Exception):
    pass


@pytest.fixture
def predicting(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trained("svc").save("model")
    return ["predict", "model", write_corpus(tmp_path / "notes.jsonl", notes(600)), "--carry", "patient"]


def coding(monkeypatch, most=None):
    """Counts the notes that are coded, and dies past `most`."""
    counted, predict = [], batch.predict

    def counting(model, notes, *options, **keywords):
        counted.extend(notes)
        if most and len(counted) > most:
            raise KilledError
        return predict(model, notes, *options, **keywords)

    monkeypatch.setattr(batch, "predict", counting)
    return counted


@pytest.fixture
def killed(run, monkeypatch):
    def command(*arguments):
        with monkeypatch.context() as patch, pytest.raises(KilledError):
            coding(patch, most=512)
            run(*arguments)

    return command


@pytest.mark.parametrize(
    ("name", "options"), [("o.jsonl", []), ("o.csv", ["--format", "long"]), ("o.parquet", ["--format", "nested"])]
)
def test_predict_resumes_where_it_was_killed(run, killed, predicting, monkeypatch, name, options):
    run(*predicting, *options, "--out", f"whole-{name}")
    killed(*predicting, *options, "--out", name)
    checkpoint = Path(f"{name}.checkpoint")
    checkpoint.write_bytes(checkpoint.read_bytes()[:-20])  # in the middle of the second batch
    coded = coding(monkeypatch)
    _, _, said = run(*predicting, *options, "--out", name, "--resume")
    assert (len(coded), "Resuming after 256 notes" in said, "600 notes: " in said) == (344, True, True)
    assert Path(name).read_bytes() == Path(f"whole-{name}").read_bytes()
    assert not checkpoint.exists()


def test_a_run_with_other_options_or_synonyms_is_not_resumed(run, killed, predicting):
    synonyms = write_table(Path("ours.csv"), [("code", "synonym"), ("S", "tablets")])
    command = [*predicting, "--out", "o.csv", "--synonyms", synonyms, "--resume"]
    killed(*command)
    for other in (["--top", "2"], ["--setting", "inpatient"], ["--split"], ["--format", "long"]):
        assert f"differs in {other[0]}" in run(*command, *other)[2]
    write_table(synonyms, [("code", "synonym"), ("H2", "tablets")])
    assert "differs in --synonyms" in run(*command)[2]
    write_table(synonyms, [("synonym", "code"), ("tablets", "S")])
    assert "Resuming after 512 notes" in run(*command)[2]


@pytest.mark.parametrize("change", [{"text": "Has asthma."}, {"sex": "F"}])
def test_predict_codes_again_from_where_the_notes_have_changed(run, killed, predicting, change):
    killed(*predicting, "--out", "o.jsonl")
    rows = list(map(json.loads, Path("notes.jsonl").read_text().splitlines()))
    rows[300] |= change
    Path("notes.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert "after 256 notes, where the notes have changed" in run(*predicting, "--out", "o.jsonl", "--resume")[2]
    assert Path("o.jsonl").read_text() == run(*predicting)[1]


@on_linux
@pytest.mark.parametrize("name", ["o.csv", "o.jsonl", "o.xlsx"])
def test_a_checkpoint_is_private_and_no_larger_than_the_output(run, killed, predicting, name):
    run(*predicting, "--carry", "text", "--out", name)
    (checkpoint := Path(f"{name}.checkpoint")).touch(0o644)
    killed(*predicting, "--carry", "text", "--out", name)
    assert stat.S_IMODE(checkpoint.stat().st_mode) == 0o600
    assert checkpoint.stat().st_size < Path(name).stat().st_size


def test_a_drifted_batch_gets_a_warning_unless_the_synonym_list_answers_it(run, predicting):
    audit = write_corpus(Path("audit.jsonl"), notes(200, seed=5))
    assert run("certify", "model", audit, "--precision", "0.8", "--out", "model")[0] == 0
    said = run(*predicting)[2]
    assert ("may pass unreviewed" in said, "drifted" in said) == (True, False)
    write_table(Path("other.csv"), [("text",), *[("zebra crossing",)] * 120])
    assert run("predict", "model", "other.csv")[2].count("drifted") == 1
    write_table(Path("ours.csv"), [("code", "synonym"), ("S", "zebra crossing")])
    assert "drifted" not in run("predict", "model", "other.csv", "--synonyms", "ours.csv")[2]


def test_workers_give_the_lines_and_warnings_of_one_process(run, predicting):
    assert run(*predicting, "--jobs", "2") == run(*predicting)
    status, _, said = run(*predicting, "--jobs", "2", "--top", "-1")
    assert (status, said.count("Error:")) == (2, 1)


@pytest.mark.parametrize(("version", "name"), [(1, "o.jsonl"), (1, "o.csv"), (2, "o.jsonl")])
def test_the_frozen_checkpoints_resume(run, tmp_path, monkeypatch, version, name):
    (tmp_path / f"{name}.checkpoint").write_bytes((SAMPLES / f"predictions-{version}.checkpoint").read_bytes())
    coded, source = coding(monkeypatch), write_corpus(tmp_path / "notes.jsonl", notes(3))
    _, _, said = run("predict", SAMPLES / "format-1" / "terms", source, "--out", tmp_path / name, "--resume")
    assert ("Resuming after 3 notes" in said, coded) == (True, [])
    scores = json.loads(run("evaluate", tmp_path / name, source, "--json")[1])
    assert scores["micro_f1"] > 0.8


def children_of(pid):
    return [int(child) for file in Path(f"/proc/{pid}/task").glob("*/children") for child in file.read_text().split()]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@on_linux
@pytest.mark.parametrize(("victim", "sent"), [("parent", "SIGTERM"), ("parent", "SIGKILL"), ("worker", "SIGKILL")])
def test_no_worker_outlives_a_run_that_is_killed(predicting, victim, sent):
    write_table(Path("many.csv"), [("text",), *((f"Has asthma {number}.",) for number in range(100_000))])
    command = [sys.executable, "-m", "hicu", "predict", "model", "many.csv", "--out", "o.csv", "--jobs", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while not Path("o.csv.checkpoint").exists() and process.poll() is None:
            time.sleep(0.02)
        workers = children_of(process.pid)
        os.kill(process.pid if victim == "parent" else workers[0], getattr(signal, sent))
        _, said = process.communicate(timeout=60)  # the workers hold this pipe open while they live
    assert (len(workers), "Traceback" in said, Path("o.csv.checkpoint").exists()) == (2, False, True)
    deadline = time.monotonic() + 10
    while any(map(is_running, workers)):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    if victim == "worker":
        assert (process.returncode, "A worker was killed" in said) == (2, True)
    elif sent == "SIGTERM":
        assert (process.returncode, list(Path().glob(".*.partial"))) == (143, [])


@on_linux
@pytest.mark.parametrize("name", ["o.jsonl", "o.csv", "o.parquet", "o.xlsx"])
def test_a_full_disk_is_one_message(run, predicting, name):
    Path(name).symlink_to("/dev/full")
    status, _, said = run(*predicting, "--out", name)
    assert (status, said) == (
        2,
        f"Error: {name}: cannot be written (No space left on device). Nothing there was changed.\n",
    )


@on_linux
@pytest.mark.parametrize("arguments", [["predict", "model", "notes.jsonl"], ["--version"]])
def test_a_full_disk_under_standard_output_is_one_message(predicting, arguments):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [sys.executable, "-m", "hicu", *arguments], stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert (done.returncode, done.stderr.count("\n"), "No space left" in done.stderr) == (2, 1, True)
