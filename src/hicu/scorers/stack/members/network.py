"""The HiCu network. It is too dear to fit once per fold, so a small logistic model weighs it after the ranker."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from scipy.special import expit, logit

from hicu.decisions.calibration import fit_logistic, log_odds
from hicu.decisions.thresholds import best_threshold
from hicu.io.storage import read_json, write_json
from hicu.scorers import scorer_class
from hicu.scorers.base import Run, ScoredBatch, Scorer, Task, batches
from hicu.scorers.stack.kinds import NOTES
from hicu.scorers.stack.members.base import HeldOut, Rescorer, first_found
from hicu.scorers.stack.plan import Plan, wanted
from hicu.scorers.stack.resources import Resources
from hicu.settings.schema import NETWORK_KEYS, STACK_KEYS, Settings, warn_of_unread
from hicu.text.tokens import Span
from hicu.utils.sparse import Matrix, at_entries, best, indicator, stacked, with_data

_MOST_LABELS = 2500
_PROPOSED = 100  # the network's best codes join the candidates
_FLOOR = 1e-4  # the score of a code that one side did not propose
_LIKELY = 0.05  # above this score the network's opinion gets a further weight
_PENALTY = 3.0


@dataclass(frozen=True, kw_only=True)
class Network(Rescorer):
    title = "HiCu network"
    needs_dev = True

    network: Scorer
    weights: np.ndarray  # of a correction to the ranker's log-odds

    @classmethod
    def suits(cls, plan: Plan) -> bool:
        is_wanted = wanted(plan.settings.network, plan.kind is NOTES and _has_network_settings(plan.settings))
        return is_wanted and bool(plan.task.train.code_counts())

    @classmethod
    def check(cls, settings: Settings) -> None:
        """Without a setting that can be wrong, torch need not be loaded."""
        may_be_wrong = {"encoder", "pretrained", "word_vectors", "shortlist", "device", "tensorboard"}
        if settings.network is not False and may_be_wrong & settings.model_fields_set:
            scorer_class("hicu").check(settings)

    @classmethod
    def left_out(cls, plan: Plan, run: Run) -> None:
        if plan.settings.network is None and plan.kind is NOTES:
            run.say(
                "The HiCu network is left out: on the corpora measured it adds under 0.01 of F1, and triples the time. "
                "--set network=true adds it."
            )
        read = STACK_KEYS | (Settings.model_fields.keys() - NETWORK_KEYS)
        warn_of_unread(plan.settings, read, "Without network=true, the stack")

    @classmethod
    def fit(cls, plan: Plan, run: Run, resources: Resources, held_out: HeldOut) -> tuple[Self, Matrix]:
        network = scorer_class("hicu").fit(on_commonest_codes(plan.task), run)
        member = cls(resources=resources, network=network, weights=np.zeros(0))
        truth = indicator((document.codes for document in held_out.documents), resources.labels)
        run.facts["dev micro-F1 of the ranker alone"] = round(best_threshold(truth, held_out.scores, truth.nnz)[1], 4)
        scores = stacked([member._read(batch).scores for batch in batches(held_out.documents.texts, len)])
        candidates, start, features = _described(held_out.scores, scores)
        penalty = _PENALTY * np.eye(features.shape[1])
        member = replace(member, weights=fit_logistic(features, at_entries(truth, candidates), penalty, offset=start))
        return member, member._blend(held_out.scores, scores)

    @classmethod
    def assist(cls, plan: Plan, run: Run) -> None:
        scorer_class("hicu").assist(on_commonest_codes(plan.task), run)

    def rescore(self, texts: Sequence[str], batch: ScoredBatch) -> ScoredBatch:
        network = self._read(texts)
        scores = self._blend(batch.scores, network.scores)
        return batch._replace(scores=scores, evidence=first_found([batch.evidence, network.evidence]))

    @cached_property
    def _columns(self) -> np.ndarray:
        """The stack's column of each of the network's labels. Both lists are sorted."""
        return indicator([self.network.labels], self.resources.labels).indices

    def _read(self, texts: Sequence[str]) -> ScoredBatch:
        """The network's scores and most attended words, in the stack's columns."""
        batch = self.network.read(texts)
        entries = (batch.scores.data, self._columns[batch.scores.indices], batch.scores.indptr)

        def evidence(row: int, labels: Sequence[int]) -> list[list[Span]]:
            known = [label for label in labels if label in self._columns]
            spans = batch.evidence(row, np.searchsorted(self._columns, known).tolist()) if known else []
            by_label = dict(zip(known, spans, strict=True))
            return [by_label.get(label, []) for label in labels]

        return ScoredBatch(Matrix(entries, shape=(len(texts), len(self.resources.labels))), evidence)

    def _blend(self, ranked: Matrix, network: Matrix) -> Matrix:
        candidates, start, features = _described(ranked, network)
        return with_data(candidates, expit(start + features @ self.weights[:-1] + self.weights[-1]).astype(np.float32))

    def save(self, folder: Path) -> None:
        (folder / "network").mkdir()
        self.network.save(folder / "network")
        write_json(folder / "blend.json", self.weights.tolist())

    @classmethod
    def load(cls, folder: Path, resources: Resources, version: int) -> Self:
        network = scorer_class("hicu").load(folder / "network", resources.hierarchy, version)
        return cls(resources=resources, network=network, weights=np.array(read_json(folder / "blend.json")))


def _has_network_settings(settings: Settings) -> bool:
    """Whoever sets the network up wants it. A copy of all settings, as on a model card, counts by its changes."""
    given = settings.model_fields_set
    if given >= Settings.model_fields.keys():
        given = set()
    return not (NETWORK_KEYS - {"download"}).isdisjoint({*given, *settings.model_dump(exclude_defaults=True)})


def on_commonest_codes(task: Task) -> Task:
    """The network's cost grows with its labels, and the terminology serves the rarest better.

    Only the codes that it trains on count. Were the held-out ones among its labels, the blend would learn that a code
    outside them is never right.
    """
    labels = {code for code, _ in task.train.code_counts().most_common(_MOST_LABELS)}
    train, dev = (part.recoded(lambda code: labels & {code}) for part in (task.train, task.dev))
    return replace(task, train=train, dev=dev, labels=sorted(labels))


def _described(ranked: Matrix, network: Matrix) -> tuple[Matrix, np.ndarray, np.ndarray]:
    """The candidates of both, the ranker's log-odds, and features that are 0 where the network lacks a code."""
    candidates = ranked + best(network, _PROPOSED)
    by_ranker, by_network = at_entries(ranked, candidates), at_entries(network, candidates)
    start = log_odds(np.maximum(by_ranker, _FLOOR))
    odds = log_odds(np.maximum(by_network, _FLOOR))
    features = [np.ones_like(start), odds - start, start, np.maximum(odds - logit(_LIKELY), 0), by_ranker == 0]
    return candidates, start, np.stack(features, axis=1) * (by_network > 0)[:, None]
