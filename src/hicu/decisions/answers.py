"""The codes that were decided for one text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hicu.text.tokens import Span


@dataclass(frozen=True, slots=True, kw_only=True)
class ScoredCode:
    """A code for a text. With a `label` and no evidence of its own, it shows the scorer's evidence for that label."""

    code: str
    score: float  # on the scorer's own scale
    probability: float = 0.0  # what users see: the score, calibrated if the model is. Rules leave it to the decider
    label: int | None = None  # the scorer's column that the score came from
    backed_off: bool = False  # an ancestor of that label
    picked_beneath: str = ""  # the collapsed node that this code stands in for
    evidence: tuple[Span, ...] = ()
    reasons: tuple[str, ...] = ()  # shown after the scorer's own
    is_listed: bool = False  # from the team's synonym list


class Answer(NamedTuple):
    codes: Sequence[ScoredCode]  # in reporting order
    left_out: Sequence[ScoredCode] = ()  # taken out of the answer, and still shown among the suggestions

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(scored.code for scored in self.codes)

    @property
    def is_listed(self) -> bool:
        return any(scored.is_listed for scored in (*self.codes, *self.left_out))

    def keeping(self, is_kept: Callable[[ScoredCode], bool]) -> "Answer":
        """The other codes are left out."""
        dropped = [scored for scored in self.codes if not is_kept(scored)]
        return Answer([scored for scored in self.codes if is_kept(scored)], [*self.left_out, *dropped])
