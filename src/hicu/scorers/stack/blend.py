"""The HiCu network as a member. It is too dear to fit once per fold, so a small second model weighs it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import expit, logit

from hicu.corpus.documents import Corpus
from hicu.decisions.calibration import fit_logistic, log_odds
from hicu.hierarchy.tree import Hierarchy
from hicu.io.storage import read_json, write_json
from hicu.scorers import scorer_class
from hicu.scorers.base import ScoredBatch, Scorer, batches
from hicu.text.tokens import Span
from hicu.utils.sparse import Matrix, at_entries, best, indicator, stacked, with_data

Evidence = Callable[[int, Sequence[int]], list[list[Span]]]
_PROPOSED = 100  # the network's best codes join the candidates
_FLOOR = 1e-4  # the score of a code that one side did not propose


class NetworkMember:
    def __init__(self, network: Scorer, labels: Sequence[str]) -> None:
        """Both lists of labels are sorted, and the network's are among the stack's."""
        self.network, self._width = network, len(labels)
        self._labels = indicator([network.labels], labels).indices

    def read(self, texts: Sequence[str]) -> ScoredBatch:
        """In the stack's columns."""
        scores, evidence, *_ = self.network.read(texts)
        moved = Matrix((scores.data, self._labels[scores.indices], scores.indptr), shape=(len(texts), self._width))
        return ScoredBatch(moved, lambda row, labels: evidence(row, np.searchsorted(self._labels, labels).tolist()))

    def filling_in(self, evidence: Evidence, network: ScoredBatch) -> Evidence:
        """The same evidence, with the most attended words for a code that has none."""

        def filled(row: int, labels: Sequence[int]) -> list[list[Span]]:
            spans = dict(zip(labels, evidence(row, labels), strict=True))
            if lacking := [label for label in labels if not spans[label] and label in self._labels]:
                spans |= zip(lacking, network.evidence(row, lacking), strict=True)
            return [spans[label] for label in labels]

        return filled


@dataclass(frozen=True)
class Blend:
    """A correction to the ranker's log-odds, fitted on texts that neither it nor the network learnt from."""

    member: NetworkMember
    weights: np.ndarray

    @classmethod
    def fit(cls, member: NetworkMember, held: Corpus, ranked: Matrix, labels: list[str]) -> tuple["Blend", Matrix]:
        """The blend, and its scores for the held-out documents."""
        network = stacked([member.read(batch).scores for batch in batches(held.texts, len)])
        candidates, start, features = _described(ranked, network)
        right = at_entries(indicator((document.codes for document in held), labels), candidates)
        blend = cls(member, fit_logistic(features, right, 3 * np.eye(features.shape[1]), offset=start))
        return blend, blend(ranked, network)

    def __call__(self, ranked: Matrix, network: Matrix) -> Matrix:
        candidates, start, features = _described(ranked, network)
        return with_data(candidates, expit(start + features @ self.weights[:-1] + self.weights[-1]).astype(np.float32))

    def save(self, folder: Path) -> None:
        (folder / "network").mkdir()
        self.member.network.save(folder / "network")
        write_json(folder / "blend.json", self.weights.tolist())

    @classmethod
    def load(cls, folder: Path, hierarchy: Hierarchy, version: int, labels: Sequence[str]) -> "Blend":
        member = NetworkMember(scorer_class("hicu").load(folder / "network", hierarchy, version), labels)
        return cls(member, np.array(read_json(folder / "blend.json")))


def _described(ranked: Matrix, network: Matrix) -> tuple[Matrix, np.ndarray, np.ndarray]:
    """The candidates of both, the ranker's log-odds, and features that are 0 where the network lacks a code."""
    candidates = ranked + best(network, _PROPOSED)
    first, second = at_entries(ranked, candidates), at_entries(network, candidates)
    start, own = (log_odds(np.maximum(scores, _FLOOR)) for scores in (first, second))
    features = [np.ones_like(start), own - start, start, np.maximum(own - logit(0.05), 0), first == 0]
    return candidates, start, np.stack(features, axis=1) * (second > 0)[:, None]
