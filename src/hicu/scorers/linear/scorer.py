"""The node collapse paper's two linear learners."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
from scipy.special import expit, softmax

from hicu.hierarchy.tree import Hierarchy
from hicu.io.storage import read_arrays, read_json, write_arrays, write_json
from hicu.scorers.base import Run, ScoredBatch, Scorer, Task
from hicu.scorers.linear.features import Features
from hicu.scorers.linear.naive_bayes import fit_naive_bayes
from hicu.scorers.linear.svc import fit_svc
from hicu.scorers.linear.weights import Weights
from hicu.text.tokens import Span, heaviest_words, word_spans
from hicu.utils.progress import reporter
from hicu.utils.sparse import Matrix, from_dense

_STORED_AS = ("own", "bias", "shared", "per_mass")  # the fields of `Weights`, in a model folder


class LinearScorer(Scorer):
    cheap = True
    sharpness: ClassVar[float]  # brings margins to about the scale of log-odds

    def __init__(self, labels: list[str], single_label: bool, features: Features, weights: Weights) -> None:
        self.labels, self.single_label, self.features, self.weights = labels, single_label, features, weights

    @staticmethod
    @abstractmethod
    def fit_weights(features: Matrix, truth: Matrix, task: Task, run: Run) -> Weights: ...

    @classmethod
    def fit(cls, task: Task, run: Run) -> Self:
        features = Features.learn(task.train.texts, task.settings.language)
        weights = cls.fit_weights(features(task.train.texts), task.truth(task.train), task, run)
        return cls(task.labels, bool(task.settings.single_label), features, weights)

    def read(self, texts: Sequence[str]) -> ScoredBatch:
        margins = self.sharpness * self.weights.margins(self.features(texts))

        def evidence(row: int, columns: Sequence[int]) -> list[list[Span]]:
            """The words that add most to each margin. A word that repeats counts where it first stands."""
            words = word_spans(texts[row])
            positions, features = self.features.by_word(texts[row])
            features, first = np.unique(features, return_index=True)
            weights = self.weights.per_label[features][:, list(columns)].toarray() * self.features.idf[features, None]
            by_word = (np.bincount(positions[first], of_label, len(words)) for of_label in weights.T)
            return [heaviest_words(texts[row], words, word_weights) for word_weights in by_word]

        return ScoredBatch(from_dense(softmax(margins, axis=1) if self.single_label else expit(margins)), evidence)

    def save(self, folder: Path) -> None:
        self.features.save(folder)
        write_json(folder / "linear.json", {"labels": self.labels, "single_label": self.single_label})
        write_arrays(folder / "linear.safetensors", dict(zip(_STORED_AS, self.weights, strict=True)))

    @classmethod
    def load(cls, folder: Path, hierarchy: Hierarchy, version: int) -> Self:
        weights = Weights(*map(read_arrays(folder / "linear.safetensors").__getitem__, _STORED_AS))
        return cls(**read_json(folder / "linear.json"), features=Features.load(folder), weights=weights)


class SvcScorer(LinearScorer):
    keys = frozenset({"svc_cost"})
    sharpness = 5.0

    @staticmethod
    def fit_weights(features: Matrix, truth: Matrix, task: Task, run: Run) -> Weights:
        return fit_svc(features, truth, task.settings.svc_cost, run.seed, reporter(run.say, "Fitting classifiers"))


class NaiveBayesScorer(LinearScorer):
    keys = frozenset({"nb_smoothing"})
    sharpness = 0.25

    @staticmethod
    def fit_weights(features: Matrix, truth: Matrix, task: Task, run: Run) -> Weights:
        return fit_naive_bayes(features, truth, task.settings.nb_smoothing, bool(task.settings.single_label))
