"""The SQLite file under a gallery: opening, transactions, and errors in users' words."""

import os
import sqlite3
import stat
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

from face3d.errors import Face3dError
from face3d.gallery import journal
from face3d.gallery.format import (
    APPLICATION_ID,
    PAGE_SIZE,
    SCHEMA,
    VERSION,
    Damaged,
    check_structure,
    migrate,
    version_of,
)

_PATIENCE_MS = 30_000  # for another process's transaction
_CHECKED_BYTES = 64 << 20  # a larger file is checked only as it is read, so that it opens at once
_TICK_NS = 2 * 10**9  # of the coarsest file system's times
_CAUSES = {
    sqlite3.SQLITE_FULL: "cannot be written: the disk is full",
    sqlite3.SQLITE_IOERR: "cannot be read or written: the disk is full or failing",
    sqlite3.SQLITE_BUSY: "is locked by another process",
    sqlite3.SQLITE_READONLY: "cannot be written: the file or its folder is read-only",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened: check its permissions and its folder's free space",
}
_NO_GALLERY = "is damaged or is not a face3d gallery; it was left untouched"


class GalleryDamaged(Face3dError):
    """Only another file can take this one's place."""


class Database:
    """One connection that threads take in turn. With no path, it lives in memory."""

    def __init__(self, path: Path | None, read_only: bool, create: bool) -> None:
        self.path, self.read_only, self._may_create = path, read_only, create and not read_only
        self._lock = threading.RLock()
        self.revision = 0  # as of the last transaction that ended
        self._looked_at: tuple[int, ...] | None = None
        with self.explained(), self._vetted():
            self._open()

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        if write and self.read_only:
            raise Face3dError(f"gallery {self.path} is open read-only")
        with self._lock, self.explained():
            with self._vetted():
                self._follow_file()
                read_revision(self._connection)  # rolls back what a killed writer left
            with self._begun(write) as connection:
                yield connection

    def at_once(self, work: Callable[[sqlite3.Connection], None], write: bool = False) -> None:
        """Do `work` in a transaction, or not at all if that would mean waiting for anyone."""
        if not self._lock.acquire(blocking=False):
            return
        try:
            with self.explained(), suppress(journal.Busy), ExitStack() as stack:
                with self._vetted(patience=0):
                    self._follow_file()
                    state = _settled_state(self.path)
                    stack.enter_context(_unless_busy(self._connection))
                    read_revision(self._connection)
                work(stack.enter_context(self._begun(write)))
                self._looked_at = state
        finally:
            self._lock.release()

    def is_untouched(self) -> bool:
        """True only if no other writer can have come since `at_once` last did its work."""
        state = self._looked_at
        return self.path is None or (state is not None and state == _settled_state(self.path))

    @contextmanager
    def _begun(self, write: bool) -> Iterator[sqlite3.Connection]:
        with ExitStack() as after_the_end, self._connection as connection:
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            if write:
                if self.path:
                    after_the_end.enter_context(journal.marked(connection, self.path))
                migrate(connection)
            yield connection
            revision = read_revision(connection)
        self.revision = revision

    def _vetted(self, patience: float = _PATIENCE_MS / 1000) -> AbstractContextManager[None]:
        return journal.vetted(self.path, patience) if self.path else nullcontext()

    def _follow_file(self) -> None:
        """A file that was deleted or replaced must not live on through the open connection."""
        if self.path is None:
            return
        with suppress(FileNotFoundError):
            if os.path.samestat(self.path.stat(), self._identity):
                return
        stale = self._connection
        self._open()
        stale.close()

    def _open(self) -> None:
        target = "file::memory:"
        if self.path:
            if self._may_create and not self.path.exists():
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with suppress(FileExistsError):
                    self.path.resolve().touch(mode=0o600, exist_ok=False)
            identity = self.path.stat()
            if not stat.S_ISREG(identity.st_mode):
                raise Face3dError(f"gallery {self.path} is not a plain file")
            if identity.st_size == 1:  # which SQLite would take for empty, and overwrite
                raise GalleryDamaged(f"gallery {self.path} {_NO_GALLERY}")
            # Not mode=ro, even to read: that could not roll back what a killed writer left.
            target = self.path.absolute().as_uri() + "?mode=rw"
        connection = sqlite3.connect(
            target, _PATIENCE_MS / 1000, isolation_level=None, check_same_thread=False, uri=True
        )
        try:
            self._prepare(connection)
        except BaseException:
            connection.close()
            raise
        self._connection = connection
        if self.path:
            self._identity = identity

    def _prepare(self, connection: sqlite3.Connection) -> None:
        # EXTRA also syncs the journal's removal, without which a power cut could undo a commit.
        for pragma in ("secure_delete = ON", "foreign_keys = ON", "synchronous = EXTRA"):
            connection.execute(f"PRAGMA {pragma}")
        connection.execute("PRAGMA temp_store = MEMORY")
        if _pragma(connection, "page_count") == 0:
            if not self._may_create:
                raise Face3dError(f"gallery {self.path} is an empty file")
            self._create(connection)
        if _pragma(connection, "application_id") != APPLICATION_ID:
            raise GalleryDamaged(f"gallery {self.path} {_NO_GALLERY}")
        if not 1 <= (version := version_of(connection)) <= VERSION:
            raise Face3dError(
                f"gallery {self.path} has format {version}, from a newer face3d; "
                f"this one reads up to format {VERSION} and left it untouched"
            )
        size = _pragma(connection, "page_count") * _pragma(connection, "page_size")
        if self.path and self.path.stat().st_size < size:
            raise Damaged("it is cut short")
        if size <= _CHECKED_BYTES:
            check_structure(connection)
        self.revision = read_revision(connection)
        if self.path and journal.journal_of(self.path).exists():
            _remove_idle_journal(connection)
        connection.execute(f"PRAGMA query_only = {int(self.read_only)}")

    def _create(self, connection: sqlite3.Connection) -> None:
        if self.path:
            self.path.chmod(0o600)
        connection.execute(f"PRAGMA page_size = {PAGE_SIZE}")
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            if version_of(connection) == 0:  # or another process came first
                for statement in SCHEMA:
                    connection.execute(statement)

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError:
            raise
        except (sqlite3.Error, Damaged, UnicodeDecodeError) as error:
            if cause := _CAUSES.get(_code(error)):
                raise Face3dError(f"gallery {self.path} {cause}") from error
            cause = f"is damaged and was left untouched: {ascii(str(error))[1:-1][:200]}"
            cause = _NO_GALLERY if _code(error) == sqlite3.SQLITE_NOTADB else cause
            raise GalleryDamaged(f"gallery {self.path} {cause}") from error
        except journal.Busy as error:
            raise Face3dError(f"gallery {self.path} {_CAUSES[sqlite3.SQLITE_BUSY]}") from error
        except OSError as error:
            raise Face3dError(f"gallery {self.path}: {error.strerror}") from error


