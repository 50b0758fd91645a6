import itertools
import random

import numpy as np
import pytest
from helpers import random_trees
from hypothesis import given, strategies
from sklearn.metrics import roc_auc_score

import hicu
from hicu.coder.coder import model_of
from hicu.hierarchy.label_tree import LabelTree
from hicu.scorers.network.shortlist import _groups

CODES = ["".join(path) for depth in (1, 2) for path in itertools.product("abcdefghijkl", repeat=depth)]
WIDE = hicu.Hierarchy.from_parents({code: code[:-1] or None for code in CODES})


def notes(number, seed):
    chance = random.Random(seed)
    drawn = (chance.sample(CODES[12:], 2) for _ in range(number))
    return hicu.Corpus(
        hicu.Document(f"{seed}-{at}", " ".join(f"x{c} y{c[0]}" for c in own), own) for at, own in enumerate(drawn)
    )


@given(random_trees(most=40), strategies.integers(2, 8))
def test_groups_hold_each_code_once_and_are_neither_too_large_nor_too_small(drawn, largest):
    tree = LabelTree(*drawn)
    groups = _groups(tree, tree.leaf, largest)
    assert sorted(np.concatenate(groups)) == list(range(len(tree.leaf)))
    assert all(len(group) <= largest for group in groups)
    assert all(len(group) >= largest // 2 for group in groups[:-1])


def test_groups_end_where_the_tree_forks():
    tree = LabelTree(WIDE, CODES[:11:-1])
    assert [{tree.labels[at][0] for at in group} for group in _groups(tree, tree.leaf, 16)] == [{c} for c in CODES[:12]]


def test_a_shortlist_finds_the_codes_gives_them_their_exact_scores_and_says_how_aucs_were_got():
    settings = {"shortlist": 40, "dimensions": 32, "epochs": 3, "titles": False, "correction": "none", "batch_size": 16}
    settings |= {"learning_rate": 0.02, "word_vectors": "random", "precision": "fp32", "dropout": 0}
    coder, test = hicu.train(notes(800, 0), WIDE, dev=notes(50, 1), model="hicu", settings=settings), notes(60, 2)
    scorer, results = model_of(coder).scorer, hicu.evaluate(coder, test)
    some, every = scorer.score(test.texts), scorer.every_score(test.texts).toarray()
    assert np.diff(some.indptr).max() <= 45
    assert some.data == pytest.approx(every[some.nonzero()], abs=1e-6)
    assert results["map"] > 0.9
    truth = [[label in document.codes for label in scorer.labels] for document in test]
    assert results["micro_auc"] == pytest.approx(roc_auc_score(np.ravel(truth), every.ravel()))
    assert "apart from the shortlist" in results["auc_scores"]
