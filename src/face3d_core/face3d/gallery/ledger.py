"""A gallery's transactions: each keeps the index and the revision true, and honours expiries."""

import logging
import secrets
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace as changed

from face3d.errors import Face3dError
from face3d.gallery import format as stored
from face3d.gallery.database import Database, read_revision
from face3d.gallery.index import Entry, Index
from face3d.gallery.person import Person, unused_id

logger = logging.getLogger(__name__)
_RETRY = 60.0  # seconds after the expired could not be erased


class GalleryChanged(Face3dError):
    """Another writer came between a check and the write that relied on it."""


class Ledger:
    """All but `revision` is for use inside `reading` or `writing`."""

    def __init__(self, database: Database) -> None:
        self._database, self.index, self._next_try = database, Index(), 0.0

    @property
    def revision(self) -> int:
        if self.index.revision != self._database.revision or not self._database.is_untouched():
            self._database.at_once(self.index.update)
        self._try_to_erase_expired()
        return self._database.revision + self.index.overdue()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._database.transaction() as db:
            self.index.update(db)
            yield db
        self._try_to_erase_expired()

    @contextmanager
    def writing(self, expect_revision: int | None = None) -> Iterator[sqlite3.Connection]:
        with self._database.transaction(write=True) as db:
            self.index.update(db)
            if expect_revision not in (None, read_revision(db) + len(self.index.expired)):
                raise GalleryChanged("the gallery changed meanwhile; try again")
            self._erase_expired(db)
            yield db

    def _try_to_erase_expired(self) -> None:
        if (
            self.index.overdue()
            and not self._database.read_only
            and time.monotonic() >= self._next_try
        ):
            try:
                self._database.at_once(self._erase_expired, write=True)
            except Face3dError as error:
                self._next_try = time.monotonic() + _RETRY
                logger.warning("people who have expired are hidden, but not erased: %s", error)

    def _erase_expired(self, db: sqlite3.Connection) -> None:
        self.index.update(db)
        for row in self.index.expired:
            self.erase(db, row)

    def row(self, name: str) -> int | None:
        return entry.row if (entry := self.index.named(name)) else None

    def require(self, name: str) -> Entry:
        if (entry := self.index.named(name)) is None:
            raise Face3dError(f"{name} is not in the gallery")
        return entry

    def newcomer(self, person: Person) -> Person:
        return changed(person, id=unused_id(person.id, self.index.ids))

    def insert(self, db: sqlite3.Connection, person: Person, rows: list[stored.Row]) -> int:
        if self.index.named(person.name):
            raise Face3dError(f"{person.name} is already in the gallery")
        row = stored.insert_person(db, self.newcomer(person), rows)
        self.samples_changed(db, row)
        return row

    def update(self, db: sqlite3.Connection, row: int, person: Person) -> None:
        stored.update_person(db, row, person)
        self._changed(db, row)

    def erase(self, db: sqlite3.Connection, row: int) -> None:
        db.execute("DELETE FROM people WHERE id = ?", (row,))
        self._changed(db, row)

    def samples_changed(self, db: sqlite3.Connection, row: int) -> None:
        db.execute("UPDATE people SET stamp = ? WHERE id = ?", (secrets.randbits(62), row))
        db.execute("DELETE FROM templates WHERE person = ?", (row,))
        self._changed(db, row)

    def _changed(self, db: sqlite3.Connection, row: int) -> None:
        # Random, so that a restored backup that then moves on never repeats a revision.
        db.execute("UPDATE state SET revision = ?", (secrets.randbits(62),))
        self.index.reread(db, row)
