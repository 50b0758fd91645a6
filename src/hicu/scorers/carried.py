"""A scorer, a picker and a surface as they were fitted, speaking the codes of another release.

`names` gives each fitted code its code in that release. A code that it lacks has none, and several may share one.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np

from hicu.decisions.findings import Finding
from hicu.hierarchy.surface import Entry, Surface
from hicu.hierarchy.tree import Hierarchy
from hicu.scorers.base import Run, ScoredBatch, Scorer, Task
from hicu.scorers.local import LeafPicker
from hicu.text.tokens import Span
from hicu.utils.sparse import Matrix, from_keys, row_of_entries


class CarriedScorer(Scorer):
    """Labels that merge get the best of their scores, and its evidence."""

    def __init__(self, fitted: Scorer, names: Mapping[str, str]) -> None:
        self.fitted = fitted
        self._names = names
        sources = defaultdict(list)
        for position, label in enumerate(fitted.labels):
            if label in names:
                sources[names[label]].append(position)
        self.labels, self._sources = list(sources), dict(sources)
        column = {label: position for position, label in enumerate(self.labels)}
        self._columns = np.array([column[names[label]] if label in names else -1 for label in fitted.labels])

    @classmethod
    def fit(cls, task: Task, run: Run) -> Self:
        raise TypeError("Fit the scorer that is to be carried.")

    @classmethod
    def load(cls, folder: Path, hierarchy: Hierarchy, version: int) -> Self:
        raise TypeError("Load the scorer that is to be carried.")

    def save(self, folder: Path) -> None:
        self.fitted.save(folder)

    def read(self, texts: Sequence[str]) -> ScoredBatch:
        batch = self.fitted.read(texts)
        names = self._names

        def sources(row: int, columns: Sequence[int]) -> list[int]:
            return [self._source(batch.scores, row, self.labels[column]) for column in columns]

        def evidence(row: int, columns: Sequence[int]) -> list[list[Span]]:
            return batch.evidence(row, sources(row, columns))

        def reasons(row: int, columns: Sequence[int]) -> list[list[str]]:
            return batch.reasons(row, sources(row, columns))

        def findings(row: int) -> list[Finding]:
            found = batch.findings(row) if batch.findings else ()
            return [
                replace(finding, code=names[finding.code], manifestation=names.get(finding.manifestation, ""))
                for finding in found
                if finding.code in names
            ]

        remembered = {(row, int(self._columns[column])) for row, column in batch.remembered}
        return batch._replace(
            scores=self._merged(batch.scores),
            evidence=evidence,
            remembered=remembered,
            reasons=reasons,
            findings=findings,
        )

    def every_score(self, texts: Sequence[str]) -> Matrix | None:
        scores = self.fitted.every_score(texts)
        return None if scores is None else self._merged(scores)

    def fitted_label(self, text: str, label: str) -> str:
        """The fitted label that gives this one its score for a text."""
        sources = self._sources[label]
        return self.fitted.labels[self._source(self.fitted.score([text]), 0, label) if sources[1:] else sources[0]]

    def _source(self, scores: Matrix, row: int, label: str) -> int:
        sources = self._sources[label]
        return max(sources, key=lambda source: scores[row, source]) if sources[1:] else sources[0]

    def _merged(self, scores: Matrix) -> Matrix:
        columns = self._columns[scores.indices]
        keys = (row_of_entries(scores).astype(np.int64) * len(self.labels) + columns)[columns >= 0]
        order = np.argsort(keys, kind="stable")
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        most = np.maximum.reduceat(scores.data[columns >= 0][order], starts)
        return from_keys(keys[order[starts]], most, (scores.shape[0], len(self.labels)))


class CarriedPicker(LeafPicker):
    """Where the pick is a code that is gone, the node stays."""

    def __init__(self, fitted: LeafPicker, scorer: CarriedScorer, names: Mapping[str, str]) -> None:
        self._fitted, self._scorer, self._names, self.method = fitted, scorer, names, fitted.method

    def pick(self, text: str, nodes: Iterable[str]) -> dict[str, str]:
        picks = self._fitted.pick(text, [self._scorer.fitted_label(text, node) for node in nodes])
        return {self._names[node]: self._names[code] for node, code in picks.items() if code in self._names}

    def save(self, folder: Path) -> None:
        self._fitted.save(folder)


class CarriedSurface(Surface):
    """A release may move one entry beneath another. Both are still labels, so the deeper one stands for a code."""

    def __init__(self, fitted: Surface, names: Mapping[str, str]) -> None:
        super().__init__(dict.fromkeys(Entry(names[code], scope) for code, scope in fitted.entries if code in names))

    def meetings(self, code: str, hierarchy: Hierarchy) -> list[Entry]:
        return super().meetings(code, hierarchy)[-1:]
