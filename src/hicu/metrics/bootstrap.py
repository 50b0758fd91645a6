"""A paired bootstrap interval for the difference between two systems, each run with several seeds.

Most metrics are a ratio of two sums, over texts or, for macro averages, over codes. `Terms` holds what is summed.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

Terms: TypeAlias = np.ndarray  # (2, units): the numerator's and the denominator's
_DRAWS = 2000


def difference_interval(first: Sequence[Terms], second: Sequence[Terms]) -> tuple[float, float] | None:
    """The middle 95% of mean(first) - mean(second), when the units and the seeds are both drawn again.

    Both sides get the same draw of units, and of seeds where they have as many.
    """
    sides, random = [np.stack(first), np.stack(second)], np.random.default_rng(0)
    units, differences = sides[0].shape[2], []
    for _ in range(_DRAWS):
        weights = np.bincount(random.integers(units, size=units), minlength=units).astype(np.float64)
        picks = random.random(max(map(len, sides)))
        sums = [(side @ weights)[(picks[: len(side)] * len(side)).astype(int)] for side in sides]
        if all(totals[:, 1].all() for totals in sums):  # a draw may hold no unit for which the metric is defined
            differences.append(np.mean(np.divide(*sums[0].T)) - np.mean(np.divide(*sums[1].T)))
    if not differences:
        return None
    low, high = np.quantile(differences, [0.025, 0.975])
    return float(low), float(high)
