"""One gradient-boosted ranker for all codes, so that what it learns carries over to codes with no example."""

from collections.abc import Iterable, Sequence
from pathlib import Path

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
    "feature_fraction": 0.4,
    "max_bin": 127,
    "use_missing": False,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}
_STARTING_COLUMN = "score"
_UNMATCHED, _MATCHED = 0.005, 0.5  # the probability of a candidate before any tree: the first, plus the second x score
_FIRST_TREES = 60
_HOPELESS = -4.8  # log-odds
_ENOUGH = 2000  # candidates


def in_order(names: Iterable[str]) -> list[str]:
    """The column that the trees start from, and then the others."""
    return sorted(names, key=lambda name: (name != _STARTING_COLUMN, name))


def table(columns: Columns, names: Sequence[str]) -> np.ndarray:
    """Candidates by features, stored feature by feature."""
    return np.stack([columns[name] for name in names], dtype=np.float32).T


def _start(features: np.ndarray) -> np.ndarray:
    """The trees correct the terminology's score, so with too few notes to learn from, that is what remains."""
    return logit(_UNMATCHED + _MATCHED * features[:, 0].astype(np.float64))


class Ranker:
    def __init__(self, trees: str, columns: list[str]) -> None:
        """`trees` is LightGBM's text, and `columns` names their features in order."""
        self.trees, self.columns = trees, columns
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
        """Most candidates are plainly wrong after the first trees, and the rest are not run on them."""
        odds = _start(features)
        hopeful, values = np.arange(len(odds)), features.T
        for forest in self._stages:
            odds[hopeful] += forest.margins(values)
            remains = np.flatnonzero(odds[hopeful] > _HOPELESS)
            hopeful, values = hopeful[remains], values.take(remains, axis=1)
        return expit(odds)

    def save(self, folder: Path) -> None:
        write_json(folder / "ranker.json", {"trees": self.trees, "columns": self.columns})

    @classmethod
    def load(cls, folder: Path) -> "Ranker":
        return cls(**read_json(folder / "ranker.json"))
