import json
import subprocess
import sys

import pytest
from helpers import notes

import hicu
from hicu.coder.coder import model_of
from hicu.io import storage
from hicu.scorers import MODELS

TEXT = notes(1, seed=3)[0].text


@pytest.mark.parametrize("model", MODELS)
def test_a_new_process_with_only_the_folder_gives_the_same_line(trained, tmp_path, model):
    trained(model).save(tmp_path / "model")
    command = [sys.executable, "-m", "hicu", "predict", "model", "--text", TEXT, "--min-confidence", "0.6"]
    line = json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout)
    assert line == trained(model).suggest([TEXT], min_confidence=0.6)[0].to_dict() | {"id": "text"}
    assert {file.suffix for file in tmp_path.rglob("*.*")} <= {".json", ".safetensors", ".md"}
    assert line["model"] in (tmp_path / "model/README.md").read_text("utf-8")


def test_any_missing_or_changed_file_is_an_error_that_names_it(trained, tmp_path):
    trained("hicu").save(tmp_path)
    for file in [file for file in tmp_path.rglob("*.*") if file.name != "README.md"]:
        whole = file.read_bytes()
        for damage in (lambda file=file, whole=whole: file.write_bytes(whole[:-9]), file.unlink):
            damage()
            with pytest.raises(hicu.HicuError, match=file.name):
                hicu.Coder.load(tmp_path)
        file.write_bytes(whole)


def test_a_later_format_asks_for_an_upgrade(trained, tmp_path):
    trained("nb").save(tmp_path)
    storage.write_json(tmp_path / "model.json", storage.read_json(tmp_path / "model.json") | {"hicu_format": 99})
    with pytest.raises(hicu.HicuError, match=r"format 99.*Upgrade"):
        hicu.Coder.load(tmp_path)


@pytest.mark.parametrize(
    ("fault", "seen"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(28, "Disk full"), hicu.HicuError)]
)
def test_a_failed_save_leaves_the_old_model_and_no_litter(trained, tmp_path, monkeypatch, fault, seen):
    def fail(folder):
        raise fault

    trained("nb").save(tmp_path / "model")
    monkeypatch.setattr(model_of(trained("svc")).scorer, "save", fail)
    with pytest.raises(seen):
        trained("svc").save(tmp_path / "model")
    assert hicu.Coder.load(tmp_path / "model").id == trained("nb").id
    assert [entry.name for entry in tmp_path.iterdir()] == ["model"]


@pytest.mark.parametrize("was_killed", [True, False])
def test_a_new_model_replaces_the_old_and_keeps_the_users_own_files(trained, tmp_path, was_killed):
    trained("hicu").save(tmp_path / "model")
    (tmp_path / "model/scorer/my-notes.txt").write_text("mine")
    (tmp_path / "model/README.md").write_text("Approved.")
    if was_killed:  # between the two steps of an earlier swap
        (tmp_path / "model").rename(storage.set_aside(tmp_path / "model"))
    trained("nb").save(tmp_path / "model")
    assert hicu.Coder.load(tmp_path / "model").id == trained("nb").id
    assert (tmp_path / "model/scorer/my-notes.txt").read_text() == "mine"
    assert [card.read_text() for card in tmp_path.glob("model/README-*.md")] == ["Approved."]
    assert [entry.name for entry in tmp_path.iterdir()] == ["model"]
    assert not list(tmp_path.rglob("decoder*"))


def test_a_kill_between_the_two_steps_of_a_swap_leaves_the_old_model_loadable(trained, tmp_path):
    trained("nb").save(tmp_path / "model")
    (tmp_path / "model").rename(storage.set_aside(tmp_path / "model"))
    assert hicu.Coder.load(tmp_path / "model").id == trained("nb").id


def test_a_folder_of_other_things_is_never_replaced(trained, tmp_path):
    (tmp_path / "model.json").write_text('{"another": "program"}')
    with pytest.raises(hicu.HicuError, match="holds other files"):
        trained("nb").save(tmp_path)
