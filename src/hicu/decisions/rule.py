"""The rule that turns a scorer's scores into answers. All of it is fitted on held-out documents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from hicu.decisions.backoff import Ancestors, Confidences, Lifted
from hicu.decisions.calibration import Curve, log_odds
from hicu.decisions.thresholds import best_threshold
from hicu.hierarchy.label_tree import LabelTree
from hicu.hierarchy.tree import Hierarchy
from hicu.utils.sparse import Matrix, at_entries, best, indicator, kept, order_within, row_of_entries

_CONTENDERS = 100  # the best labels of a text, which calibration and back-off consider


class Choice(NamedTuple):
    """A label, or after a back-off the node above it, with its probability."""

    label: int
    score: float  # the label's, from the scorer
    probability: float
    ancestor: int | None = None


@dataclass(frozen=True)
class DecisionRule:
    single_label: bool
    threshold: float  # on the scorer's own scale; unused when the single best label is the answer
    labels: Curve | None = None
    ancestors: Ancestors | None = None

    @classmethod
    def fit(
        cls, gold: Sequence[Sequence[str]], scores: Matrix, tree: LabelTree, hierarchy: Hierarchy, single_label: bool
    ) -> "DecisionRule":
        truth, contenders = indicator(gold, tree.labels), best(scores, _CONTENDERS)
        threshold, _ = best_threshold(truth, scores, sum(map(len, gold)))
        curve = Curve.fit(log_odds(contenders.data), at_entries(truth, contenders))
        lifted = Lifted(contenders, curve(log_odds(contenders.data)), tree)
        right = [{above for code in codes for above in (*hierarchy.path(code), code)} for codes in gold]
        return cls(single_label, threshold, curve, Ancestors.fit(lifted, right))

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "DecisionRule":
        labels, above = stored["labels"], stored["ancestors"]
        ancestors = above and Ancestors(above["weights"], Curve(**above["curve"]))
        return cls(stored["single_label"], stored["threshold"], labels and Curve(**labels), ancestors)

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """The scores as they are, for a rule that had no data to calibrate on."""
        return self.labels(log_odds(scores)) if self.labels else scores

    @property
    def stated_threshold(self) -> float:
        """The threshold on the scale that users see."""
        return float(self.probabilities(np.array([self.threshold]))[0])

    def rankings(self, scores: Matrix, top: int) -> list[list[Choice]]:
        """The best labels of each text, in order."""
        return self._in_order(best(scores, top))

    def answers(self, scores: Matrix) -> list[list[Choice]]:
        """The best label of each text, or all that reach the threshold."""
        return self._in_order(best(scores, 1) if self.single_label else kept(scores, scores.data >= self.threshold))

    def _in_order(self, scores: Matrix) -> list[list[Choice]]:
        order = order_within(row_of_entries(scores), scores.data)
        choices = self._choices(scores.indices[order], scores.data[order])
        return [choices[start:end] for start, end in pairwise(scores.indptr.tolist())]

    def _choices(self, labels: np.ndarray, scores: np.ndarray) -> list[Choice]:
        return list(map(Choice, labels.tolist(), scores.tolist(), self.probabilities(scores).tolist()))

    def confident_answers(self, scores: Matrix, tree: LabelTree, levels: Sequence[float]) -> list[list[list[Choice]]]:
        """For each level of confidence and each text, the deepest nodes that reach it."""
        confidences = self._confidences(scores, tree)
        lifted = confidences.lifted

        def choices(pairs: np.ndarray) -> list[Choice]:
            pairs = pairs[: 1 if self.single_label else None]
            labels = lifted.label[pairs].tolist()
            ancestors = [int(lifted.node[pair]) if lifted.inner[pair] else None for pair in pairs]
            label_scores = lifted.score[pairs].tolist()
            return list(map(Choice, labels, label_scores, confidences.probability[pairs].tolist(), ancestors))

        return [list(map(choices, confidences.deepest(level))) for level in levels]

    def node_probabilities(self, scores: Matrix, tree: LabelTree) -> list[dict[str, float]]:
        """For each text, that of each node above its best labels. A rule that is not calibrated gives none."""
        by_text: list[dict[str, float]] = [{} for _ in range(scores.shape[0])]
        if self.ancestors:
            confidences = self._confidences(scores, tree)
            lifted = confidences.lifted
            for pair in np.flatnonzero(lifted.inner).tolist():
                by_text[lifted.text[pair]][tree.codes[lifted.node[pair]]] = float(confidences.probability[pair])
        return by_text

    def _confidences(self, scores: Matrix, tree: LabelTree) -> Confidences:
        assert self.ancestors, "only a calibrated rule can back off"
        contenders = best(scores, _CONTENDERS)
        return Confidences(Lifted(contenders, self.probabilities(contenders.data), tree), self.ancestors)
