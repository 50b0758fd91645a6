"""The codes that were decided for one text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hicu.text.tokens import Span


@dataclass(frozen=True, slots=True, kw_only=True)
class ScoredCode:
    """A code for a text. With a `label` and no evidence of its own, it shows the scorer's evidence for that label."""

    code: str
    score: float  # a probability, where the model is calibrated
    label: int | None = None  # the scorer's column that the score came from
    backed_off: bool = False  # an ancestor of that label
    picked_beneath: str = ""  # the collapsed node that this code stands in for
    evidence: tuple[Span, ...] = ()
    reasons: tuple[str, ...] = ()  # shown after the scorer's own


class Answer(NamedTuple):
    codes: Sequence[ScoredCode]  # in reporting order
    left_out: Sequence[ScoredCode] = ()  # taken out of the answer, and still shown among the suggestions

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(scored.code for scored in self.codes)
