"""A built-in system's name as a model. A tiny tree stands in for the system, so that building is quick."""

import pytest
from helpers import TREE

import hicu
from hicu.hierarchy import cache
from hicu.hierarchy.built_in import BUILT_IN


@pytest.fixture
def builds(tmp_path, monkeypatch):
    """A list that grows each time that the model is built."""
    asked = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cache, "user_cache_path", lambda name: tmp_path / "cache" / name)
    monkeypatch.setitem(BUILT_IN, "icd10cm", lambda: asked.append("icd10cm") or TREE.systems[0])
    return asked


def codes(name):
    return hicu.Coder.load(name).suggest(["Has asthma."])[0].codes


def test_it_is_built_once_however_the_name_is_written(builds):
    assert codes("icd10cm") == codes("ICD-10-CM") == ("L1",)
    assert builds == ["icd10cm"]


@pytest.mark.parametrize("damaged", ["model.json", "decisions.json"])
def test_a_damaged_copy_is_built_again_and_kept(builds, tmp_path, damaged):
    codes("icd10cm")
    next(tmp_path.rglob(damaged)).write_text("{")
    assert codes("icd10cm") == codes("icd10cm") == ("L1",)
    assert len(builds) == 2


def test_a_changed_package_replaces_its_copy(builds, tmp_path, monkeypatch):
    codes("icd10cm")
    monkeypatch.setattr(cache, "_fingerprint", lambda sources: "upgraded")
    codes("icd10cm")
    assert len(builds) == 2
    assert len(list(tmp_path.rglob("model.json"))) == 1


def test_a_cache_that_cannot_be_written_only_warns(builds, tmp_path, caplog):
    (tmp_path / "cache").write_text("a file")
    assert codes("icd10cm") == ("L1",)
    assert "built again next time" in caplog.text


def test_a_folder_of_that_name_goes_first(builds, trained):
    trained("nb").save("icd10cm")
    assert hicu.Coder.load("icd10cm").id == trained("nb").id
    assert not builds
