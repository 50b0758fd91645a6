"""One gradient-boosted ranker for all codes, so that what it learns carries over to codes with no example."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import logit

from hicu.io.storage import read_json, write_json
from hicu.scorers.stack.plan import Plan

_OPTIONS = {
    "objective": "binary",
    "learning_rate": 0.06,
    "num_leaves": 31,
    "min_data_in_leaf": 20,
    "lambda_l2": 10.0,
    "max_delta_step": 3.0,
    "feature_fraction": 0.4,
    "max_bin": 127,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}
_TREES, _PHRASE_TREES, _FIRST_TREES = 300, 500, 60
_HOPELESS = -4.8  # log-odds
_ENOUGH = 2000  # candidates


def table(columns: Mapping[str, np.ndarray]) -> np.ndarray:
    """(candidates, features), with the terminology's own score first."""
    return np.stack(
        [columns[name] for name in sorted(columns, key=lambda name: (name != "score", name))], axis=1, dtype=np.float32
    )


def _start(features: np.ndarray) -> np.ndarray:
    """The trees correct the terminology's score, so with too few notes to learn from, that is what remains."""
    return logit(0.005 + 0.5 * features[:, 0].astype(np.float64))


class Ranker:
    def __init__(self, trees: str) -> None:
        import lightgbm

        self.trees = trees
        self._booster: Any = lightgbm.Booster(model_str=trees) if trees else None

    @classmethod
    def fit(cls, features: np.ndarray, right: np.ndarray, plan: Plan) -> "Ranker":
        import lightgbm

        if len(features) < 2 * 20:
            return cls("")
        data = lightgbm.Dataset(features, right, init_score=_start(features))
        # A candidate that no term matches weighs 0.005 at first, so in a small corpus no leaf could weigh enough.
        leaf = {"min_sum_hessian_in_leaf": min(1.0, len(features) / _ENOUGH)}
        # A phrase has one right candidate, so there are few to learn from, and random splits overfit them less.
        options = _OPTIONS | leaf | {"seed": plan.seed, "extra_trees": plan.phrases}
        return cls(lightgbm.train(options, data, _PHRASE_TREES if plan.phrases else _TREES).model_to_string())

    def log_odds(self, features: np.ndarray) -> np.ndarray:
        """Most candidates are plainly wrong after the first trees, and the rest are not run on them."""
        odds = _start(features)
        if self._booster and len(features):
            odds += self._booster.predict(features, raw_score=True, num_iteration=_FIRST_TREES)
            hopeful = odds > _HOPELESS
            if hopeful.any() and self._booster.num_trees() > _FIRST_TREES:
                odds[hopeful] += self._booster.predict(features[hopeful], raw_score=True, start_iteration=_FIRST_TREES)
        return odds

    def save(self, folder: Path) -> None:
        write_json(folder / "ranker.json", {"trees": self.trees})

    @classmethod
    def load(cls, folder: Path) -> "Ranker":
        return cls(**read_json(folder / "ranker.json"))
