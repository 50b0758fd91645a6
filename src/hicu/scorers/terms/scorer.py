"""A coder from the terminology alone."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np

from hicu.corpus.documents import Corpus
from hicu.errors import HicuError
from hicu.hierarchy.tree import Hierarchy
from hicu.io.storage import read_json, write_json
from hicu.scorers.base import Run, ScoredBatch, Scorer, Task
from hicu.scorers.terms.matcher import ByCode, Matcher
from hicu.scorers.terms.mentions import Tokens, find_mentions, look_up
from hicu.scorers.terms.support import NOT_MEANT, support
from hicu.settings.schema import TERMS_KEYS
from hicu.utils.sparse import Matrix, from_keys

_MOST_TO_CALIBRATE = 5000


class TermsScorer(Scorer):
    keys = TERMS_KEYS
    cheap = True
    untrained_threshold = 0.45

    def __init__(self, matcher: Matcher, negation: bool, family_history: bool) -> None:
        self.matcher, self.labels = matcher, matcher.labels
        self.negation, self.family_history = negation, family_history

    @classmethod
    def fit(cls, task: Task, run: Run) -> Self:
        matcher, _ = Matcher.build(task)
        if not len(matcher.index.label):
            raise HicuError(f"{task.hierarchy.name} has no titles to match. Add a title column, or train on a corpus.")
        run.facts["terms"] = len(matcher.index.label)
        return cls(matcher, task.settings.negation, task.settings.family_history)

    @classmethod
    def fit_and_hold_out(cls, task: Task, run: Run) -> tuple[Self, Corpus, Matrix]:
        """Nothing is learnt from the corpus, so all of it can serve to calibrate."""
        scorer, documents = cls.fit(task, run), task.everything if task.may_refit else task.dev
        sample = documents.subset(range(0, len(documents), len(documents) // _MOST_TO_CALIBRATE + 1))
        return scorer, sample, scorer.score(sample.texts)

    def read(self, texts: Sequence[str]) -> ScoredBatch:
        matcher, tokens = self.matcher, Tokens(texts, self.matcher.index.language)
        mentions = find_mentions(tokens, look_up(tokens, matcher.lexicon, matcher.links), matcher.index)
        not_meant = (mentions.denied & self.negation) | (mentions.family & self.family_history)
        merit = support(mentions, matcher).score * np.where(not_meant, NOT_MEANT, 1.0)
        codes = ByCode(mentions, tokens, matcher, merit)
        repeats = codes.sentences(merit > 0.3)
        scores = merit[codes.best] ** (1 / (1 + 0.6 * np.log(np.maximum(repeats, 1))))
        matrix = from_keys(codes.keys, scores, (len(texts), len(self.labels)))
        return ScoredBatch(matrix, lambda row, columns: [codes.spans(row, column) for column in columns])

    def save(self, folder: Path) -> None:
        self.matcher.save(folder)
        write_json(folder / "context.json", {"negation": self.negation, "family_history": self.family_history})

    @classmethod
    def load(cls, folder: Path, hierarchy: Hierarchy, version: int) -> Self:
        return cls(Matcher.load(folder, hierarchy), **read_json(folder / "context.json"))
