import pytest
from helpers import EVENT_TREE, write_table

import hicu


def test_an_entry_goes_before_past_codings_and_the_model(verbatim_coder):
    listed, other = verbatim_coder.suggest([" NAUSEA. ", "mild nausea"], synonyms={"nausea": "E2"})
    best = listed.suggestions[0]
    assert (listed.codes, best.code, best.score, best.picked_by) == (("E2",), "E2", 1, "synonym")
    assert other.codes == ("E1",)


def test_an_entry_serves_a_part_of_a_split_verbatim_and_may_have_two_codes(verbatim_coder, tmp_path):
    path = write_table(
        tmp_path / "list.csv", [("Code", "Verbatim"), ("e2", "sore head|HA"), ("E1;E10", "sick and spotty")]
    )
    split, both = verbatim_coder.suggest(["rash and sore head", "Sick and spotty"], synonyms=path, split=True)
    assert split.codes == ("E10", "E2")
    assert (both.codes, both.flags) == (("E1", "E10"), ())


def test_training_reads_the_same_table_as_a_synonym_list(tmp_path):
    path = write_table(tmp_path / "list.csv", [("Code", "Verbatim"), ("E1;e10", "grotty|seedy"), ("E2", "")])
    (prediction,) = hicu.train(None, EVENT_TREE, settings={"synonyms": path}).suggest(["seedy"])
    assert {suggestion.code for suggestion in prediction.suggestions} == {"E1", "E10"}


def test_an_entry_within_a_verbatim_does_not_hide_its_other_event():
    coder = hicu.train(None, EVENT_TREE)
    (prediction,) = coder.suggest(["queasy and headache"], synonyms={"queasy": "E1"}, split=True)
    assert (prediction.codes, prediction.flags) == (("E1", "E2"), ("several_events",))


def test_an_entry_within_a_note_counts_unless_it_is_denied(trained):
    texts = ["Has asthma. Tight chest today.", "Has asthma. Denies tight chest.", "Has asthma. Tight chests."]
    predictions = trained("terms").suggest(texts, synonyms={"tight chest": "H2"})
    assert [set(prediction.codes) for prediction in predictions] == [{"L1", "H2"}, {"L1"}, {"L1"}]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("E1", "secret"), ("E2", "Secret")], r"line 3.*E2, but E1 at .*line 2"),
        ([("Z9", "secret")], r"line 2.*not a code"),
        ([("", "secret")], r"line 2.*empty"),
    ],
)
def test_a_bad_list_is_refused_by_its_line_without_its_words(verbatim_coder, tmp_path, rows, message):
    path = write_table(tmp_path / "list.csv", [("code", "synonym"), *rows])
    with pytest.raises(hicu.HicuError, match=message) as refusal:
        verbatim_coder.suggest(["rash"], synonyms=path)
    assert "secret" not in str(refusal.value).lower()
