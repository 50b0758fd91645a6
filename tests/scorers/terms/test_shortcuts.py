"""What only saves time must give what the long way gives."""

import random
from dataclasses import replace

import numpy as np
import pytest

from hicu.coder.coder import model_of
from hicu.hierarchy.alphabetic_index import IndexEntry
from hicu.scorers.terms.index import TermIndex
from hicu.scorers.terms.lookup.entries import IndexTree
from hicu.scorers.terms.lookup.prepared import Records
from hicu.scorers.terms.matcher import Matcher
from hicu.scorers.terms.mentions import _least_of_best
from hicu.scorers.terms.scorer import TermsScorer
from hicu.scorers.terms.wording import Wording
from hicu.text.tokens import WORD, find_words

TEXTS = ["Essential (primary) hypertension", "Other specified hypothyroidism", "Pancreatic cysts. Denies coughing."]


def test_a_model_answers_alike_with_and_without_what_it_prepared(icd10, tmp_path):
    fitted = model_of(icd10)
    fitted.scorer.matcher.save(tmp_path)
    prepared = Matcher.load(tmp_path, fitted.hierarchy)
    for name in ("parsed_titles.json", "parsed_titles.safetensors", "word_families.json"):
        (tmp_path / name).unlink()
    plain = Matcher.load(tmp_path, fitted.hierarchy)
    first, second = (TermsScorer(matcher, True, True).read(TEXTS) for matcher in (prepared, plain))
    assert (first.scores != second.scores).nnz == 0
    assert prepared.codebook.tabular.titled("other specified  HYPOTHYROIDISM.") == "E03.8"
    assert prepared.codebook.tabular.titled("Other hypothyroidism") is None  # a heading, which is not billable


def test_what_was_stored_of_one_index_is_not_taken_for_another():
    def lines(*titles):
        return [IndexEntry(0, title, ("A00",)).to_line() for title in titles]

    older = lines("Asthma", "Bursitis", "Colic", "Croup")
    stored = Records.of(IndexTree(older).top.records())
    assert len(stored.places) == 1
    assert IndexTree(older, stored).follow("Colic").entry.printed.title == "Colic"
    assert IndexTree(lines("Acne") + older, stored).follow("Colic").entry.printed.title == "Colic"


def test_the_quick_way_finds_the_same_words():
    chance = random.Random(0)
    for letters in ([*map(chr, range(128))], "ab1_ -é"):
        for _ in range(200):
            text = "".join(chance.choices(letters, k=20))
            assert find_words(text) == WORD.findall(text)


def test_the_least_of_each_rows_best_values():
    chance = np.random.default_rng(0)
    rows = np.sort(chance.integers(0, 40, 200))
    values = chance.integers(1, 9, 200).astype(np.float32) / 8
    wanted = chance.integers(1, 8, 42)
    expected = [min(sorted(values[rows == row], reverse=True)[: wanted[row]]) for row in rows]
    assert _least_of_best(rows, values, wanted).tolist() == expected


def test_a_terms_words_stay_heaviest_first_whatever_is_done_with_them(tmp_path):
    titles = ["acute pain", "acute gout", "acute otitis media"]
    index, _ = TermIndex.build([(n, Wording(tuple(title.split()), 0)) for n, title in enumerate(titles)], [], "english")
    order = index.terms.indices.tolist()
    assert [index.words[word] for word in order[:2]] == ["pain", "acut"]
    assert index.words_of_terms().sign().sum() == 7
    with pytest.raises(ValueError):
        index.terms.sign()
    replace(index, terms=index.terms.sorted_indices()).save(tmp_path)
    assert TermIndex.load(tmp_path).terms.indices.tolist() == order
