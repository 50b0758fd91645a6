import numpy as np
import pytest
from helpers import PARENTS, TREE
from hiclass import metrics as hiclass
from scipy import sparse
from sklearn import metrics as sklearn

from hicu import Hierarchy
from hicu.hierarchy.system import CodeSystem, Node
from hicu.metrics.flat import Counts
from hicu.metrics.report import at_confidence, calibration_error, hierarchical, labels_digest
from hicu.metrics.scored import Scored

LABELS = [f"c{at}" for at in range(20)]


def report(*parts):
    return Scored(*parts).metrics()


def sets(marks):
    return [[LABELS[at] for at in np.flatnonzero(row)] for row in marks]


def random_case(seed):
    random = np.random.default_rng(seed)
    truth = random.random((40, 20)) < 0.15
    truth[:, 0], truth[:, 1] = False, ~truth[:, 2:].any(axis=1) | truth[:, 1]
    return truth, (0.7 * random.random(truth.shape) + 0.3 * truth).astype(np.float32)


@pytest.mark.parametrize("seed", range(5))
def test_metrics_agree_with_scikit_learn(seed):
    truth, scores = random_case(seed)
    answers, present = scores > 0.6, truth.any(axis=0)
    ours = report(sets(truth), sets(answers), sparse.csr_array(scores), LABELS, None, None)
    precision, recall, *_ = sklearn.precision_recall_fscore_support(truth, answers, average="macro", zero_division=0)
    in_order = np.take_along_axis(truth, np.argsort(-scores, axis=1), axis=1)
    expected = {
        "micro_f1": sklearn.f1_score(truth, answers, average="micro"),
        "micro_precision": sklearn.precision_score(truth, answers, average="micro"),
        "micro_recall": sklearn.recall_score(truth, answers, average="micro"),
        "macro_f1": sklearn.f1_score(truth[:, present], answers[:, present], average="macro"),
        "macro_f1_caml": 2 * precision * recall / (precision + recall),
        "micro_auc": sklearn.roc_auc_score(truth, scores, average="micro"),
        "macro_auc": sklearn.roc_auc_score(truth[:, present], scores[:, present], average="macro"),
        "macro_auc_codes": present.sum(),
        "map": sklearn.average_precision_score(truth, scores, average="samples"),
        **{f"p_at_{k}": in_order[:, :k].mean() for k in (1, 5, 8, 15)},
    }
    assert {name: ours[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(5))
def test_auc_takes_ties_and_absent_scores_as_scikit_learn_takes_ties_and_zeros(seed):
    truth, scores = random_case(seed)
    scores = np.where(scores < 0.5, 0, scores.round(1))
    ours, present = report(sets(truth), sets(truth), sparse.csr_array(scores), LABELS, None, None), truth.any(axis=0)
    assert ours["micro_auc"] == pytest.approx(sklearn.roc_auc_score(truth, scores, average="micro"))
    assert ours["macro_auc"] == pytest.approx(sklearn.roc_auc_score(truth[:, present], scores[:, present]))


def test_the_two_published_macro_f1s_differ():
    counts = Counts(hits=np.array([1, 1, 0]), given=np.array([1, 4, 0]), due=np.array([4, 1, 0]))
    assert (counts.macro_f1_caml, counts.macro_f1) == pytest.approx((0.4167, 0.4), abs=1e-4)


def test_a_code_that_the_model_cannot_give_is_a_miss():
    scores = sparse.csr_array(np.array([[0.9], [0.1]]))
    ours = report([["A", "new"], []], [["A"], []], scores, ["A"], None, {"A": 7})
    assert (ours["micro_recall"], ours["map"], ours["gold_assignments_outside_labels"]) == (0.5, 0.5, 1)
    assert (ours["macro_auc"], ours["macro_auc_all"]) == (1.0, 0.75)


def test_scores_by_frequency_are_those_of_each_band_alone():
    truth, scores = random_case(0)
    answers, seen = scores > 0.6, np.array([3] * 10 + [150] * 10)
    ours = report(
        sets(truth), sets(answers), sparse.csr_array(scores), LABELS, None, dict(zip(LABELS, seen, strict=True))
    )
    bands = {band["training_examples"]: band for band in ours["by_frequency"]}
    for name, codes in {"1-4": seen == 3, "100+": seen == 150}.items():
        assert bands[name]["micro_f1"] == pytest.approx(
            sklearn.f1_score(truth[:, codes], answers[:, codes], average="micro")
        )
    assert bands["5-19"]["gold_codes"] == 0


def test_metrics_leave_their_inputs_alone():
    truth, dense = random_case(0)
    scores = sparse.csr_array(dense)
    first, again = (report(sets(truth), sets(dense > 0.5), scores, LABELS, None, None) for _ in range(2))
    assert first == again
    assert (scores.toarray() == dense).all()


def test_hierarchical_f1_agrees_with_hiclass():
    gold, answers = np.random.default_rng(0).choice(list(PARENTS), (2, 50)).tolist()
    paths = [np.array([[*TREE.path(code), code, "", ""][:3] for code in side]) for side in (gold, answers)]
    ours = hierarchical([[code] for code in gold], [[code] for code in answers], TREE)
    assert list(ours.values()) == pytest.approx([hiclass.precision(*paths), hiclass.recall(*paths), hiclass.f1(*paths)])


def test_hierarchical_scores_use_every_parent_once_and_no_sole_root():
    parents = {"R": (), "A": ("R",), "B": ("A",), "C": ("A",), "D": ("B", "C")}
    diamond = Hierarchy([CodeSystem("d", "", (Node(code, parents=above) for code, above in parents.items()))])
    assert hierarchical([["D"]], [["C"]], diamond)["hierarchical_recall"] == 2 / 4


def test_swapping_one_label_changes_the_digest():
    assert labels_digest("ab") == labels_digest("ba") != labels_digest("ac")


def test_calibration_error_weighs_each_bins_gap_by_its_size():
    assert calibration_error(np.array([0.95, 0.95, 0.95, 0.15]), np.array([1, 1, 0, 0])) == pytest.approx(
        (0.85 + 0.15) / 4
    )


def test_an_ancestor_of_a_gold_code_is_right_but_not_at_the_gold_code():
    ours = at_confidence([["H1.1"], ["L1"], ["S"], ["H2"]], [{"H1.1": False}, {"L": True}, {"L2": False}, {}], TREE)
    assert (ours["precision"], ours["answered"], ours["answered_without_back_off"]) == (2 / 3, 0.75, 0.5)
    assert (ours["at_gold_code"], ours["mean_depth"]) == (0.25, 2)
