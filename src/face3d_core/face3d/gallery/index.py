"""The gallery's people, in memory. The file has no index of names (see `format`), so this is it."""

import math
import sqlite3
import time
from bisect import bisect, insort
from collections.abc import Container
from typing import NamedTuple

from face3d.gallery import format as stored
from face3d.gallery.database import read_revision
from face3d.gallery.names import name_key
from face3d.gallery.person import Person


class Entry(NamedTuple):
    row: int
    stamp: int
    person: Person


class Index:
    """Use it inside a transaction, after `update`. It leaves out those who had expired by then."""

    def __init__(self) -> None:
        self.revision: int | None = None
        self._stored: dict[int, stored.Row] = {}
        self._rows: dict[int, Entry] = {}
        self._names: dict[str, Entry] = {}
        self._ids: dict[str, Entry] = {}
        self._sorted: list[Entry] | None = None
        self._expiries: list[tuple[float, int]] = []  # with rows, soonest first
        self.expired: set[int] = set()  # rows that are still in the file

    def update(self, db: sqlite3.Connection) -> None:
        if (revision := read_revision(db)) != self.revision:
            self._take(stored.select_people(db), set(self._stored), revision)
        self.expired = {row for _, row in self._expiries[: self.overdue()]}

    def reread(self, db: sqlite3.Connection, row: int) -> None:
        """After a write to one person. Should its commit fail, the revisions will differ."""
        self._take(stored.select_people(db, row), {row}, read_revision(db))

    def overdue(self) -> int:
        """How many in the file have expired by now. This needs no transaction."""
        return bisect(self._expiries, (time.time(), math.inf))

    @property
    def ids(self) -> Container[str]:
        return self._ids.keys()

    def entries(self) -> list[Entry]:
        """In alphabetical order."""
        if self._sorted is None:
            self._sorted = [self._names[key] for key in sorted(self._names)]
        return [entry for entry in self._sorted if entry.row not in self.expired]

    def at(self, row: int) -> Entry | None:
        return self._unless_expired(self._rows.get(row))

    def named(self, name: str) -> Entry | None:
        return self._unless_expired(self._names.get(name_key(name)))

    def with_id(self, person_id: str) -> Entry | None:
        return self._unless_expired(self._ids.get(person_id))

    def _take(self, found: list[stored.Row], asked: set[int], revision: int) -> None:
        """Only those who changed are decoded, since a frame may be waiting."""
        changed = {values[0]: values for values in found if self._stored.get(values[0]) != values}
        new = [
            Entry(row, stamp, stored.decode_person(*rest)) for row, stamp, *rest in changed.values()
        ]
        for row in asked.difference(values[0] for values in found).union(changed):
            if old := self._rows.pop(row, None):
                del self._stored[row]
                self._names.pop(name_key(old.person.name), None)
                self._ids.pop(old.person.id, None)
                if expiry := _expiry(old):
                    self._expiries.remove(expiry)
        for entry in new:
            self._rows[entry.row] = self._ids[entry.person.id] = entry
            self._names[name_key(entry.person.name)] = entry
            if expiry := _expiry(entry):
                insort(self._expiries, expiry)
        self._stored |= changed
        self._sorted, self.revision = None, revision

    def _unless_expired(self, entry: Entry | None) -> Entry | None:
        return None if entry is None or entry.row in self.expired else entry


def _expiry(entry: Entry) -> tuple[float, int] | None:
    return (entry.person.expires.timestamp(), entry.row) if entry.person.expires else None
