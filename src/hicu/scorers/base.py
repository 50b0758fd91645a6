"""What every model family offers. No caller asks which one it holds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np

from hicu.corpus.documents import Corpus
from hicu.decisions.findings import Finding
from hicu.hierarchy.label_tree import LabelTree
from hicu.hierarchy.surface import Surface
from hicu.hierarchy.tree import Hierarchy
from hicu.io.checkpoints import Checkpoint
from hicu.settings.schema import Settings
from hicu.text.reading import Reading
from hicu.text.tokens import Span
from hicu.utils.processes import Place
from hicu.utils.sparse import Matrix, indicator, stacked

Item = TypeVar("Item")

BATCH_TEXTS = 256  # checkpoints of `predict` hold batches of this size


@dataclass(frozen=True)
class Task:
    """What a scorer learns from. Every code of `train` is among `labels`; `dev` may have others."""

    train: Corpus
    dev: Corpus
    labels: list[str]
    hierarchy: Hierarchy
    settings: Settings
    surface: Surface | None = None  # the corpora are already relabelled on it
    may_refit: bool = False  # dev was held out of the user's corpus, so a final fit may use it

    @cached_property
    def tree(self) -> LabelTree:
        return LabelTree(self.hierarchy, self.labels)

    @property
    def everything(self) -> Corpus:
        """All that a final fit may learn from."""
        return Corpus([*self.train, *self.dev]) if self.may_refit else self.train

    def truth(self, corpus: Corpus) -> Matrix:
        return indicator((document.codes for document in corpus), self.labels)


@dataclass(frozen=True)
class Run:
    """The seed, a way to report progress, the facts that a scorer wants on the model card, and where it runs."""

    seed: int = 0
    say: Callable[[str], None] = lambda line: None
    facts: dict[str, Any] = field(default_factory=dict)
    checkpoint: Checkpoint | None = None
    place: Place = field(default_factory=Place)


def _no_evidence(row: int, columns: Sequence[int]) -> list[list[Span]]:
    return [[] for _ in columns]


def _no_reasons(row: int, columns: Sequence[int]) -> list[list[str]]:
    return [[] for _ in columns]


class ScoredBatch(NamedTuple):
    """The scores of a batch of texts, and the evidence for any of them: `evidence(row, columns)`."""

    scores: Matrix
    evidence: Callable[[int, Sequence[int]], list[list[Span]]] = _no_evidence
    remembered: Collection[tuple[int, int]] = ()  # rows and columns of phrases that were always coded that way
    reasons: Callable[[int, Sequence[int]], list[list[str]]] = _no_reasons  # short sentences, for each column
    findings: Callable[[int], Sequence[Finding]] | None = None  # of a row, from a scorer that matches terms
    readings: Sequence[Reading] = ()  # of each row, from such a scorer


class Scorer(ABC):
    """Scores texts against `labels`, which name its columns."""

    keys: ClassVar[frozenset[str]] = frozenset()  # the settings that it reads, beside those common to all
    cheap: ClassVar[bool] = False  # worth fitting again on the documents that were held out
    untrained_threshold: ClassVar[float | None] = None  # set by a scorer that can do without a corpus
    labels: list[str]

    @classmethod
    @abstractmethod
    def fit(cls, task: Task, run: Run) -> Self: ...

    @classmethod
    def check(cls, settings: Settings) -> None:
        """Refuse, before any work is done, settings that the fit would."""
        return None

    @classmethod
    def assist(cls, task: Task, run: Run) -> None:
        """In a process that does not lead: share in whatever part of the fit can be shared."""
        return None

    @classmethod
    def fit_and_hold_out(cls, task: Task, run: Run) -> tuple[Self, Corpus, Matrix]:
        """The scorer to keep, and scores of documents from a fit that had not seen them, to decide and calibrate by."""
        scorer = cls.fit(task, run)
        scores = scorer.score(task.dev.texts)
        if cls.cheap and task.may_refit:
            run.say("Fitting again, with the held-out documents")
            scorer = cls.fit(replace(task, train=task.everything), run)
        return scorer, task.dev, scores

    @abstractmethod
    def read(self, texts: Sequence[str]) -> ScoredBatch:
        """Score one of `batches(texts)`."""

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    @classmethod
    @abstractmethod
    def load(cls, folder: Path, hierarchy: Hierarchy, version: int) -> Self:
        """`version` is the format of the model folder that holds `folder`."""

    def score(self, texts: Sequence[str]) -> Matrix:
        return stacked([self.read(batch).scores for batch in batches(texts, len)])

    def every_score(self, texts: Sequence[str]) -> Matrix | None:
        """Scores for all labels, from a scorer that usually takes a shortcut to some of them."""
        return None

    def queries_by_level(self) -> list[tuple[list[str], np.ndarray]]:
        """The codes of each level that it trained on, with the vectors by which they attend to a text."""
        return []


def batches(items: Iterable[Item], characters: Callable[[Item], int], most: int = BATCH_TEXTS) -> Iterator[list[Item]]:
    """Consecutive items, in batches small enough to score at once. One that fills a batch is alone in it."""
    batch: list[Item] = []
    size = 0
    for item in items:
        if batch and characters(item) >= 100_000:
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += characters(item)
        if len(batch) == most or size >= 100_000:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
