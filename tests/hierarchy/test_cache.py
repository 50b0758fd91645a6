import pytest

from hicu.hierarchy import cache
from hicu.hierarchy.system import CodeSystem, Node


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Load a system whose release counts the times that it has been built."""
    monkeypatch.setattr(cache, "user_cache_path", lambda name: tmp_path / name)
    builds = iter("123")
    return lambda: cache.cached("ours", lambda: CodeSystem("ours", next(builds), [Node("A")])).release


def test_a_system_is_built_again_only_when_its_sources_change(load, monkeypatch, tmp_path):
    assert load() == load() == "1"
    monkeypatch.setattr(cache, "_sources_digest", lambda: "changed")
    assert load() == load() == "2"
    assert len(list(tmp_path.rglob("*.json"))) == 1


@pytest.mark.parametrize("damage", ["", '{"name": "ours"}', "[]"])
def test_a_damaged_cache_is_built_again(load, tmp_path, damage):
    load()
    next(tmp_path.rglob("*.json")).write_text(damage)
    assert load() == load() == "2"


def test_a_cache_that_cannot_be_written_is_done_without(load, tmp_path):
    (tmp_path / "hicu").write_text("a file in the folder's place")
    assert [load(), load()] == ["1", "2"]
