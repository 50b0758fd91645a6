import pytest
from helpers import write_table

from hicu import Corpus, Document, Hierarchy
from hicu.hierarchy.system import CodeSystem, Node
from hicu.tasks.evaluate.from_file import scored_file


@pytest.mark.parametrize(("codes", "recall"), [(None, 1), (["A"], 1), (["A", "NA"], 0.5)])
def test_a_mark_for_an_empty_cell_is_gold_only_if_the_hierarchy_has_it(tmp_path, codes, recall):
    path = write_table(tmp_path / "p.csv", [("id", "codes"), ("a", "A"), ("b", "NULL")])
    corpus = Corpus([Document("a", "x", ["A"]), Document("b", "x", ["NULL", "NA"])])
    metrics = scored_file(path, corpus, codes and Hierarchy.from_parents(dict.fromkeys(codes))).metrics()
    assert (metrics["micro_precision"], metrics["micro_recall"]) == (1, recall)


def test_a_gold_code_that_has_been_replaced_is_named(tmp_path, caplog):
    tree = Hierarchy([CodeSystem("new", "", [Node("A", replaced_by=("B",)), Node("B")])])
    path = write_table(tmp_path / "p.csv", [("id", "codes"), ("a", "B")])
    assert scored_file(path, Corpus([Document("a", "x", ["a"])]), tree).metrics()["micro_f1"] == 0
    assert "a successor counts as wrong: A (now B)" in caplog.text
