import pytest
from helpers import PARENTS, TREE, random_trees, write_table
from hypothesis import given

from hicu import HicuError, Surface
from hicu.hierarchy.label_tree import LabelTree
from hicu.hierarchy.surface_file import read_surface
from hicu.metrics.specificity import specificity


def test_a_label_that_is_an_ancestor_gets_a_copy_and_a_short_path_repeats():
    tree = LabelTree(TREE, list(PARENTS))
    levels = [[(entry.code, entry.scope) for entry in tree.surface(tree.level(k)).entries] for k in (1, 2, 3)]
    assert [code for code, _ in levels[0]] == ["H", "L", "S"]
    assert [code for code, _ in levels[1]] == ["H1", "H2", "L1", "L2", "S"]
    assert levels[2][:3] == [("H1", "self"), ("H1.1", "subtree"), ("H1.2", "subtree")]


@given(random_trees())
def test_every_level_is_a_surface_that_maps_each_label_to_its_ancestor_at_that_depth(drawn):
    hierarchy, labels = drawn
    tree = LabelTree(hierarchy, labels)
    for depth in range(1, tree.depth.max() + 2):
        cut = tree.level(depth)
        surface = tree.surface(cut)
        surface.check(labels, hierarchy)
        expected = [(*hierarchy.path(label), label)[:depth][-1] for label in labels]
        assert [surface.relabel(label, hierarchy) for label in labels] == expected
        assert [tree.codes[node] for node in cut[tree.placed(tree.leaf, cut)]] == expected


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("H", ""), ("L1", ""), ("S", "")], "no entry covers 1 label: L2"),
        ([("H1", "self"), ("H2", ""), ("L", ""), ("S", "")], r"2 labels: H1\.1, H1\.2"),
        ([("H", ""), ("H2", ""), ("L", ""), ("S", "")], "path to H2 is met twice, at H and at H2"),
        ([("H", ""), ("L", ""), ("S", ""), ("s", "Self")], "path to S is met twice"),
        ([("H", "all")], 'line 2, column "scope"'),
        ([("H9", "")], 'line 2, column "code": "H9" is not a code'),
    ],
)
def test_a_surface_file_that_misses_a_path_or_meets_one_twice_is_refused(tmp_path, rows, message):
    with pytest.raises(HicuError, match=message):
        read_surface(write_table(tmp_path / "cut.csv", [("Code", "Scope"), *rows]), TREE).check(PARENTS, TREE)


def test_collapsing_to_the_top_level_shows_no_leaf_coverage():
    counts = {"H1": 1, "H1.1": 2, "L1": 3, "L2": 4}
    tree = LabelTree(TREE, list(counts))
    top, middle = (specificity(tree.surface(tree.level(k)), counts, TREE) for k in (1, 2))
    assert top == {"classes": 2, "leaves": 0, "leaf_coverage": 0, "mean_depth": 1, "examples_kept": 0}
    assert middle == {"classes": 3, "leaves": 2, "leaf_coverage": 0.5, "mean_depth": 2, "examples_kept": 0.7}


def test_a_surface_is_made_by_hand_from_pairs():
    assert Surface([("H", "subtree"), ("L", "self")]).relabel("H2", TREE) == "H"
    with pytest.raises(HicuError, match="scope of H"):
        Surface([("H", "all")])
