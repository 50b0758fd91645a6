"""Choose the score at which a code becomes an answer."""

import numpy as np

from hicu.utils.sparse import Matrix, at_entries


def best_threshold(truth: Matrix, scores: Matrix, due: int) -> tuple[float, float]:
    """The threshold with the highest micro-F1, and that F1.

    `due` counts every gold code, those outside the matrix too. With no gold code in reach the threshold is 0.5.
    """
    positives = at_entries(scores, truth)
    cuts = np.sort(positives[positives > 0])  # F1 can peak only where a hit has just come in
    if not len(cuts):
        return 0.5, 0.0
    ordered = np.sort(scores.data)
    below = np.searchsorted(ordered, cuts)
    f1 = 2 * (len(cuts) - np.searchsorted(cuts, cuts)) / (len(ordered) - below + due)
    peak = int(f1.argmax())
    next_lower = ordered[below[peak] - 1] if below[peak] else 0.0
    midway = np.float32((next_lower + cuts[peak]) / 2)
    return float(midway if midway > next_lower else cuts[peak]), float(f1[peak])
