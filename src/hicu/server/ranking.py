"""Score the notes of worklists in the background, so that the least certain come first."""

import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import CancelledError

from hicu.coder.drift import DriftMonitor, is_watched
from hicu.coder.model import FittedModel
from hicu.coder.predictions import Prediction
from hicu.coder.synonyms import SynonymList
from hicu.server.scoring import LARGE_REQUEST, Busy, Failed, Job, Scoring
from hicu.server.store import ranks
from hicu.server.store.database import Database, Unavailable
from hicu.server.worker import Options

_NOTES_AT_ONCE = 256
_SUGGESTIONS = 20  # that certainty is judged by
_REAL_DOUBT = 0.1  # a score this far from 0 and from 1 is one more decision to make
_PAUSE_AFTER_FAILURE = 5  # seconds


def certainty(prediction: Prediction) -> float:
    """From 0 to 1: how near the suggestions are to a plain yes or no. With no answer, or with a flag, it is 0."""
    if not prediction.codes or prediction.flags:
        return 0.0
    doubts = [max(min(suggestion.score, 1 - suggestion.score), 0) for suggestion in prediction.suggestions]
    decisions = max(len(prediction.codes) + 1, 2 * sum(doubt > _REAL_DOUBT for doubt in doubts))
    return max(1 - 2 * sum(doubts) / decisions, 0.0)


def drift_warning(monitor: DriftMonitor, predictions: list[Prediction]) -> str | None:
    """The warning, if drift begins within these predictions."""
    warnings = [monitor.observe(one.auto, one.flags) for one in predictions if is_watched(one)]
    return next(filter(None, [*warnings, monitor.finish()]), None)


class Ranking:
    """What is left to rank is in the database, so the work goes on after a restart."""

    def __init__(
        self, database: Database, fitted: FittedModel, scoring: Scoring, synonyms: Callable[[], SynonymList | None]
    ) -> None:
        self._database = database
        self._scoring = scoring
        self._synonyms = synonyms
        self._monitors: dict[str, DriftMonitor] = defaultdict(lambda: DriftMonitor(fitted))  # by worklist
        self._monitoring = threading.Lock()
        self._has_work = threading.Event()
        self._stopping = threading.Event()
        self._job: Job | None = None
        self._thread = threading.Thread(target=self._work, name="ranking", daemon=True)
        ranks.forget_other_models(database, fitted.card.id)

    def start(self) -> None:
        self._has_work.set()
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._has_work.set()
        if job := self._job:
            self._scoring.abandon(job)
        self._thread.join()

    def add(self, worklist: str) -> None:
        """Rank a new list's first notes, which are all of a short one, and leave the rest to the background."""
        try:
            self._rank_some(worklist, in_background=False)
        except (Busy, Failed):
            pass  # the background will try again
        finally:
            self._has_work.set()

    def _work(self) -> None:
        while self._has_work.wait() and not self._stopping.is_set():
            self._has_work.clear()
            try:
                while not self._stopping.is_set() and (worklist := ranks.unranked_worklist(self._database)):
                    self._rank_some(worklist, in_background=True)
            except (Busy, Failed, Unavailable, CancelledError):
                self._stopping.wait(_PAUSE_AFTER_FAILURE)
                self._has_work.set()
            if self._stopping.is_set():
                return

    def _rank_some(self, worklist: str, *, in_background: bool) -> None:
        entries = ranks.unranked(self._database, worklist, most_notes=_NOTES_AT_ONCE, most_characters=LARGE_REQUEST)
        notes = [entry.note for entry in entries]
        if not notes or (len(notes[0].text) > LARGE_REQUEST and not in_background):
            return
        options = Options(top=_SUGGESTIONS, synonyms=self._synonyms())
        job = self._scoring.submit(notes, options, in_background=in_background)
        if in_background:
            self._job = job
        try:
            predictions = job.result.result()
        except Failed:
            if job.is_abandoned:
                raise
            # Notes that the model fails on go to a person first, and must not hold up the rest.
            ranks.store(self._database, worklist, [(entry, ranks.Rank(0.0, None)) for entry in entries])
            return
        ranked = [ranks.Rank(certainty(one), one.codes if one.auto else None) for one in predictions]
        self._watch_for_drift(worklist, predictions)
        ranks.store(self._database, worklist, list(zip(entries, ranked, strict=True)))

    def _watch_for_drift(self, worklist: str, predictions: list[Prediction]) -> None:
        with self._monitoring:
            warning = drift_warning(self._monitors[worklist], predictions)
        if warning:
            ranks.add_warning(self._database, worklist, warning)
