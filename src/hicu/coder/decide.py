"""From scores to answers.

Prediction, evaluation, certification, the choice of a threshold and the held-out answers of `collapse` all come through
`Decider.decide`, so they cannot disagree. A step that changes an answer belongs in `Decider._settle`. Those steps see
the scorer's own scores, so calibrating a model never changes its usual answer.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hicu.coder.synonyms import SynonymList
from hicu.corpus.notes import Note
from hicu.decisions.answers import Answer, ScoredCode
from hicu.decisions.rule import Choice, DecisionRule
from hicu.guidelines import Guidelines
from hicu.hierarchy.label_tree import LabelTree
from hicu.hierarchy.tree import Hierarchy
from hicu.scorers.base import ScoredBatch
from hicu.scorers.local import LeafPicker
from hicu.text.reader import Reader
from hicu.text.reading import Context, Reading
from hicu.text.tokens import Span

_LISTED = "It is in the synonym list."
_NOT_THE_PATIENTS = Context.DENIED | Context.HYPOTHETICAL | Context.FAMILY | Context.OTHER_PERSON


@dataclass(frozen=True, kw_only=True)
class Options:
    """What a caller may change of an answer."""

    confidences: Sequence[float] = ()
    assignable_only: bool = False
    synonyms: SynonymList | None = None
    finds_synonyms_within: bool = False  # as in a note. A verbatim must match an entry whole


@dataclass(frozen=True, kw_only=True)
class Decider:
    """All that stands between a scorer's scores and an answer. `labels` names the columns of the scores."""

    rule: DecisionRule
    labels: Sequence[str]
    hierarchy: Hierarchy
    language: str = "english"
    picker: LeafPicker | None = None
    guidelines: Guidelines | None = None
    follows_guidelines: bool = False  # if not, they only say which codes the site omits

    @cached_property
    def tree(self) -> LabelTree:
        return LabelTree(self.hierarchy, self.labels)

    def decide(self, notes: Sequence[Note], batch: ScoredBatch, options: Options) -> list[list[Answer]]:
        """For each note, its answer at each confidence. With no confidence it has one answer, by the threshold."""
        if options.confidences:
            choices = self.rule.confident_answers(batch.scores, self.tree, options.confidences)
        else:
            choices = [self.rule.answers(batch.scores)]
        levels = list(zip(options.confidences or [0.0], choices, strict=True))
        return [
            [self._settle(note, batch, row, chosen[row], confidence, options) for confidence, chosen in levels]
            for row, note in enumerate(notes)
        ]

    def answers(self, notes: Sequence[Note], batch: ScoredBatch) -> list[tuple[str, ...]]:
        """The codes of each note's usual answer."""
        return [answer.names for (answer,) in self.decide(notes, batch, Options())]

    def reading(self, text: str, batch: ScoredBatch, row: int) -> Reading:
        """The scorer's reading of a note, if it made one."""
        return batch.readings[row] if batch.readings else self._reader.read(text)

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self.language)

    def _settle(
        self, note: Note, batch: ScoredBatch, row: int, choices: Sequence[Choice], confidence: float, options: Options
    ) -> Answer:
        if options.synonyms and (listed := options.synonyms.codes_of(note.text)):
            whole_text = Span(len(note.text) - len(note.text.lstrip()), len(note.text.rstrip()))
            answer = Answer([_listed(code, whole_text) for code in listed])
        else:
            answer = Answer([self._scored_code(choice) for choice in choices])
            if not confidence:  # a picked code has no probability of its own, so it meets no confidence
                answer = self._pick_beneath_collapsed(note, answer)
            if options.synonyms and options.finds_synonyms_within:
                answer = self._add_listed_mentions(note, batch, row, answer, options.synonyms)
            answer = self._apply_guidelines(note, batch, row, answer, confidence)
        if options.assignable_only:
            answer = answer.keeping(lambda scored: self.hierarchy[scored.code].assignable)
        return answer

    def _scored_code(self, choice: Choice) -> ScoredCode:
        return ScoredCode(
            code=self.labels[choice.label] if choice.ancestor is None else self.tree.codes[choice.ancestor],
            score=choice.score,
            probability=choice.probability,
            label=choice.label,
            backed_off=choice.ancestor is not None,
        )

    def _pick_beneath_collapsed(self, note: Note, answer: Answer) -> Answer:
        if self.picker is None:
            return answer
        picks = self.picker.pick(note.text, answer.names)
        by_code: dict[str, ScoredCode] = {}
        repeats = []  # after an update, a picked code may also be a label
        for scored in answer.codes:
            if scored.code in picks:
                scored = replace(scored, code=picks[scored.code], picked_beneath=scored.code)
            if by_code.setdefault(scored.code, scored) is not scored:
                repeats.append(scored)
        return Answer(list(by_code.values()), repeats)

    def _add_listed_mentions(
        self, note: Note, batch: ScoredBatch, row: int, answer: Answer, synonyms: SynonymList
    ) -> Answer:
        """An entry within a note adds its codes, unless the note denies it or says it of someone else."""
        mentions = list(synonyms.mentions(note.text))
        if not mentions:
            return answer
        reading = self.reading(note.text, batch, row)
        is_excluded = reading.has(_NOT_THE_PATIENTS)
        listed: dict[str, ScoredCode] = {}
        for span, codes in mentions:
            if not is_excluded[slice(*np.searchsorted(reading.starts, span))].any():
                listed = {code: _listed(code, span) for code in codes} | listed
        others = [scored for scored in answer.codes if scored.code not in listed]
        return Answer([*listed.values(), *others], answer.left_out)

    def _apply_guidelines(self, note: Note, batch: ScoredBatch, row: int, answer: Answer, confidence: float) -> Answer:
        if self.guidelines is None:
            return answer
        if not self.follows_guidelines:
            return self.guidelines.omitting(answer)
        findings = batch.findings(row) if batch.findings else ()
        reading = batch.readings[row] if batch.readings else None
        ruled = self.guidelines.apply(note, answer, findings, reading=reading)
        ruled = Answer(self._calibrated(ruled.codes), self._calibrated(ruled.left_out))
        return ruled.keeping(lambda scored: scored.probability >= confidence)

    def _calibrated(self, codes: Sequence[ScoredCode]) -> list[ScoredCode]:
        """A rule gives its codes scores, and no probabilities."""
        if not codes:
            return []
        probabilities = self.rule.probabilities(np.array([scored.score for scored in codes])).tolist()
        return [
            scored
            if scored.probability == probability or scored.backed_off or scored.is_listed
            else replace(scored, probability=probability)
            for scored, probability in zip(codes, probabilities, strict=True)
        ]


def _listed(code: str, span: Span) -> ScoredCode:
    return ScoredCode(code=code, score=1.0, probability=1.0, evidence=(span,), reasons=(_LISTED,), is_listed=True)
