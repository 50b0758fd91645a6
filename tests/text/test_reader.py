import pickle

import numpy as np
import pytest
from hypothesis import given, strategies

from hicu.errors import HicuError
from hicu.text.reader import Reader
from hicu.text.reading import Context, Role, Section
from hicu.text.words import split_words

PIECES = [
    *("no", "mother", "ruled out", "but", "vs", "if", "who", "in", "was", "negative", "for", "yes", "gout", "L", "s/p"),
    *("a b (AB)", "AB", "é", "Plan", "PMH", "(2012)", "1.", "2.", "#", "•", "[ ]", "[x]", "\u200b", "Ⅱ", "İ", "½"),
    *(" ", " ", " ", "\n", "\r\n", *",.:;?()-+/"),
]


@given(strategies.lists(strategies.sampled_from(PIECES)), strategies.sampled_from(["", " "]))
def test_any_text_gives_words_in_order_and_statements_that_cover_them(pieces, space):
    text = space.join(pieces)
    reading = Reader("english").read(text)
    arrays = (reading.starts, reading.ends, reading.statement, reading.clause, reading.section, reading.context)
    assert {len(column) for column in (*arrays, reading.role, reading.folded)} == {len(reading)}
    assert ((reading.starts >= 0) & (reading.starts < reading.ends) & (reading.ends <= len(text))).all()
    assert (np.diff(reading.starts) >= 0).all()
    assert [word for one in reading.statements for word in range(one.first, one.end)] == list(range(len(reading)))
    assert reading.folded.count("gout") >= text.split().count("gout")
    for word in np.flatnonzero(reading.context).tolist():
        assert reading.cue(word, Context(int(reading.context[word])))


def test_a_long_statement_is_read_in_pieces_and_loses_no_word():
    reading = Reader("english").read("gout " * 250)
    assert [statement.end for statement in reading.statements] == [100, 200, 250]


def test_the_roles_of_words():
    reading = Reader("english").read("Impression: no signs of CHF")

    def playing(role):
        return " ".join(np.array(reading.folded)[reading.plays(role)])

    assert playing(Role.HEADING) == "impression"
    assert playing(Role.CUE) == "no signs of"
    assert playing(Role.FILLER) == "of"
    assert playing(Role.WRITTEN_OUT) == "congestive heart failure"


def test_a_sites_lists_go_before_those_built_in_and_are_saved(tmp_path):
    lists, model = tmp_path / "lists", tmp_path / "model"
    lists.mkdir()
    model.mkdir()
    (lists / "Abbreviations.csv").write_text("Our list\n\nAbbreviation;Meaning\nMS;morphine sulfate\nHTN;\n")
    (lists / "cues.tsv").write_text("cue\teffect\nnix\tDenied\nwithout\tnothing\n")
    (lists / "headings.csv").write_text("heading,section\nWrap-up,assessment\n")
    reader = Reader("english", lists)
    reader.save(model)

    for copy in (reader, Reader.load(model, "english"), pickle.loads(pickle.dumps(reader))):
        reading = copy.read("Wrap-up: MS without HTN. Nix gout")
        assert reading.folded[2:] == ["morphine", "sulfate", "without", "htn", "nix", "gout"]
        assert reading.has(Context.DENIED).tolist() == [False] * 7 + [True]
        assert reading.section[-1] == Section.ASSESSMENT


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("notes.csv", "a,b\n", "expected a folder that holds abbreviations.csv"),
        ("cues.csv", "cue,effect\nnix,negated\n", r'line 2, column "effect": "negated" is not one of denied'),
        ("headings.csv", "heading,section\n--,plan\n", 'line 2, column "heading": an entry needs a letter'),
        ("abbreviations.csv", "short,long\nMS,morphine\n", "abbreviation"),
    ],
)
def test_a_faulty_list_is_refused_with_its_cause(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(HicuError, match=message):
        Reader("english", tmp_path)


@given(strategies.text(strategies.sampled_from("aZ9 é_Ñß?µ²•-.\n\u0301中ø\U0001f600"), max_size=20))
def test_long_and_short_texts_are_split_alike(text):
    short, long = split_words(text), split_words(text + " " * 200)
    assert short[1:] == long[1:]
