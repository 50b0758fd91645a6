"""Open the review database, bring it to the present format, and keep it private."""

import sqlite3
import stat
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from hicu.errors import HicuError
from hicu.server.store.schema import APPLICATION_ID, FORMAT, MIGRATIONS

_OWNER_ONLY = stat.S_IRUSR | stat.S_IWUSR
_OTHERS = stat.S_IRWXG | stat.S_IRWXO
_LONGEST_WAIT = 60  # seconds, for another program's lock


class Unavailable(HicuError):
    """The database cannot be read or written."""


class NotFound(HicuError):
    """There is no such note, review, worklist or user."""


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Database:
    """With `create`, the file is made or migrated. Without it the file is left as it is, in any format, to be exported.

    Each use has a connection to itself, and between uses everything is in the one file.
    """

    def __init__(self, path: Path, *, create: bool) -> None:
        self.path = path
        self._writers = threading.Lock()  # SQLite's own lock is polled, so a busy writer could starve the rest
        if not path.exists():
            if not create:
                raise HicuError(f"{path}: no such file. Check the path.")
            try:
                path.touch(mode=_OWNER_ONLY)
            except OSError as error:
                raise HicuError(f"{path}: cannot be created ({error.strerror}). Check its folder.") from None
        with self.reading() as connection:
            self._format(connection, may_be_empty=create)
        if create:
            self._migrate()

    def _format(self, connection: sqlite3.Connection, *, may_be_empty: bool) -> int:
        if may_be_empty and not connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
            return 0
        if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise HicuError(f"{self.path}: this is not a hicu review database. Name one, or a new file.")
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        if not 1 <= version <= FORMAT:
            raise HicuError(f"{self.path}: the reviews have format {version}, not {FORMAT}. Upgrade hicu.")
        return version

    def _migrate(self) -> None:
        """In one transaction, so a file is never left between two formats."""
        with self.writing() as connection:
            version = self._format(connection, may_be_empty=True)
            for number, migration in enumerate(MIGRATIONS[version:], version + 1):
                migration(connection)
                connection.execute(f"PRAGMA user_version = {number}")

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        # mode=rw: for a file that has been moved, SQLite would otherwise start a new one that anyone can read.
        address = f"{self.path.absolute().as_uri()}?mode=rw"
        try:
            with closing(sqlite3.connect(address, uri=True, timeout=_LONGEST_WAIT, isolation_level=None)) as connection:
                connection.row_factory = sqlite3.Row
                yield connection
        except sqlite3.Error as error:
            if not self.path.exists():
                raise Unavailable(f"{self.path}: the review database has been moved or deleted. Put it back.") from None
            raise Unavailable(f"{self.path}: the review database cannot be used ({error}).") from None

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """All that is read within it is of one moment. Writers wait meanwhile, so keep it short."""
        with self._connected() as connection:
            connection.execute("BEGIN")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction. When it ends it is on the disk, or after an exception none of it is."""
        with self._writers, self._connected() as connection:
            self._keep_private()
            connection.execute("PRAGMA synchronous = EXTRA")
            connection.execute("BEGIN IMMEDIATE")
            yield connection
            connection.execute("COMMIT")

    def _keep_private(self) -> None:
        """A copy that was put in the file's place has the usual, wider permissions."""
        with suppress(OSError):  # only its owner may change them
            if self.path.stat().st_mode & _OTHERS:
                self.path.chmod(_OWNER_ONLY)
