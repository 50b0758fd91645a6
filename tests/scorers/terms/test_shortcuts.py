"""What only saves time must give what the long way gives."""

import random

import numpy as np
import pytest

from hicu.coder.coder import model_of
from hicu.hierarchy.alphabetic_index import INDEX_NAMES, index_entries
from hicu.scorers.terms.lookup.titles import may_start_with, read_title, title_words
from hicu.scorers.terms.matcher import Matcher
from hicu.scorers.terms.mentions import _least_of_best
from hicu.scorers.terms.scorer import TermsScorer
from hicu.text.tokens import WORD, find_words

TEXTS = ["Essential (primary) hypertension", "Other specified hypothyroidism", "Pancreatic cysts. Denies coughing."]


def test_a_model_answers_alike_with_and_without_what_it_prepared(icd10, tmp_path):
    fitted = model_of(icd10)
    fitted.scorer.matcher.save(tmp_path)
    prepared = Matcher.load(tmp_path, fitted.hierarchy)
    for name in ("codebook.json", "codebook.safetensors", "word_families.json"):
        (tmp_path / name).unlink()
    plain = Matcher.load(tmp_path, fitted.hierarchy)
    first, second = (TermsScorer(matcher, True, True).read(TEXTS) for matcher in (prepared, plain))
    assert (first.scores != second.scores).nnz == 0
    assert prepared.codebook.tabular.titled("other specified  HYPOTHYROIDISM.") == "E03.8"
    assert prepared.codebook.tabular.titled("Other hypothyroidism") is None  # a heading, which is not billable


@pytest.mark.parametrize("name", INDEX_NAMES)
def test_no_entry_is_passed_over_for_a_word_that_starts_it(icd10, name):
    entries = list(index_entries(icd10.hierarchy.systems[0], name))
    for entry in random.Random(0).sample(entries, min(len(entries), 3000)):
        words = title_words(entry.title)
        alternatives = read_title(entry.title, is_main_term=entry.level == 0).alternatives
        for first in {alternative[0] for alternative in alternatives if alternative}.intersection(words):
            assert may_start_with(first, entry.title, words), entry.title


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
