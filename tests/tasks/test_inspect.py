from helpers import TREE, write_corpus, write_tree

from hicu import Corpus, Document, Hierarchy
from hicu.hierarchy.system import CodeSystem, Node
from hicu.tasks.inspect import inspect_corpus


def empty_branches(codes, hierarchy):
    branches = inspect_corpus(Corpus([Document("a", "text", codes)]), hierarchy)["branches_with_no_example"]
    return [(branch["code"], branch["level"], branch["assignable_codes"]) for branch in branches]


def test_only_the_highest_branches_with_no_example_are_named():
    assert empty_branches(["H2"], TREE) == [("L", 1, 3), ("H1", 2, 3)]
    assert empty_branches(["L1"], TREE) == [("H", 1, 5)]
    assert empty_branches(["L", "H1.1"], TREE) == []


def test_an_example_counts_for_each_of_its_parents():
    nodes = [Node("A"), Node("B"), Node("C"), Node("AB", parents=("A", "B")), Node("C1", parents=("C",))]
    assert empty_branches(["AB"], Hierarchy([CodeSystem("ours", "", nodes)])) == [("C", 1, 2)]


def test_the_command_prints_them_with_their_titles(tmp_path, run):
    corpus = write_corpus(tmp_path / "train.jsonl", [Document("a", "text", ["H1.1"])])
    _, printed, _ = run("inspect", corpus, "--hierarchy", write_tree(tmp_path / "tree.csv"))
    assert "Lung diseases" in printed.partition("Branches with no example")[2]
