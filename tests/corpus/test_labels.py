import pytest
from helpers import TREE, write_table

from hicu import Corpus, Document, HicuError, Hierarchy, load_hierarchy, read_corpus
from hicu.corpus.labels import settle_labels
from hicu.tasks.inspect import inspect_corpus


@pytest.fixture
def corpus(tmp_path):
    rows = [
        ("id", "text", "codes"),
        ("a", "x", "h11;H1.1"),
        ("b", "x", "L1.7, S"),
        ("c", "x", "L1.7"),
        ("d", "x", "H2, s"),
    ]
    return read_corpus(write_table(tmp_path / "train.csv", rows))


def test_an_unknown_code_stops_training_with_its_file_row_and_count(corpus):
    with pytest.raises(HicuError, match=r'1 unknown code in 2 rows:\n.*train\.csv, line 3: "L1\.7".*\(2 rows\)'):
        settle_labels([corpus], TREE, "error")


@pytest.mark.parametrize(("policy", "codes"), [("drop", ()), ("parent", ("L1",)), ("keep", ("L1.7",))])
def test_the_user_chooses_what_becomes_of_it_and_is_still_told(corpus, caplog, policy, codes):
    (settled,), hierarchy = settle_labels([corpus], TREE, policy)
    assert [document.codes for document in settled] == [("H1.1",), (*codes, "S"), codes, ("H2", "S")]
    assert all(code in hierarchy for code in settled.code_counts())
    assert "L1.7" in caplog.text


def test_a_note_in_the_codes_column_is_not_echoed():
    with pytest.raises(HicuError, match="a text of 22 characters") as raised:
        settle_labels([Corpus([Document("a", "H1", ["Mrs Smith has a cough."])])], TREE, "error")
    assert "Smith" not in str(raised.value)


def test_an_ambiguous_code_is_refused_under_any_policy():
    with pytest.raises(HicuError, match=r"401\.9 or 40\.19"):
        settle_labels([Corpus([Document("a", "x", ["4019"])])], load_hierarchy("icd9cm"), "drop")


def test_an_icd9_code_that_lost_its_dot_is_never_read_as_others_in_silence(caplog):
    icd9 = load_hierarchy("icd9cm")
    with pytest.raises(HicuError, match=r'but "250\.01" is'):
        settle_labels([Corpus([Document("a", "x", ["250,01"])])], icd9, "error")
    settle_labels([Corpus([Document("a", "x", ["966"])])], icd9, "error")
    assert "966 (or 96.6)" in caplog.text


def test_training_warns_of_labels_that_are_no_longer_assignable(caplog):
    settle_labels([Corpus([Document("a", "x", ["n183", "I10"])])], load_hierarchy("icd10cm"), "error")
    assert "1 label not assignable in icd10cm: N18.3." in caplog.text


def test_a_repeated_code_counts_once():
    assert Corpus([Document("a", "x", ["B", "A", "B"])]).code_counts() == {"B": 1, "A": 1}


@pytest.mark.parametrize(
    ("cell", "is_quoted"),
    [("Smith overdose", False), ("Smith 42", False), ("I50 9", True), ("Heart > Infection", True), ("Angina", True)],
)
def test_an_unknown_code_is_quoted_unless_it_may_be_a_phrase(cell, is_quoted):
    assert (cell in TREE.why_unresolved(cell)) == is_quoted


@pytest.mark.parametrize(
    ("codes", "doubt"), [(["1.1"], "1.1 (or 1.10)"), (["2"], "2 (or 2.0)"), (["1.1", "2.0"], ""), (["3.1"], "")]
)
def test_a_code_that_may_have_lost_its_last_zero_gets_a_warning(caplog, codes, doubt):
    tree = Hierarchy.from_parents(dict.fromkeys(["1.1", "1.10", "2", "2.0", "3.1"]))
    settle_labels([Corpus([Document("a", "x", codes)])], tree, "error")
    inspect_corpus(Corpus([Document("a", "x", codes)]), tree)
    assert [message.rpartition(": ")[2] for message in caplog.messages] == ([f"{doubt}."] * 2 if doubt else [])
