"""The stack as a scorer."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from hicu.corpus.documents import Corpus
from hicu.hierarchy.tree import Hierarchy
from hicu.io.storage import read_json, write_json
from hicu.scorers import scorer_class
from hicu.scorers.base import Run, ScoredBatch, Scorer, Task
from hicu.scorers.stack.blend import Blend
from hicu.scorers.stack.features import Describer, Shape
from hicu.scorers.stack.fitting import assist_stack, fit_stack
from hicu.scorers.stack.knowledge import Knowledge
from hicu.scorers.stack.likeness import Likenesses
from hicu.scorers.stack.members import Members
from hicu.scorers.stack.memory import Memory
from hicu.scorers.stack.ranker import Ranker
from hicu.scorers.terms.matcher import Matcher
from hicu.settings.schema import NETWORK_KEYS, STACK_KEYS, TERMS_KEYS, Settings
from hicu.utils.sparse import Matrix


class StackScorer(Scorer):
    keys = TERMS_KEYS | STACK_KEYS | NETWORK_KEYS

    def __init__(self, members: Members) -> None:
        self.members, self.labels = members, members.describer.matcher.labels

    @classmethod
    def fit(cls, task: Task, run: Run) -> Self:
        return cls.fit_and_hold_out(replace(task, may_refit=False), run)[0]

    @classmethod
    def check(cls, settings: Settings) -> None:
        """Without a setting that can be wrong, torch need not be loaded."""
        may_be_wrong = {"encoder", "pretrained", "word_vectors", "shortlist", "device", "tensorboard"}
        if settings.network is not False and may_be_wrong & settings.model_fields_set:
            scorer_class("hicu").check(settings)

    @classmethod
    def assist(cls, task: Task, run: Run) -> None:
        assist_stack(task, run)

    @classmethod
    def fit_and_hold_out(cls, task: Task, run: Run) -> tuple[Self, Corpus, Matrix]:
        members, held_out, scores = fit_stack(task, run)
        return cls(members), held_out, scores

    def read(self, texts: Sequence[str]) -> ScoredBatch:
        return self.members.read(texts)

    def save(self, folder: Path) -> None:
        members = self.members
        for part in (
            members.describer.matcher,
            members.describer.knowledge,
            members.ranker,
            members.alike,
            members.memory,
            members.blend,
        ):
            if part:
                part.save(folder)
        present = {"phrases": bool(members.memory), "network": bool(members.blend)}
        write_json(
            folder / "stack.json", present | {"negation": members.negation, "family_history": members.family_history}
        )

    @classmethod
    def load(cls, folder: Path, hierarchy: Hierarchy, version: int) -> Self:
        stored, matcher = read_json(folder / "stack.json"), Matcher.load(folder, hierarchy)
        members = Members(
            Describer(matcher, Shape(matcher, hierarchy), Knowledge.load(folder)),
            Ranker.load(folder),
            Likenesses.load(folder, matcher.index, stored["phrases"]),
            Memory.load(folder, matcher.labels) if stored["phrases"] else None,
            Blend.load(folder, hierarchy, version, matcher.labels) if stored["network"] else None,
            stored["negation"],
            stored["family_history"],
        )
        return cls(members)
