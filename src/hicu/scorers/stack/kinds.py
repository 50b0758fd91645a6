"""All that differs between a stack for notes and a stack for short phrases, apart from its members."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from hicu.corpus.documents import Corpus, Document
from hicu.corpus.splits import folds as patient_folds
from hicu.scorers.base import Task
from hicu.text.tokens import are_phrases, phrase_key

FOLDS = 10
HELD_OUT_FOLD = 0
_MOST_HELD_OUT_PHRASES = 20_000


class TextKind(ABC):
    name: str
    most_ranked: int  # texts that the ranker learns from
    trees: int
    learning_rate: float
    random_splits: bool
    parents_proposed: int  # how many of a text's best matches bring their parents as candidates

    @abstractmethod
    def terms_in(self, document: Document) -> list[tuple[str, str]]:
        """The codes and wordings that a coded document adds to the terminology."""

    @abstractmethod
    def split(self, task: Task, seed: int, dev_apart: bool) -> tuple[Corpus, np.ndarray]:
        """The documents to learn from, and the fold of each. With `dev_apart`, dev must be `HELD_OUT_FOLD`."""

    @abstractmethod
    def held_out(self, documents: Corpus, scored: Corpus) -> tuple[Corpus, list[int]]:
        """The documents to calibrate on, each with its position among those that were scored out of fold."""


class Notes(TextKind):
    name = "notes"
    most_ranked = 4000
    trees = 220
    learning_rate = 0.08
    random_splits = False
    parents_proposed = 0

    def terms_in(self, document: Document) -> list[tuple[str, str]]:
        return _marked(document)

    def split(self, task: Task, seed: int, dev_apart: bool) -> tuple[Corpus, np.ndarray]:
        """By patient."""
        folds = np.full(len(task.everything), HELD_OUT_FOLD)
        folds[: len(task.train)] = 1
        patients = {document.patient or row for row, document in enumerate(task.train)}
        if len(patients) > 1:
            for number, (_, rows) in enumerate(patient_folds(task.train, FOLDS - task.may_refit, seed), 1):
                folds[rows] = number
        return task.everything, folds

    def held_out(self, documents: Corpus, scored: Corpus) -> tuple[Corpus, list[int]]:
        return scored, list(range(len(scored)))


class Phrases(TextKind):
    name = "short phrases"
    most_ranked = 15_000
    trees = 250
    learning_rate = 0.1
    random_splits = True  # a phrase has one right candidate, so there are few to learn from, and these overfit less
    parents_proposed = 5

    def terms_in(self, document: Document) -> list[tuple[str, str]]:
        whole = [(document.codes[0], document.text)] if len(document.codes) == 1 else []
        return _marked(document) + whole

    def split(self, task: Task, seed: int, dev_apart: bool) -> tuple[Corpus, np.ndarray]:
        """Each phrase counts once, and is split by wording: the ranker is only needed for one never coded before."""
        distinct = {(phrase_key(document.text), document.codes): document for document in task.everything}
        keys = [key for key, _ in distinct]
        folds = np.array([1 + zlib.crc32(key.encode(errors="replace")) % FOLDS for key in keys])
        if dev_apart and task.may_refit:
            in_dev = set(map(phrase_key, task.dev.texts))
            folds[[key in in_dev for key in keys]] = HELD_OUT_FOLD
        return Corpus(distinct.values()), folds

    def held_out(self, documents: Corpus, scored: Corpus) -> tuple[Corpus, list[int]]:
        """A phrase counts as often as it was coded."""
        rows = {phrase_key(text): row for row, text in enumerate(scored.texts)}
        held = [document for document in documents if phrase_key(document.text) in rows]
        held = held[:: len(held) // _MOST_HELD_OUT_PHRASES + 1]
        return Corpus(held), [rows[phrase_key(document.text)] for document in held]


NOTES, PHRASES = Notes(), Phrases()
KINDS = {kind.name: kind for kind in (NOTES, PHRASES)}


def kind_of(texts: Sequence[str]) -> TextKind:
    return PHRASES if are_phrases(texts) else NOTES


def _marked(document: Document) -> list[tuple[str, str]]:
    return [(code, document.text[start:end]) for code, start, end in document.spans]
