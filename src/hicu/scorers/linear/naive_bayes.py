"""Fit multinomial naive Bayes. `features` is texts by features, and `truth` texts by labels."""

import numpy as np

from hicu.scorers.linear.weights import Weights
from hicu.utils.sparse import Matrix, with_data


def fit_naive_bayes(features: Matrix, truth: Matrix, smoothing: float, single_label: bool) -> Weights:
    """Margins are log joint probabilities for one code per text, and otherwise each label's log-odds."""
    mass = (features.T @ truth).tocsr()
    spread, texts, counts = smoothing * features.shape[1], features.shape[0], truth.sum(axis=0)
    label_mass, feature_mass = mass.sum(axis=0, dtype=np.float64), features.sum(axis=0, dtype=np.float64)
    per_label = np.log1p(mass.data / smoothing)
    per_mass = -np.log(label_mass + spread)
    bias, shared = np.log(np.maximum(counts, 1e-6)), np.zeros(features.shape[1])
    if not single_label:
        elsewhere = np.repeat(feature_mass, np.diff(mass.indptr))
        per_label = per_label + np.log((elsewhere + smoothing) / (np.maximum(elsewhere - mass.data, 0) + smoothing))
        shared = -np.log1p(feature_mass / smoothing)
        per_mass += np.log(np.maximum(feature_mass.sum() - label_mass, 0) + spread)
        bias = bias - np.log(np.maximum(texts - counts, 1e-6))
    return Weights(
        with_data(mass, per_label.astype(np.float32)), *(a.astype(np.float32) for a in (bias, shared, per_mass))
    )
