"""A coder from the terminology alone."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from hicu.corpus.documents import Corpus
from hicu.errors import HicuError
from hicu.hierarchy.tree import Hierarchy
from hicu.io.storage import read_json, write_json
from hicu.scorers.base import Run, ScoredBatch, Scorer, Task
from hicu.scorers.long_notes import read_in_parts
from hicu.scorers.terms.coding import NoteCoder
from hicu.scorers.terms.matcher import Matcher
from hicu.settings.schema import TERMS_KEYS
from hicu.utils.sparse import Matrix

_MOST_TO_CALIBRATE = 5000
_LONGEST_WHOLE = 500_000  # characters. A longer note is read in parts, which bounds memory but keeps no findings


class TermsScorer(Scorer):
    keys = TERMS_KEYS
    cheap = True
    untrained_threshold = 0.45

    def __init__(self, matcher: Matcher, negation: bool, family_history: bool) -> None:
        self.matcher = matcher
        self.labels = matcher.labels
        self.coder = NoteCoder(matcher, negation=negation, family_history=family_history)

    @classmethod
    def fit(cls, task: Task, run: Run) -> Self:
        matcher, _ = Matcher.build(task, every_title=False)
        if not len(matcher.index.label):
            raise HicuError(f"{task.hierarchy.name} has no titles to match. Add a title column, or train on a corpus.")
        run.facts["terms"] = len(matcher.index.label)
        return cls(matcher, task.settings.negation, task.settings.family_history)

    @classmethod
    def fit_and_hold_out(cls, task: Task, run: Run) -> tuple[Self, Corpus, Matrix]:
        """Nothing is learnt from the corpus, so all of it can serve to calibrate."""
        scorer = cls.fit(task, run)
        documents = task.everything if task.may_refit else task.dev
        sample = documents.subset(range(0, len(documents), len(documents) // _MOST_TO_CALIBRATE + 1))
        return scorer, sample, scorer.score(sample.texts)

    def read(self, texts: Sequence[str]) -> ScoredBatch:
        if max(map(len, texts), default=0) > _LONGEST_WHOLE:
            return read_in_parts(self.coder.read, texts)
        return self.coder.read(texts)

    def save(self, folder: Path) -> None:
        self.matcher.save(folder)
        write_json(folder / "context.json", self.coder.switches._asdict())

    @classmethod
    def load(cls, folder: Path, hierarchy: Hierarchy, version: int) -> Self:
        return cls(Matcher.load(folder, hierarchy), **read_json(folder / "context.json"))
