import pytest
from helpers import write_table

from hicu import Corpus, Document, HicuError, Hierarchy
from hicu.hierarchy.system import CodeSystem, Node
from hicu.io.prediction_files import write_predictions
from hicu.tasks.evaluate import scored_file


@pytest.mark.parametrize("name", ["o.xlsm", "o.XLS", "o.zip", "o.csv.gz", "o.docx", "o.feather"])
def test_the_extension_of_another_format_is_refused(tmp_path, name):
    with pytest.raises(HicuError, match="predictions are written as"):
        write_predictions([{"id": "a"}], tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["o.json", "o.txt", "o.ndjson", "o"])
def test_a_plain_name_gets_json_lines(tmp_path, name):
    write_predictions([{"id": "a"}], tmp_path / name)
    assert (tmp_path / name).read_text() == '{"id": "a"}\n'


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
