import json

from hypothesis import given, strategies

from hicu.hierarchy.system import CodeSystem, Node

SPELLINGS = strategies.text("aA1.:", min_size=1, max_size=4)
SEVERAL = strategies.lists(SPELLINGS, max_size=2).map(tuple)
NODES = strategies.builds(
    Node, SPELLINGS, SPELLINGS, SEVERAL, SEVERAL, strategies.booleans(), SEVERAL, SEVERAL, SEVERAL, SPELLINGS
)
SYSTEMS = strategies.lists(NODES, max_size=12).map(lambda nodes: CodeSystem("ours", "1", nodes, {"notes": {"A": [1]}}))


@given(SYSTEMS)
def test_a_system_comes_back_from_storage_as_it_was(system):
    loaded = CodeSystem.from_json(json.loads(json.dumps(system.to_json())))
    assert list(loaded.nodes.items()) == list(system.nodes.items())
    assert (loaded.name, loaded.release, loaded.annexes) == ("ours", "1", {"notes": {"A": [1]}})


def test_format_1_is_read():
    fields = {"synonyms": {"B": ["sore"]}, "assignable": {"A": False}}
    stored = {"name": "ours", "release": "", "nodes": [["A", "Top"], ["B", "Ache", "A"]], "fields": fields}
    assert list(CodeSystem.from_json(stored).nodes.values()) == [
        Node("A", "Top", assignable=False),
        Node("B", "Ache", ("A",), ("sore",)),
    ]


@given(SYSTEMS, SYSTEMS)
def test_the_codes_spelt_like_another_systems_are_those_that_it_matches(system, other):
    assert system.spelt_like(other) == sorted(code for code in system.nodes if other.matches(code))
