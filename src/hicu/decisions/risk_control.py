"""Learn then Test (Angelopoulos et al. 2021): the lowest confidence at which answers may pass unreviewed.

Each threshold of a fixed grid has the hypothesis "more than the allowed share of the answers that reach it are wrong".
The grid is tested from the strictest threshold down by the fallback procedure (Wiens 2003): a few starting points share
the chance of a false certificate, and a threshold that passes hands its share on to the next. So the chance that any
threshold passes wrongly is at most `1 - CONFIDENCE`, whatever the sample's size and however the risk varies.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import bdtr, expit, rel_entr

CONFIDENCE = 0.95
GRID = np.append(expit(np.arange(12, -6, -0.025)), 0.0)  # even in log-odds. It may not depend on the sample
# A small sample has too few rows above a strict start, and a weak model too many errors above a loose one.
STARTS = 3
_MOST_UNITS = 10**7
_CURVE_POINTS = 100


@dataclass(frozen=True)
class Audit:
    """One entry for each audited text."""

    confidence: np.ndarray  # -1 for an answer that may never pass
    is_wrong: np.ndarray
    unit: np.ndarray  # texts with the same number, such as one patient's, are not independent

    @cached_property
    def has_shared_units(self) -> bool:
        return len(np.unique(self.unit)) < len(self.unit)

    def curve(self) -> list[dict[str, float]]:
        """Coverage and error at falling thresholds, for people to read."""
        may_pass = self.confidence[self.confidence >= 0]
        shares = np.linspace(1, 0, _CURVE_POINTS + 1)[1:]
        thresholds = np.unique(np.quantile(may_pass, shares, method="lower"))[::-1] if len(may_pass) else ()
        masks = ((threshold, self.confidence >= threshold) for threshold in thresholds)
        return [
            {
                "threshold": float(threshold),
                "coverage": float(passes.mean()),
                "error": float(self.is_wrong[passes].mean()),
            }
            for threshold, passes in masks
        ]

    def refutes(self, passes: np.ndarray, precision: float) -> bool:
        """Whether the passed texts are wrong more often than `precision` and chance allow. Each unit is one trial."""
        units = len(np.unique(self.unit[passes]))
        if not units:
            return False
        errors = math.floor(self.is_wrong[passes].mean() * units + 1e-9)
        return errors > 0 and 1 - binomial_p_value(errors - 1, units, 1 - precision) < 1 - CONFIDENCE

    def p_value(self, threshold: float, precision: float) -> float:
        """Against "those that reach the threshold are right less often than `precision`", by text and by unit."""
        passes = self.confidence >= threshold
        wrong = self.is_wrong[passes]
        by_text = binomial_p_value(int(wrong.sum()), len(wrong), 1 - precision)
        if not self.has_shared_units or not len(wrong):
            return by_text
        _, unit = np.unique(self.unit[passes], return_inverse=True)
        losses = np.bincount(unit, wrong) / np.bincount(unit)
        return max(by_text, hoeffding_bentkus_p_value(float(losses.sum()), len(losses), 1 - precision))


def binomial_p_value(errors: int, trials: int, allowed: float) -> float:
    """The chance of so few errors, were each trial wrong with the allowed probability."""
    return float(bdtr(errors, trials, allowed)) if trials else 1.0


def hoeffding_bentkus_p_value(total_loss: float, trials: int, allowed: float) -> float:
    """The same for losses anywhere between 0 and 1 (Bates et al. 2021)."""
    mean = min(total_loss / trials, allowed)
    hoeffding = math.exp(-trials * (rel_entr(mean, allowed) + rel_entr(1 - mean, 1 - allowed)))
    bentkus = math.e * binomial_p_value(math.ceil(total_loss - 1e-9), trials, allowed)
    return min(hoeffding, bentkus)


def lowest_safe_threshold(audit: Audit, precision: float, starts: Sequence[float], floor: float = 0.0) -> float | None:
    """None if the audit supports no threshold. The `STARTS` starting points are chosen without sight of the sample."""
    thresholds = np.union1d(GRID[floor <= GRID], starts)[::-1]
    lowest = None
    level = 0.0
    for threshold in thresholds.tolist():
        level += starts.count(threshold) * (1 - CONFIDENCE) / STARTS
        if level and audit.p_value(threshold, precision) <= level:
            lowest = threshold
        else:
            level = 0.0
    return lowest


def units_needed(precision: float, error: float = 0.0, *, bounded_loss: bool = False) -> int:
    """About the fewest passing units, wrong at this rate, from which a certificate can come. Exact for no error."""
    level = (1 - CONFIDENCE) / STARTS
    p_value = hoeffding_bentkus_p_value if bounded_loss else binomial_p_value
    units = math.ceil(math.log(level) / math.log(precision))
    while units < _MOST_UNITS and p_value(round(error * units), units, 1 - precision) > level:
        units = math.ceil(units * 1.02)
    return units
