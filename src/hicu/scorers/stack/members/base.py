"""What a member of the stack is.

A proposer works before the ranker: it proposes candidates and gives their features. It is fitted anew for each fold,
so that the ranker only learns from what it says of texts that it never saw. A rescorer works after the ranker, on its
scores, and is fitted once.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np

from hicu.corpus.documents import Corpus
from hicu.io.storage import read_arrays, write_arrays
from hicu.scorers.base import Run, ScoredBatch
from hicu.scorers.stack.candidates import Candidates, Columns
from hicu.scorers.stack.observation import Observation, Summary
from hicu.scorers.stack.plan import Plan
from hicu.scorers.stack.resources import Resources
from hicu.scorers.stack.vocabulary import Vectors
from hicu.scorers.stack.whole_mentions import WholeMentions
from hicu.settings.schema import Settings
from hicu.text.tokens import Span
from hicu.utils.sparse import Matrix

Built = TypeVar("Built")
Item = TypeVar("Item")
ByLabel = Callable[[int, Sequence[int]], list[list[Item]]]  # for a text's row, something of each label asked for


@dataclass(frozen=True, kw_only=True)
class TrainingSet:
    """What a proposer learns from: the texts of every fold but one, or of all."""

    plan: Plan
    run: Run
    resources: Resources
    summary: Summary
    vectors: Vectors
    mentions: WholeMentions  # in a large corpus, only those of the first texts
    truth: Matrix  # texts by labels
    label_share: np.ndarray  # the share of the texts that have each label, counted before any sampling
    term_texts: list[str]  # each term as it was first written
    built: dict[Any, Any]

    def once(self, build: Callable[["TrainingSet"], Built]) -> Built:
        """What `build` makes, shared by all folds. It must not look at the texts or their labels."""
        if build not in self.built:
            self.built[build] = build(self)
        return self.built[build]


@dataclass(frozen=True, kw_only=True)
class Opinion:
    """What a proposer makes of a batch of texts."""

    columns: Callable[[Candidates], Columns]  # named features, for the candidates of all members
    proposals: Sequence[np.ndarray] = ()  # keys of candidates
    evidence: ByLabel[Span] | None = None
    weak_evidence: ByLabel[Span] | None = None  # shown only if no member has any other
    reasons: ByLabel[str] | None = None


class HeldOut(NamedTuple):
    """Documents, and their scores from a stack that never saw them."""

    documents: Corpus
    scores: Matrix


@dataclass(frozen=True, kw_only=True)
class Member(ABC):
    """Unless it says otherwise, a member's other fields are arrays, and are saved as they are."""

    title: ClassVar[str]  # as training and the model card name it
    resources: Resources = field(repr=False)

    @classmethod
    def suits(cls, plan: Plan) -> bool:
        return True

    @classmethod
    def check(cls, settings: Settings) -> None:
        """Refuse, before any work is done, settings that the fit would."""
        return None

    @classmethod
    def left_out(cls, plan: Plan, run: Run) -> None:
        """Say whatever a user should know when the member does not suit."""
        return None

    def save(self, folder: Path) -> None:
        """`folder` is the member's own, and empty."""
        if arrays := {part.name: getattr(self, part.name) for part in fields(self) if part.name != "resources"}:
            write_arrays(folder / "arrays.safetensors", arrays)

    @classmethod
    def load(cls, folder: Path, resources: Resources, version: int) -> Self:
        arrays = read_arrays(folder / "arrays.safetensors") if len(fields(cls)) > 1 else {}
        return cls(resources=resources, **arrays)


class Proposer(Member):
    # A column of scores from 0 to 1 that needs no training. The ranker starts from that of the first member with one.
    starting_column: ClassVar[str] = ""

    @classmethod
    def fit(cls, training: TrainingSet) -> Self:
        return cls(resources=training.resources)

    @abstractmethod
    def examine(self, seen: Observation, vectors: Vectors) -> Opinion: ...


class Rescorer(Member):
    # It learns from the training set alone, so the only texts that it never saw are those of dev.
    needs_dev: ClassVar[bool] = False

    @classmethod
    @abstractmethod
    def fit(cls, plan: Plan, run: Run, resources: Resources, held_out: HeldOut) -> tuple[Self, Matrix]:
        """The member, and what it makes of the held-out scores."""

    @classmethod
    def assist(cls, plan: Plan, run: Run) -> None:
        """In a process that does not lead: share in whatever part of the fit can be shared."""
        return None

    @abstractmethod
    def rescore(self, texts: Sequence[str], batch: ScoredBatch) -> ScoredBatch: ...


def first_found(sources: Sequence[ByLabel[Item]]) -> ByLabel[Item]:
    """For each label, the evidence or the reasons of the first source that has some."""

    def find(row: int, labels: Sequence[int]) -> list[list[Item]]:
        found: dict[int, list[Item]] = {}
        lacking = labels
        for source in sources:
            found.update(zip(lacking, source(row, lacking), strict=True))
            if not (lacking := [label for label in lacking if not found[label]]):
                break
        return [found.get(label, []) for label in labels]

    return find
