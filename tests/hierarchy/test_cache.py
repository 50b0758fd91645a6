import pytest

from hicu.hierarchy import cache
from hicu.io.storage import read_json, replacing_file, write_json


def save(built, folder):
    with replacing_file(folder / "ours.json") as draft:
        write_json(draft, {"build": built})


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Load a value that counts the times that it has been built."""
    monkeypatch.setattr(cache, "user_cache_path", lambda name: tmp_path / name)
    (tmp_path / "sources/tables").mkdir(parents=True)
    builds = iter("123")
    return lambda sources="sources": cache.cached(
        "ours",
        sources=tmp_path / sources,
        build=lambda: next(builds),
        save=save,
        load=lambda folder: read_json(folder / "ours.json")["build"],
    )


def test_it_is_built_again_only_when_its_sources_change(load, tmp_path):
    assert load() == "1"
    (tmp_path / "sources/__pycache__").mkdir()
    (tmp_path / "sources/__pycache__/reader.pyc").touch()
    assert load() == "1"
    (tmp_path / "sources/tables/codes.tsv").touch()
    assert load() == load() == "2"
    assert len(list(tmp_path.rglob("*.json"))) == 1


def test_two_installations_keep_a_copy_each(load, tmp_path):
    (tmp_path / "other").mkdir()
    assert [load(), load("other"), load(), load("other")] == ["1", "2", "1", "2"]


@pytest.mark.parametrize("damage", ["", '{"name": "ours"}', "[]"])
def test_a_damaged_cache_is_built_again(load, tmp_path, damage):
    load()
    next(tmp_path.rglob("*.json")).write_text(damage)
    assert load() == load() == "2"


def test_a_cache_that_cannot_be_written_is_done_without(load, tmp_path):
    (tmp_path / "hicu").write_text("a file in the folder's place")
    assert [load(), load()] == ["1", "2"]
