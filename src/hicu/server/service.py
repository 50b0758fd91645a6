"""What the routes of one server share."""

import threading
from collections.abc import Sequence
from pathlib import Path

from hicu.coder.coder import Coder, model_of
from hicu.coder.synonyms import SynonymList
from hicu.server.metrics import Metrics
from hicu.server.ranking import Ranking
from hicu.server.scoring import Scoring
from hicu.server.store import loading, phrases
from hicu.server.store.database import Database, NotFound


class Service:
    def __init__(
        self,
        coder: Coder,
        database: Database | None,
        *,
        folder: Path | None,
        synonyms: SynonymList | None,
        reservation_seconds: float,
    ) -> None:
        self.fitted = model_of(coder)
        self.hierarchy = coder.hierarchy
        self.reservation_seconds = reservation_seconds
        self.scoring = Scoring(coder, folder)
        self.metrics = Metrics(self.scoring)
        self.stores_reviews = database is not None
        self._database = database
        self._synonyms_of_file = synonyms
        self._approving = threading.Lock()
        self.synonyms = self._all_synonyms()
        self.ranking = database and Ranking(database, self.fitted, self.scoring, lambda: self.synonyms)

    @property
    def database(self) -> Database:
        if self._database is None:
            raise NotFound("This server stores nothing. Start it with --reviews FILE.sqlite to save reviews.")
        return self._database

    def start(self) -> None:
        if self.ranking:
            loading.erase_unfinished(self.database)
            self.ranking.start()

    def stop(self) -> None:
        if self.ranking:
            self.ranking.stop()
        self.scoring.close()

    def approve(self, phrase: str, codes: Sequence[str], *, by: str) -> None:
        """Put a phrase in the synonym list, or with no codes take it out. The next request sees the change."""
        with self._approving:
            if codes:
                SynonymList.of({phrase: list(codes)}, self.hierarchy)  # which refuses what a list cannot hold
            phrases.approve(self.database, phrase, codes, by=by)
            self.synonyms = self._all_synonyms()

    def can_give(self, code: str) -> bool:
        """A phrase may have been approved under another model, or an earlier release of its codes."""
        return code in self.hierarchy and not self.hierarchy[code].retired

    def _all_synonyms(self) -> SynonymList | None:
        """A lead's approval goes before the file's entry for the same phrase."""
        approved = phrases.approved(self._database) if self._database else []
        entries = {row["text"]: row["codes"] for row in approved if all(map(self.can_give, row["codes"]))}
        if not entries:
            return self._synonyms_of_file
        listed = SynonymList.of(entries, self.hierarchy)
        return listed if self._synonyms_of_file is None else self._synonyms_of_file | listed
