"""From scores to answers.

Prediction, evaluation, the choice of a threshold and the held-out answers of `collapse` all come through
`Decider.decide`, so they cannot disagree. A rule that changes an answer belongs in `Decider._settle`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from hicu.corpus.notes import Note
from hicu.decisions.answers import Answer, ScoredCode
from hicu.decisions.rule import Choice, DecisionRule
from hicu.hierarchy.label_tree import LabelTree
from hicu.hierarchy.tree import Hierarchy
from hicu.scorers.base import ScoredBatch
from hicu.scorers.local import LeafPicker


@dataclass(frozen=True, kw_only=True)
class Decider:
    """All that stands between a scorer's scores and an answer. `labels` names the columns of the scores."""

    rule: DecisionRule
    labels: Sequence[str]
    hierarchy: Hierarchy
    picker: LeafPicker | None = None
    assignable_only: bool = False

    @cached_property
    def tree(self) -> LabelTree:
        return LabelTree(self.hierarchy, self.labels)

    def decide(
        self,
        notes: Sequence[Note],
        batch: ScoredBatch,
        confidences: Sequence[float] = (),
        assignable_only: bool | None = None,
    ) -> list[list[Answer]]:
        """For each note, its answer at each confidence. With no confidence it has one answer, by the threshold."""
        if confidences:
            choices = self.rule.confident_answers(batch.scores, self.tree, confidences)
        else:
            choices = [self.rule.answers(batch.scores)]
        only_assignable = self.assignable_only if assignable_only is None else assignable_only
        may_pick = not confidences  # a picked code has no probability of its own, so it meets no confidence
        return [
            [self._settle(note, at_level[row], may_pick, only_assignable) for at_level in choices]
            for row, note in enumerate(notes)
        ]

    def answers(self, notes: Sequence[Note], batch: ScoredBatch) -> list[tuple[str, ...]]:
        """The codes of each note's usual answer."""
        return [answer.names for (answer,) in self.decide(notes, batch)]

    def ranking(self, batch: ScoredBatch, row: int, top: int) -> list[ScoredCode]:
        return [self._scored_code(choice) for choice in self.rule.ranking(batch.scores, row, top)]

    def _settle(self, note: Note, choices: Sequence[Choice], may_pick: bool, only_assignable: bool) -> Answer:
        answer = Answer([self._scored_code(choice) for choice in choices])
        if may_pick:
            answer = self._pick_beneath_collapsed(note, answer)
        if only_assignable:
            answer = self._keep_assignable(answer)
        return answer

    def _scored_code(self, choice: Choice) -> ScoredCode:
        code = self.labels[choice.label] if choice.ancestor is None else self.tree.codes[choice.ancestor]
        backed_off = choice.ancestor is not None
        return ScoredCode(code=code, score=choice.probability, label=choice.label, backed_off=backed_off)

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
        return Answer(list(by_code.values()), [*answer.left_out, *repeats])

    def _keep_assignable(self, answer: Answer) -> Answer:
        assignable = [scored for scored in answer.codes if self.hierarchy[scored.code].assignable]
        others = [scored for scored in answer.codes if not self.hierarchy[scored.code].assignable]
        return Answer(assignable, [*answer.left_out, *others])