def read_revision(connection: sqlite3.Connection) -> int:
    rows = connection.execute("SELECT revision FROM state").fetchall()
    if len(rows) != 1 or not isinstance(rows[0][0], int):
        raise Damaged("it has no revision")
    return rows[0][0]


def _settled_state(path: Path | None) -> tuple[int, ...] | None:
    """What any write to the file changes. None just after one, when a second might not."""
    with suppress(OSError):
        if path and time.time_ns() - (file := path.stat()).st_ctime_ns > _TICK_NS:
            return file.st_dev, file.st_ino, file.st_size, file.st_mtime_ns, file.st_ctime_ns
    return None


def _remove_idle_journal(connection: sqlite3.Connection) -> None:
    """A writer that was killed before it changed the file leaves one, with copies of its pages.

    SQLite deletes it after the next write, so this starts one and takes it back.
    """
    with suppress(sqlite3.OperationalError), _unless_busy(connection):
        connection.execute("BEGIN IMMEDIATE")
        try:
            journal.mark_at_random(connection)
        finally:
            connection.rollback()


@contextmanager
def _unless_busy(connection: sqlite3.Connection) -> Iterator[None]:
    """Gives the block up where it would wait for another process."""
    connection.execute("PRAGMA busy_timeout = 0")
    try:
        yield
    except sqlite3.OperationalError as error:
        if _code(error) != sqlite3.SQLITE_BUSY:
            raise
    finally:
        connection.execute(f"PRAGMA busy_timeout = {_PATIENCE_MS}")


def _pragma(connection: sqlite3.Connection, name: str) -> int:
    return int(connection.execute(f"PRAGMA {name}").fetchall()[0][0])


def _code(error: Exception) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF
