"""Turn scores into probabilities, from how often such scores were right on held-out data."""

from dataclasses import dataclass

import numpy as np


def expit(margins: np.ndarray) -> np.ndarray:
    """As SciPy's, whose import would take longer than coding a note."""
    return np.exp(-np.logaddexp(0, -margins))


def log_odds(scores: np.ndarray) -> np.ndarray:
    clipped = np.clip(scores.astype(np.float64), 1e-30, 1 - 1e-7)
    return np.log(clipped) - np.log1p(-clipped)


def fit_logistic(
    features: np.ndarray,
    right: np.ndarray,
    penalty: np.ndarray,
    least: float | None = None,
    offset: np.ndarray | float = 0.0,
) -> np.ndarray:
    """Weights, then an intercept, under the quadratic `penalty` on the weights, each weight at least `least`.

    Targets are Platt's, a little inside 0 and 1, so that a few held-out cases never yield certainty.
    """
    from scipy.optimize import minimize

    positives = right.sum()
    targets = np.where(right > 0, (positives + 1) / (positives + 2), 1 / (len(right) - positives + 2))
    centre = features.mean(axis=0) if len(features) else 0.0
    centred = features - centre

    def cost(both: np.ndarray) -> tuple[float, np.ndarray]:
        weights, margins = both[:-1], offset + centred @ both[:-1] + both[-1]
        errors = expit(margins) - targets
        loss = (np.logaddexp(0, margins) - targets * margins).sum() + weights @ penalty @ weights / 2
        return loss, np.append(errors @ centred + penalty @ weights, errors.sum())

    bounds = [(least, None)] * features.shape[1] + [(None, None)]
    fitted = minimize(cost, np.append(np.full(features.shape[1], 0.1), 0), jac=True, method="L-BFGS-B", bounds=bounds).x
    return np.append(fitted[:-1], fitted[-1] - np.sum(centre * fitted[:-1]))


@dataclass(frozen=True)
class Curve:
    """A rising, piecewise linear map from one log-odds to another. It never changes a ranking."""

    knots: list[float]
    weights: list[float]  # the slope of each piece, then an intercept

    @classmethod
    def fit(cls, margins: np.ndarray, right: np.ndarray) -> "Curve":
        """With few right cases this is Platt scaling; more of them earn more pieces."""
        pieces = int(np.clip(right.sum() // 60, 1, 8))
        knots = np.unique(np.quantile(margins[right > 0], np.arange(1, pieces) / pieces)) if pieces > 1 else np.zeros(0)
        bends = np.diff(np.eye(len(knots) + 1), axis=0)
        penalty = 2 * bends.T @ bends + 0.01 * np.eye(len(knots) + 1)
        return cls(list(map(float, knots)), fit_logistic(_pieces(margins, list(knots)), right, penalty, 0.01).tolist())

    def __call__(self, margins: np.ndarray) -> np.ndarray:
        return expit(_pieces(margins, self.knots) @ self.weights[:-1] + self.weights[-1])


def _pieces(margins: np.ndarray, knots: list[float]) -> np.ndarray:
    return np.clip(margins[:, None], [-np.inf, *knots], [*knots, np.inf])
