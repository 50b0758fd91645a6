"""A model that learnt from an importer's cleaned text gives raw notes the same cleaning."""

from dataclasses import replace

import pytest
from helpers import TREE, notes

import hicu
from hicu.corpus.cleaning import caml_text

RAW = "Seen [**2101-10-20**].\r\nHas SYSTOLIC\n  12 failure; no. 5 Asthma"


def imported(corpus, cleaning="caml"):
    rows = [{"text": caml_text(d.text), "codes": list(d.codes), "text_cleaning": cleaning} for d in corpus]
    return hicu.read_corpus(rows)


@pytest.fixture(scope="module")
def coder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cleaned") / "model"
    hicu.train(imported(notes(80)), TREE, model="terms").save(folder)
    return hicu.update(hicu.Coder.load(folder), TREE)[0]


def test_a_raw_note_scores_as_its_cleaned_text_with_evidence_in_the_raw_text(coder):
    raw, clean = coder.suggest([RAW, caml_text(RAW)])
    assert [(s.code, s.score) for s in raw.suggestions] == [(s.code, s.score) for s in clean.suggestions]
    evidence = {s.code: [RAW[start:end] for start, end in s.evidence] for s in raw.suggestions}
    assert evidence["H1.1"] == ["SYSTOLIC\n  12 failure"]


def test_evaluation_cleans_raw_notes_too(coder):
    raw = hicu.Corpus(replace(d, text=d.text.replace(" ", ". 12. ")) for d in notes(30, seed=1))
    assert hicu.evaluate(coder, raw)["micro_f1"] == hicu.evaluate(coder, imported(raw))["micro_f1"]


def test_a_corpus_that_is_only_partly_cleaned_gets_a_warning_and_an_unknown_cleaning_is_refused(caplog):
    hicu.train(hicu.Corpus([*imported(notes(40)), *notes(40, seed=1)]), TREE, model="nb")
    assert "not all cleaned alike (caml, none)" in caplog.text
    with pytest.raises(hicu.HicuError, match='"bleach" is not caml or edin'):
        hicu.train(imported(notes(40), "bleach"), TREE, model="nb")
