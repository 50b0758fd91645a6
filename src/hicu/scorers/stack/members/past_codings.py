"""How the team has coded each phrase before."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from hicu.corpus.documents import Document
from hicu.corpus.splits import folds as patient_folds
from hicu.errors import counted, some
from hicu.io.storage import read_json, write_json
from hicu.scorers.base import Run, ScoredBatch
from hicu.scorers.stack.kinds import FOLDS, PHRASES
from hicu.scorers.stack.members.base import HeldOut, Rescorer
from hicu.scorers.stack.plan import Plan
from hicu.scorers.stack.resources import Resources
from hicu.text.tokens import PHRASE_WORDS, Span, phrase_key
from hicu.utils.sparse import Matrix, from_rows, row_of_entries, stacked, with_data

logger = logging.getLogger(__name__)

_LONGEST = 2 * PHRASE_WORDS  # a longer text is a note, which no model should store
_RANKER_WORTH = 0.5  # in past codings; under 1, so that a phrase always coded one way keeps its code

Codings = tuple[int, Mapping[str, int]]  # how often a phrase was coded, and how often with each code


@dataclass(frozen=True, kw_only=True)
class PastCodings(Rescorer):
    title = "past codings"

    phrases: Mapping[str, Codings]

    @classmethod
    def suits(cls, plan: Plan) -> bool:
        return plan.kind is PHRASES

    @classmethod
    def fit(cls, plan: Plan, run: Run, resources: Resources, held_out: HeldOut) -> tuple[Self, Matrix]:
        everything, (documents, scores) = plan.task.everything, held_out
        member = cls(resources=resources, phrases=_count(everything))
        member._report_disagreements(everything)
        if not plan.task.may_refit:
            return member, member._draw_toward(member._look_up(documents.texts), scores)
        # Each held-out phrase gets what the member would say had it never seen that patient.
        row_of = {document.id: row for row, document in enumerate(documents)}
        order, parts = [], []
        for others, left_out in patient_folds(everything, FOLDS, plan.seed):
            if rows := [row_of[document.id] for document in everything.subset(left_out) if document.id in row_of]:
                unaware = replace(member, phrases=_count(everything.subset(others)))
                parts.append(member._draw_toward(unaware._look_up(documents.subset(rows).texts), scores[rows]))
                order += rows
        return member, stacked(parts)[np.argsort(order)]

    def rescore(self, texts: Sequence[str], batch: ScoredBatch) -> ScoredBatch:
        past = self._look_up(texts)
        unvaried = {
            (row, self._columns[code])
            for row, (times, codes) in enumerate(past)
            for code, count in codes.items()
            if count == times
        }

        def evidence(row: int, labels: Sequence[int]) -> list[list[Span]]:
            text = texts[row]
            whole = [Span(len(text) - len(text.lstrip()), len(text.rstrip()))]
            found = zip(labels, batch.evidence(row, labels), strict=True)
            return [whole if (row, label) in unvaried or not spans else spans for label, spans in found]

        def reasons(row: int, labels: Sequence[int]) -> list[list[str]]:
            times, codes = past[row]
            if not times:
                return batch.reasons(row, labels)
            counts = [codes.get(self.resources.labels[label], 0) for label in labels]
            found = zip(counts, batch.reasons(row, labels), strict=True)
            return [[_reason(count, times), *others] if count else others for count, others in found]

        scores = self._draw_toward(past, batch.scores)
        return batch._replace(scores=scores, evidence=evidence, remembered=unvaried, reasons=reasons)

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {label: column for column, label in enumerate(self.resources.labels)}

    def _look_up(self, texts: Sequence[str]) -> list[Codings]:
        return [self.phrases.get(phrase_key(text), (0, {})) for text in texts]

    def _draw_toward(self, past: Sequence[Codings], scores: Matrix) -> Matrix:
        votes = [
            {self._columns[code]: count / (times + _RANKER_WORTH) for code, count in codes.items()}
            for times, codes in past
        ]
        rest = np.array([_RANKER_WORTH / (times + _RANKER_WORTH) for times, _ in past], np.float32)
        return with_data(scores, scores.data * rest[row_of_entries(scores)]) + from_rows(votes, scores.shape[1])

    def _report_disagreements(self, documents: Iterable[Document]) -> None:
        """By place and codes: a phrase itself is note text, which stays out of logs."""
        places = {}
        for document in documents:
            key = phrase_key(document.text)
            times, codes = self.phrases.get(key, (0, {}))
            if key not in places and any(count < times for count in codes.values()):
                places[key] = f"{document.place} ({' or '.join(codes)})"
        if places:
            logger.warning(
                "%s coded in several ways, first at: %s.", counted(len(places), "phrase"), some(places.values())
            )

    def save(self, folder: Path) -> None:
        write_json(folder / "phrases.json", self.phrases)

    @classmethod
    def load(cls, folder: Path, resources: Resources, version: int) -> Self:
        return cls(resources=resources, phrases=read_json(folder / "phrases.json"))


def _count(documents: Iterable[Document]) -> dict[str, Codings]:
    answers = defaultdict(list)
    for document in documents:
        if len(document.text.split()) <= _LONGEST:
            answers[phrase_key(document.text)].append(document.codes)
    return {key: (len(given), Counter(code for codes in given for code in codes)) for key, given in answers.items()}


def _reason(count: int, times: int) -> str:
    if count == times:
        return f"Past coding: this phrase always had this code ({counted(times, 'time')})."
    return f"Past coding: this phrase had this code {count} of {times} times."
