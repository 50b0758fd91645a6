import numpy as np
from hypothesis import given, strategies

from hicu.text.tokens import heaviest_words, stems, word_spans


def test_offsets_slice_the_raw_text():
    text = "İ 😀 type 2\r\nMe\u0301nie\u0300re's 250mg 心衰"
    assert [text[a:b] for a, b in word_spans(text)] == [
        "İ",
        "type",
        "2",
        "Me\u0301nie\u0300re",
        "s",
        "250mg",
        "心",
        "衰",
    ]


def test_case_accents_and_inflection_fall_together():
    assert stems("INFECCIÓN infecciones infeccio\u0301n", "spanish") == ["infeccion"] * 3
    assert stems("Fractures fractured", "english") == ["fractur"] * 2
    assert stems("Fractures", "klingon") == ["fractures"]


@given(strategies.text())
def test_every_word_has_one_stem(text):
    assert len(stems(text, "english")) == len(word_spans(text))


def test_heavy_neighbours_join_but_not_across_a_sentence():
    text = "heart failure. Cough and more"
    spans = heaviest_words(text, word_spans(text), np.array([0.2, 0.25, 0.5, 0.04, 0.01]))
    assert [text[a:b] for a, b in spans] == ["Cough", "heart failure"]
