"""The stack as a scorer."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from hicu.corpus.documents import Corpus
from hicu.hierarchy.tree import Hierarchy
from hicu.scorers.base import Run, ScoredBatch, Scorer, Task
from hicu.scorers.long_notes import LONGEST_PART, read_in_parts
from hicu.scorers.stack.ensemble import Ensemble
from hicu.scorers.stack.fitting import assist_stack, fit_stack
from hicu.scorers.stack.format_1 import load_format_1
from hicu.scorers.stack.members import MEMBERS
from hicu.settings.schema import NETWORK_KEYS, STACK_KEYS, TERMS_KEYS, Settings
from hicu.utils.sparse import Matrix


class StackScorer(Scorer):
    keys = TERMS_KEYS | STACK_KEYS | NETWORK_KEYS

    def __init__(self, ensemble: Ensemble) -> None:
        self.ensemble = ensemble
        self.labels = ensemble.resources.labels

    @classmethod
    def fit(cls, task: Task, run: Run) -> Self:
        return cls.fit_and_hold_out(replace(task, may_refit=False), run)[0]

    @classmethod
    def check(cls, settings: Settings) -> None:
        for member in MEMBERS.values():
            member.check(settings)

    @classmethod
    def assist(cls, task: Task, run: Run) -> None:
        assist_stack(task, run)

    @classmethod
    def fit_and_hold_out(cls, task: Task, run: Run) -> tuple[Self, Corpus, Matrix]:
        ensemble, held_out = fit_stack(task, run)
        return cls(ensemble), held_out.documents, held_out.scores

    def read(self, texts: Sequence[str]) -> ScoredBatch:
        if max(map(len, texts), default=0) > LONGEST_PART:
            return read_in_parts(self.ensemble.read, texts)
        return self.ensemble.read(texts)

    def save(self, folder: Path) -> None:
        self.ensemble.save(folder)

    @classmethod
    def load(cls, folder: Path, hierarchy: Hierarchy, version: int) -> Self:
        return cls(load_format_1(folder, hierarchy) if version == 1 else Ensemble.load(folder, hierarchy, version))
