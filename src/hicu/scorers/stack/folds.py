"""Describe training texts with knowledge fitted without them, so that the ranker never learns to trust a leak."""

import random
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields
from typing import NamedTuple

import numpy as np

from hicu.corpus.documents import Corpus
from hicu.scorers.base import Run, Task, batches
from hicu.scorers.stack.features import Describer, Shape
from hicu.scorers.stack.knowledge import Knowledge
from hicu.scorers.stack.observing import Observation, Summary
from hicu.scorers.stack.plan import Plan
from hicu.scorers.stack.ranker import table
from hicu.scorers.terms.links import word_links
from hicu.scorers.terms.matcher import Matcher
from hicu.scorers.terms.wording import Phrasing, Trait, Wording
from hicu.utils.progress import reporter
from hicu.utils.sparse import Matrix, indicator, stacked

_LONGEST_TERM = 10  # words


class Rows(NamedTuple):
    """The candidates of some texts. `text` is a position in the corpus."""

    text: np.ndarray
    label: np.ndarray
    features: np.ndarray
    right: np.ndarray


def learnt_wordings(corpus: Corpus, language: str, phrases: bool) -> Iterator[tuple[int, str, Wording]]:
    """Evidence spans, and phrases with one code, each with its document's position and its code."""
    phrasing = Phrasing(language)
    for at, document in enumerate(corpus):
        said = [(code, document.text[start:end]) for code, start, end in document.spans]
        if phrases and len(document.codes) == 1:
            said.append((document.codes[0], document.text))
        for code, text in dict.fromkeys(said):
            if 0 < len((wording := phrasing.as_written(text)).words) <= _LONGEST_TERM:
                yield at, code, wording


class Folds:
    """`fold` gives each document's fold. The ranker's texts come from the first folds."""

    def __init__(self, task: Task, corpus: Corpus, fold: np.ndarray, plan: Plan, run: Run) -> None:
        self.task, self.corpus, self.fold, self.plan, self.run = task, corpus, fold, plan, run
        learnt = list(learnt_wordings(corpus, task.settings.language, plan.phrases))
        self.matcher, self.sources = Matcher.build(task, [(code, wording) for _, code, wording in learnt])
        self._source_fold = fold[[at for at, _, _ in learnt]]
        self.shape = Shape(self.matcher, task.hierarchy)
        self.truth = indicator((document.codes for document in corpus), self.matcher.labels)
        self._ranked: dict[int, list[tuple[list[int], Observation]]] = {}
        self._observe()

    def _uses(self, without: int) -> np.ndarray:
        return np.bincount(self.sources.learnt[self._source_fold != without], minlength=len(self.matcher.index.label))

    def _observe(self) -> None:
        index, settings, texts = self.matcher.index, self.task.settings, self.corpus.texts
        listed = ~index.has(Trait.LEARNT, np.arange(len(index.label)))
        report, room, chance = (
            reporter(self.run.say, "Matching terms"),
            self.plan.ranked_texts,
            random.Random(self.plan.seed),
        )
        positions: list[int] = []
        summaries = []
        for fold in np.unique(self.fold).tolist():
            links = self.matcher.links if listed.all() else word_links(index, listed | (self._uses(fold) > 0))
            members = [at for at in np.flatnonzero(self.fold == fold).tolist() if chance.random() < self.plan.sample]
            is_ranked = room > len(members) / 4 or not self._ranked  # a fit is not worth a few more texts
            for batch in batches(members, lambda at: len(texts[at])):
                seen = Observation(
                    [texts[at] for at in batch], self.matcher, links, settings.negation, settings.family_history
                )
                positions += batch
                summaries.append(seen.summary)
                if is_ranked and room > 0:
                    self._ranked.setdefault(fold, []).append((batch, seen))
                    room -= len(batch)
                report(len(positions) / (len(texts) * self.plan.sample))
        self._observed = np.array(positions)
        self._summary = [stacked([getattr(own, field.name) for own in summaries]) for field in fields(Summary)]

    def describer(self, without: int = -1) -> Describer:
        """With knowledge of every fold but one."""
        rows = np.flatnonzero(self.fold[self._observed] != without)
        seen, truth = Summary(*(matrix[rows] for matrix in self._summary)), self.truth[self._observed[rows]]
        others = np.flatnonzero(self.fold != without)
        examples = self.truth[others].sum(axis=0) / max(len(others), 1)
        knowledge = Knowledge.fit(seen, truth, examples, self._uses(without), self.matcher.index.label, self.plan)
        return Describer(self.matcher, self.shape, knowledge)

    def rows(self, alike: Callable[[Observation], Mapping[str, Matrix]]) -> Rows:
        report, parts = reporter(self.run.say, "Fitting members fold by fold"), []
        for done, (fold, observed) in enumerate(self._ranked.items(), 1):
            describe = self.describer(without=fold)
            for batch, seen in observed:
                keys, columns, _ = describe(seen, alike(seen))
                text, label = np.divmod(keys, len(self.matcher.labels))
                text = np.array(batch)[text]
                parts.append((text, label, table(columns), self.truth[text, label] if len(keys) else np.zeros(0)))
            report(done / (len(self._ranked) + 1))
        return Rows(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def ranked(self) -> list[int]:
        """The positions of the texts that `rows` describes."""
        return sorted(at for observed in self._ranked.values() for batch, _ in observed for at in batch)
