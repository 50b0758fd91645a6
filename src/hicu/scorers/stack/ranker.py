"""One gradient-boosted ranker for all codes, so that what it learns carries over to codes with no example."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from hicu.io.storage import read_json, write_json
from hicu.scorers.stack.candidates import Columns
from hicu.scorers.stack.forest import MOST_LEAVES, Forest, parse_trees
from hicu.scorers.stack.plan import Plan

_LEAST_IN_LEAF = 20
_OPTIONS = {
    "objective": "binary",
    "num_leaves": MOST_LEAVES - 1,
    "min_data_in_leaf": _LEAST_IN_LEAF,
    "lambda_l2": 10.0,
    "max_delta_step": 3.0,
    "feature_fraction": 0.3,
    "max_bin": 127,
    "use_missing": False,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}
_UNMATCHED, _MATCHED = 0.005, 0.5  # the probability of a candidate before any tree: the first, plus the second x score
_FIRST_TREES = 60
_HOPELESS = -4.8  # log-odds
_ENOUGH = 2000  # candidates


def table(columns: Columns, names: Sequence[str]) -> np.ndarray:
    """Candidates by features, stored feature by feature."""
    return np.stack([columns[name] for name in names], dtype=np.float32).T


def _start(features: np.ndarray) -> np.ndarray:
    """The trees correct the first feature, a score that needs no training."""
    return logit(_UNMATCHED + _MATCHED * features[:, 0].astype(np.float64))


class Odds(NamedTuple):
    """The log-odds of candidates with no training, and what the trees add."""

    start: np.ndarray
    correction: np.ndarray

    def probabilities(self, weight: float) -> np.ndarray:
        return expit(self.start + weight * self.correction)


class Ranker:
    def __init__(self, trees: str, columns: list[str], weight: float = 1.0) -> None:
        """`trees` is LightGBM's text, and `columns` names their features in order. `weight` scales their sum."""
        self.trees = trees
        self.columns = columns
        self.weight = weight
        parsed = parse_trees(trees)
        self._stages = [Forest(stage) for stage in (parsed[:_FIRST_TREES], parsed[_FIRST_TREES:]) if stage]

    @classmethod
    def fit(cls, features: np.ndarray, columns: list[str], right: np.ndarray, plan: Plan) -> "Ranker":
        import lightgbm

        if len(features) < 2 * _LEAST_IN_LEAF:
            return cls("", columns)
        data = lightgbm.Dataset(features, right, init_score=_start(features))
        options = _OPTIONS | {
            # A candidate that no term matches weighs 0.005 at first, so in a small corpus no leaf could weigh enough.
            "min_sum_hessian_in_leaf": min(1.0, len(features) / _ENOUGH),
            "learning_rate": plan.kind.learning_rate,
            "extra_trees": plan.kind.random_splits,
            "seed": plan.seed,
        }
        return cls(lightgbm.train(options, data, plan.kind.trees).model_to_string(), columns)

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        return self.odds(features).probabilities(self.weight)

    def odds(self, features: np.ndarray) -> Odds:
        """Most candidates are plainly wrong after the first trees, and the rest are not run on them."""
        start = _start(features)
        odds = start.copy()
        hopeful, values = np.arange(len(odds)), features.T
        for forest in self._stages:
            odds[hopeful] += forest.margins(values)
            remains = np.flatnonzero(odds[hopeful] > _HOPELESS)
            hopeful, values = hopeful[remains], values.take(remains, axis=1)
        return Odds(start, odds - start)

    def save(self, folder: Path) -> None:
        write_json(folder / "ranker.json", {"trees": self.trees, "columns": self.columns, "weight": self.weight})

    @classmethod
    def load(cls, folder: Path) -> "Ranker":
        return cls(**read_json(folder / "ranker.json"))
