import numpy as np
import pytest
from mapie.risk_control.methods import compute_hoeffding_bentkus_p_value
from scipy.stats import binomtest

from hicu.decisions import risk_control
from hicu.decisions.risk_control import Audit, units_needed


def lowest_safe_threshold(audit, precision):
    return risk_control.lowest_safe_threshold(audit, precision, (0.98, 0.9, 0.6))


def independent(confidence, is_wrong):
    return Audit(np.asarray(confidence, float), np.asarray(is_wrong, bool), np.arange(len(confidence)))


@pytest.mark.parametrize("trials", [8, 64, 512])
@pytest.mark.parametrize("allowed", [0.02, 0.1])
def test_the_p_values_are_mapies(trials, allowed):
    errors = np.arange(trials // 4)
    for binary, ours in ((True, risk_control.binomial_p_value), (False, risk_control.hoeffding_bentkus_p_value)):
        due = compute_hoeffding_bentkus_p_value(errors / trials, trials, allowed, binary=binary).ravel()
        below = errors / trials < allowed  # above, MAPIE gives its Hoeffding term where that is smaller
        assert [ours(int(count), trials, allowed) for count in errors[below]] == pytest.approx(due[below], rel=1e-6)


@pytest.mark.parametrize(
    "error_at",
    [lambda c: 0.25 * (1 - c), lambda c: 0.0505 + 0 * c, lambda c: 0.02 + 0.2 * (np.abs(c - 0.93) < 0.02)],
    ids=["rising", "just too high everywhere", "a bump"],
)
def test_the_bound_holds_at_its_confidence_for_a_known_error_rate(error_at):
    random, fine = np.random.default_rng(0), np.linspace(0, 1, 20001) ** 0.2
    false_certificates = 0
    for _ in range(400):
        confidence = random.random(1500) ** 0.2
        threshold = lowest_safe_threshold(independent(confidence, random.random(1500) < error_at(confidence)), 0.95)
        false_certificates += threshold is not None and error_at(fine[fine >= threshold]).mean() > 0.05
    assert binomtest(false_certificates, 400, 0.05, alternative="greater").pvalue > 0.05


def test_it_passes_nearly_all_that_the_true_error_rate_allows():
    random = np.random.default_rng(0)
    confidence = random.random(20_000)
    threshold = lowest_safe_threshold(independent(confidence, random.random(20_000) > confidence), 0.9)
    assert 0.8 < threshold < 0.83  # above t, the mean error is (1 - t) / 2


def test_the_rows_that_it_asks_for_are_just_enough():
    needed = units_needed(0.98)
    assert lowest_safe_threshold(independent([0.99] * needed, [False] * needed), 0.98) == 0
    assert lowest_safe_threshold(independent([0.99] * (needed - 1), [False] * (needed - 1)), 0.98) is None


def test_many_rows_of_a_few_patients_prove_little():
    rows = np.arange(2000)
    assert lowest_safe_threshold(Audit(np.full(2000, 0.99), rows < 0, rows % 20), 0.98) is None
    assert lowest_safe_threshold(Audit(np.full(2000, 0.99), rows < 0, rows % 500), 0.98) == 0


def test_one_patient_with_many_wrong_rows_counts_for_all_of_them():
    rows = np.arange(3000)
    assert lowest_safe_threshold(Audit(np.full(3000, 0.99), rows < 200, np.maximum(rows, 199)), 0.98) is None
