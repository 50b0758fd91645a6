"""Notice when a run of texts, taken together, is unlike the audit that a certificate rests on."""

from collections import deque
from collections.abc import Collection
from typing import NamedTuple

from hicu.coder.flags import UNLIKE_AUDIT
from hicu.coder.model import FittedModel
from hicu.coder.predictions import Prediction

_WINDOW = 500  # the latest texts
_CHECK_EVERY = 100
# A rise counts if it is this large and too large for chance. Files are often sorted, so small swings are usual.
_LEAST_RISE = 0.15
_BY_CHANCE = 0.001


class _Audited(NamedTuple):
    texts: int
    unlike_share: float
    coverage: float


def is_watched(prediction: Prediction) -> bool:
    """An error, or an answer from the synonym list, says nothing about how the texts have changed."""
    is_listed = any(suggestion.picked_by == "synonym" for suggestion in prediction.suggestions)
    return prediction.status != "error" and not is_listed


class DriftMonitor:
    """It does nothing for a model with no certificate."""

    def __init__(self, fitted: FittedModel) -> None:
        self.drifted = False
        certificate = fitted.certificate
        self._audit = certificate and _Audited(certificate.audited, certificate.unlike_share, certificate.coverage)
        self._recent: deque[tuple[bool, bool]] = deque(maxlen=_WINDOW)  # whether each was unlike, and held back
        self._unchecked = 0

    def observe(self, auto: bool | None, flags: Collection[str]) -> str | None:
        """Take in one prediction. Returns a warning when drift begins."""
        if self._audit is None:
            return None
        self._recent.append((UNLIKE_AUDIT in flags, not auto))
        self._unchecked += 1
        return self.finish() if self._unchecked >= _CHECK_EVERY else None

    def finish(self) -> str | None:
        """The same warning, for the texts since the last check."""
        if self._audit is None or not self._unchecked:
            return None
        self._unchecked = 0
        texts = len(self._recent)
        unlike, held_back = map(sum, zip(*self._recent, strict=True))
        audit = self._audit
        was_drifted = self.drifted
        self.drifted = self._has_risen(unlike, audit.unlike_share) or self._has_risen(held_back, 1 - audit.coverage)
        if was_drifted or not self.drifted:
            return None
        return (
            f"These texts have drifted from the audited ones. Of the last {texts:,}, {unlike / texts:.0%} are unlike "
            f"them and {1 - held_back / texts:.0%} pass unreviewed, where the audit had {audit.unlike_share:.0%} and "
            f"{audit.coverage:.0%}. The certificate may not hold for them: audit a sample, and certify again."
        )

    def _has_risen(self, count: int, usual_share: float) -> bool:
        from scipy.special import bdtrc  # slow to import, and only a certified model gets here

        assert self._audit
        texts = len(self._recent)
        expected = min(usual_share + 1 / self._audit.texts, 1)  # an audit cannot show that a share is 0
        return count / texts > usual_share + _LEAST_RISE and bdtrc(count - 1, texts, expected) < _BY_CHANCE
