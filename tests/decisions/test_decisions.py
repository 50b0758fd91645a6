import numpy as np
import pytest
from helpers import random_trees
from hypothesis import given, strategies
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.metrics import f1_score

from hicu import Hierarchy
from hicu.decisions.backoff import Ancestors, Confidences, Lifted
from hicu.decisions.calibration import Curve
from hicu.decisions.rule import DecisionRule
from hicu.decisions.thresholds import best_threshold
from hicu.hierarchy.label_tree import LabelTree
from hicu.metrics.report import at_confidence
from hicu.utils.sparse import from_dense


@pytest.mark.parametrize("seed", range(10))
def test_the_threshold_is_the_best_of_all_and_so_no_worse_than_a_half(seed):
    random = np.random.default_rng(seed)
    truth = random.random((12, 6)) < 0.3
    scores = (0.1 + 0.6 * random.random(truth.shape) + 0.2 * truth).round(1).astype(np.float32)
    threshold, f1 = best_threshold(sparse.csr_array(truth), sparse.csr_array(scores), truth.sum())
    assert f1 == pytest.approx(f1_score(truth, scores >= threshold, average="micro"))
    assert f1 == pytest.approx(
        max(f1_score(truth, scores >= cut, average="micro") for cut in [0.5, *np.unique(scores)])
    )


def test_a_curve_recovers_a_bent_truth_and_keeps_the_ranking():
    random = np.random.default_rng(0)
    margins, probe = random.normal(0, 3, 20_000), np.linspace(-5, 5, 50)

    def truth(x):
        return expit(np.where(x < 0, 1.5 * x, 0.4 * x))

    curve = Curve.fit(margins, random.random(len(margins)) < truth(margins))
    assert np.abs(curve(probe) - truth(probe)).max() < 0.05
    assert (np.diff(curve(probe)) > 0).all()


def test_a_handful_of_right_answers_does_not_make_certainty():
    assert Curve.fit(np.array([5.0] * 4 + [-5.0] * 20), np.array([1] * 4 + [0] * 20))(np.array([5.0]))[0] < 0.9


@given(random_trees(), strategies.integers(0, 99), strategies.floats(0.05, 0.95))
def test_the_answers_are_the_deepest_nodes_that_reach_the_confidence(drawn, seed, confidence):
    tree, random = LabelTree(*drawn), np.random.default_rng(seed)
    scores = random.random((3, len(tree.labels))).astype(np.float32)
    lifted = Lifted(from_dense(scores), from_dense(scores).data, tree)
    confidences = Confidences(lifted, Ancestors(random.normal(size=6).tolist(), Curve([], [1.0, 0.0])))
    beneath = tree.lineage.toarray().T > 0
    for text, pairs in enumerate(confidences.deepest(confidence)):
        own = lifted.text == text
        probability = confidences.probability[own]
        assert lifted.total[own] == pytest.approx(beneath[:, tree.leaf] @ scores[text])
        assert lifted.most[own] == pytest.approx((beneath[:, tree.leaf] * scores[text]).max(axis=1))
        assert all(probability[node] == probability[beneath[node]].max() for node in range(len(tree)))
        reached = probability >= confidence
        assert set(lifted.node[pairs]) == {
            node for node in np.flatnonzero(reached) if reached[beneath[node]].sum() == 1
        }


def test_the_promise_holds_on_new_data_backing_off_answers_more_and_a_sole_root_is_no_answer():
    labels = [f"{group}{leaf}" for group in "ABCDE" for leaf in range(4)]
    hierarchy = Hierarchy.from_parents({label: label[0] for label in labels} | dict.fromkeys("ABCDE", "root"))
    tree, random = LabelTree(hierarchy, labels), np.random.default_rng(0)

    def sample(number):
        logits = 4 * random.normal(size=(number, 5)).repeat(4, axis=1) + 3 * random.normal(size=(number, 20))
        gold = [[random.choice(labels, p=row)] for row in softmax(logits, axis=1)]
        return gold, from_dense(softmax(2 * logits, axis=1))  # overconfident

    rule = DecisionRule.fit(*sample(2000), tree, hierarchy, single_label=True)
    gold, scores = sample(2000)
    (answers,) = rule.confident_answers(scores, tree, [0.9])
    given = [{tree.codes[c.ancestor or tree.leaf[c.label]]: bool(c.ancestor) for c in answer} for answer in answers]
    results = at_confidence(gold, given, hierarchy)
    assert results["precision"] >= 0.9
    assert 1 > results["answered"] > 1.5 * results["answered_without_back_off"]
    assert not any("root" in answer for answer in given)
