import copy
import multiprocessing
import pickle
import shlex
import sys
import tomllib
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from pathlib import Path

import pytest
from helpers import TREE, notes

import hicu
from hicu.errors import EXTRAS, import_extra

SAMPLES = Path(__file__).parents[1] / "samples/format-1"
TEXTS = notes(3, seed=2).texts


@pytest.mark.parametrize("sample", sorted(SAMPLES.iterdir()), ids=lambda path: path.name)
def test_a_coder_of_every_kind_can_be_pickled_and_copied(sample):
    coder = hicu.Coder.load(sample)
    due = coder.suggest(TEXTS)
    assert pickle.loads(pickle.dumps(coder)).suggest(TEXTS) == copy.deepcopy(coder).suggest(TEXTS) == due


def test_a_coder_and_its_folder_work_in_a_spawned_process(trained, tmp_path):
    coder = trained("svc")
    coder.save(tmp_path)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        sent, loaded = pool.submit(coder.suggest, TEXTS), pool.submit(hicu.Coder.load, tmp_path)
        assert sent.result() == loaded.result().suggest(TEXTS) == coder.suggest(TEXTS)


def test_the_version(run):
    assert run("--version") == (0, f"hicu {version('hicu')}\n", "")


@pytest.mark.parametrize(("typed", "due"), [("hicu up", "update"), ("hicu update model --ma", "--map")])
def test_the_shell_completes_commands_and_options(run, monkeypatch, typed, due):
    asked = {"_HICU_COMPLETE": "complete_bash", "COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    for name, value in asked.items():
        monkeypatch.setenv(name, value)
    assert run()[1].split() == [due]


def test_a_missing_extra_names_the_command_that_installs_its_packages(monkeypatch):
    monkeypatch.setitem(sys.modules, "xlsxwriter", None)
    monkeypatch.setattr(sys, "executable", "/my tools/python")
    with pytest.raises(hicu.HicuError, match='"excel" extra') as raised:
        import_extra("xlsxwriter", "excel")
    command = shlex.split(str(raised.value).partition("with: ")[2])
    assert command == ["/my tools/python", "-m", "pip", "install", *EXTRAS["excel"]]


def test_the_extras_are_those_of_the_project():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
    assert {name: own for name, own in project["optional-dependencies"].items() if name not in ("all", "dev")} == EXTRAS


@pytest.mark.parametrize(
    ("mistake", "remedy"),
    [
        (lambda coder: hicu.train("train.csv", TREE), "hicu.read_corpus"),
        (lambda coder: hicu.train(TREE, notes(9)), "hicu.read_corpus"),
        (lambda coder: hicu.train(notes(9), TREE, dev="dev.csv"), "The dev set"),
        (lambda coder: hicu.train(notes(9), "icd10cm"), "hicu.load_hierarchy"),
        (lambda coder: hicu.train(None, "icd10cm"), "hicu.load_hierarchy"),
        (lambda coder: hicu.train(notes(9), TREE, progress=True), "such as print"),
        (lambda coder: hicu.find_surface(TREE, notes(9)), "hicu.read_corpus"),
        (lambda coder: hicu.evaluate("model", notes(9)), "Coder.load"),
        (lambda coder: hicu.evaluate(coder, "test.csv"), "hicu.read_corpus"),
        (lambda coder: hicu.update(coder, "codes.csv"), "hicu.load_hierarchy"),
        (lambda coder: hicu.load_hierarchy(["icd10cm"]), "its own argument"),
        (lambda coder: hicu.Coder("model"), "Coder.load"),
        (lambda coder: coder.suggest({"text": ["Has asthma."]}), "not a dict"),
        (lambda coder: coder.suggest(notes(9)), "corpus.texts"),
        (lambda coder: coder.suggest(pytest.importorskip("pandas").DataFrame({"text": ["a"]})), "not a DataFrame"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_refused_with_the_remedy(trained, mistake, remedy):
    with pytest.raises(hicu.HicuError, match=remedy):
        mistake(trained("svc"))
