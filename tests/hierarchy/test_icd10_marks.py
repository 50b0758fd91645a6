import pytest

from hicu import Hierarchy, load_hierarchy
from hicu.corpus.labels import own_spellings
from hicu.hierarchy.system import CodeSystem, Node

ICD10 = Hierarchy.from_parents({"A17.0": "A17", "G01": None, "I10": None, "T36.0X": None, "R51X": None})


@pytest.mark.parametrize(
    ("cell", "codes"),
    [
        ("A17.0†", ["A17.0"]),
        ("a170+", ["A17.0"]),
        ("G01*", ["G01"]),
        ("G01X*", ["G01"]),
        ("I10X", ["I10"]),
        ("I10.X", ["I10"]),
        ("R51X†", ["R51X"]),
        ("T36.0X", ["T36.0X"]),
        ("A17.0† G01*", ["A17.0", "G01"]),
        ("A17.0†G01*", ["A17.0", "G01"]),
        ("A17.0X", ["A17.0X"]),
    ],
)
def test_daggers_asterisks_and_padding_are_no_part_of_a_code(cell, codes):
    assert own_spellings(cell, ICD10) == codes


def test_a_marked_code_that_a_saved_model_kept_as_unlisted_keeps_its_name():
    kept = Hierarchy([*ICD10.systems, CodeSystem("unlisted", "", [Node("I10X")])])
    assert kept.matches("I10X") == ["I10X"]


def test_a_table_that_lists_marked_codes_takes_the_plain_ones(tmp_path):
    table = tmp_path / "codes.csv"
    table.write_text("code,parent\nA17,\nA17.0†,A17\nG01*,\nI10X,\nT68,\nT68.X,T68\n", "utf-8")
    codes = load_hierarchy(table)
    written = ("A17.0", "A170", "A17.0+", "G01", "I10", "T68")
    assert list(map(codes.resolve, written)) == ["A17.0†", "A17.0†", "A17.0†", "G01*", "I10X", "T68"]
