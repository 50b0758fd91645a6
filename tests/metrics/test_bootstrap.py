import numpy as np
import pytest
from scipy import sparse, stats

from hicu.metrics.bootstrap import difference_interval
from hicu.metrics.scored import Scored


def test_terms_add_up_to_their_metrics():
    random, labels = np.random.default_rng(0), list("fbcdea")
    gold, answers = ([[c for c in "abcdefgh" if random.random() < 0.3] for _ in range(40)] for _ in range(2))
    scored = Scored(gold, answers, sparse.csr_array(random.random((40, 6))), labels)
    assert {name: top.sum() / bottom.sum() for name, (top, bottom) in scored.terms().items()} == pytest.approx(
        {name: scored.metrics()[name] for name in scored.terms()}
    )


def test_with_one_seed_the_interval_is_scipys_paired_bootstrap():
    random = np.random.default_rng(0)
    second = random.random(300)
    first = second + random.normal(0.02, 0.05, 300)
    plain = stats.bootstrap((first, second), lambda a, b: a.mean() - b.mean(), paired=True, method="percentile", rng=0)
    ours = difference_interval(*([np.stack([own, np.ones(300)])] for own in (first, second)))
    assert ours == pytest.approx(tuple(plain.confidence_interval), abs=7e-4)


def test_noise_between_seeds_widens_the_interval_and_equal_systems_have_none():
    level = [np.stack([np.full(50, value), np.ones(50)]) for value in (0.4, 0.5, 0.6)]
    assert difference_interval(level, level) == (0, 0)
    low, high = difference_interval(level, level[1:2])
    assert low < -0.05 < 0.05 < high


def test_a_draw_in_which_the_metric_is_undefined_does_not_count():
    rarely, always = np.stack([np.eye(20)[0]] * 2), np.ones((2, 20))
    assert difference_interval([rarely], [always]) == (0, 0)
    assert difference_interval([0 * rarely], [always]) is None
