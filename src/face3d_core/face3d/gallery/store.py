"""People and their samples. This is storage only: `face3d.enrolment` decides what may go in."""

import logging
import secrets
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from face3d.errors import Face3dError
from face3d.face import Template
from face3d.frame import Array, Sample
from face3d.gallery import format as stored
from face3d.gallery import templates
from face3d.gallery.database import Database, read_revision
from face3d.gallery.names import clean_name, name_key

logger = logging.getLogger(__name__)
_WITH_DEPTH = "person = ? AND typeof(depth) != 'null'"  # what matchers can take


class GalleryChanged(Face3dError):
    """Another writer came between a check and the write that relied on it."""


@dataclass(frozen=True, eq=False)
class SampleInfo:
    id: int
    added: str  # ISO 8601, UTC
    captured: float  # the frame's stamp
    label: str
    pose: Array
    is_photo: bool


class Gallery:
    """Safe for several threads and processes. A change is on disk when its call returns."""

    def __init__(self, path: Path | str | None, read_only: bool = False) -> None:
        """Open the file, which is created unless `read_only`."""
        self.path = None if path is None else Path(path).expanduser()
        self.read_only = read_only
        self._database = Database(self.path, read_only)
        # The file has no index of names (see `format`), so this is it: key -> id, name, stamp.
        self._people: dict[str, tuple[int, str, int]] = {}
        self._keys: dict[int, str] = {}
        self._people_revision: int | None = None
        try:
            self.resolve("")  # reads every name, so that a damaged one is refused at once
        except Face3dError:
            self.close()
            raise

    @classmethod
    def in_memory(cls) -> Self:
        return cls(None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    @property
    def revision(self) -> int:
        """Changes with every change to people or samples, by any process. It has no order."""
        return self._database.revision

    def names(self) -> list[str]:
        """In alphabetical order."""
        return list(self.stamps())

    def stamps(self) -> dict[str, int]:
        """For each name, a number that changes when that person's samples do."""
        with self._database.transaction() as db:
            return {name: stamp for _, (_, name, stamp) in sorted(self._index(db).items())}

    def resolve(self, name: str) -> str | None:
        """The stored spelling of `name`, if that person is enrolled."""
        with self._database.transaction() as db:
            person = self._index(db).get(name_key(name))
        return person[1] if person else None

    def require(self, name: str) -> str:
        """As `resolve`, but it refuses a name that is not enrolled."""
        with self._database.transaction() as db:
            self._require(db, name)
            return self._index(db)[name_key(name)][1]

    def counts(self) -> dict[str, int]:
        """How many samples each person has."""
        with self._database.transaction() as db:
            counts = dict(db.execute("SELECT person, count(*) FROM samples GROUP BY person"))
            return {name: counts.get(i, 0) for _, (i, name, _) in sorted(self._index(db).items())}

    def samples(self, name: str, only: int | None = None) -> dict[int, Sample]:
        """By id, oldest first. Empty for someone who is not enrolled, or was just removed."""
        wanted = f"{_WITH_DEPTH} AND id = coalesce(?, id)"
        query = f"SELECT id, {stored.SAMPLE_COLUMNS} FROM samples WHERE {wanted} ORDER BY id"
        with self._database.transaction() as db:
            rows = db.execute(query, (self._find(db, name), only)).fetchall()
            return {row[0]: stored.decode_sample_of(name, row[1:]) for row in rows}

    def sample_ids(self, name: str) -> list[int]:
        """The keys of `samples`, without decoding any."""
        with self._database.transaction() as db:
            return _sample_ids(db, self._find(db, name))

    def sample_info(self, name: str) -> list[SampleInfo]:
        columns = "id, added, captured, label, geometry, checksum, typeof(colour) != 'null'"
        query = f"SELECT {columns} FROM samples WHERE person = ? ORDER BY id"
        with self._database.transaction() as db:
            rows = db.execute(query, (self._require(db, name),)).fetchall()
            return [
                SampleInfo(r[0], r[1], r[2], r[3], stored.decode_geometry(*r[4:6])[1], bool(r[6]))
                for r in rows
            ]

    def add(
        self,
        name: str,
        samples: Iterable[Sample],
        replace: bool = False,
        expect_revision: int | None = None,
    ) -> list[int]:
        """Store all of `samples` or none, and return their ids."""
        name, rows = clean_name(name), [stored.encode_sample(sample) for sample in samples]
        if not rows:
            raise Face3dError(f"there is no sample to store for {name}")
        with self._database.transaction(write=True) as db:
            if expect_revision not in (None, read_revision(db)):
                raise GalleryChanged("the gallery changed meanwhile; try again")
            person = self._find(db, name)
            if person is None:
                person = stored.insert_person(db, name)
            if replace:
                db.execute("DELETE FROM samples WHERE person = ?", (person,))
            ids = stored.insert_samples(db, person, rows)
            self._changed(db, person)
        return ids

    def remove(self, name: str) -> None:
        """Erase a person: name, samples and templates."""
        with self._database.transaction(write=True) as db:
            person = self._require(db, name)
            db.execute("DELETE FROM people WHERE id = ?", (person,))
            self._changed(db, person)

    def remove_sample(self, sample_id: int) -> None:
        """Erase one sample, and its person too if it was their last."""
        with self._database.transaction(write=True) as db:
            self._index(db)  # `_changed` updates it, so it must be current
            query = "SELECT person FROM samples WHERE id = ?"
            rows = db.execute(query, (sample_id,)).fetchall() if abs(sample_id) < 2**63 else []
            if not rows:
                raise Face3dError(f"the gallery has no sample {sample_id}")
            db.execute("DELETE FROM samples WHERE id = ?", (sample_id,))
            if not db.execute("SELECT 1 FROM samples WHERE person = ?", rows[0]).fetchall():
                db.execute("DELETE FROM people WHERE id = ?", rows[0])
            self._changed(db, rows[0][0])

    def rename(self, old: str, new: str) -> None:
        new = clean_name(new)
        with self._database.transaction(write=True) as db:
            person = self._require(db, old)
            if self._find(db, new) not in (None, person):
                raise Face3dError(f"{new} is already in the gallery")
            update = "UPDATE people SET name = ?, checksum = ? WHERE id = ?"
            db.execute(update, (*stored.encode_name(new), person))
            self._changed(db, person)

    def rows(self, name: str) -> list[stored.Row]:
        """A person's samples as they are stored, with their dates and of every kind."""
        with self._database.transaction() as db:
            return stored.select_samples(db, self._require(db, name))

    def copy_to(self, other: "Gallery", names: Iterable[str]) -> None:
        """Add these people to a gallery that has none of them."""
        with other._database.transaction(write=True) as db:
            other._index(db)
            for name in map(self.require, names):
                other._changed(db, stored.insert_person(db, name, self.rows(name)))

    def become(self, other: "Gallery", may_drop: bool) -> list[str]:
        """Hold what `other` holds, in one step, and return whom that dropped.

        Someone is dropped if `other` has none of their samples under their name.
        """
        with self._database.transaction(write=True) as db:
            dropped, outdated, wanted = [], [], set(other.names())
            for key, (person, name, _) in sorted(self._index(db).items()):
                ours = stored.select_samples(db, person)
                theirs = other.rows(key) if other.resolve(key) else []
                if name in wanted and ours == theirs:
                    wanted.remove(name)  # they keep their templates, and their name on a track
                    continue
                outdated.append(person)
                if not {r[stored.GEOMETRY] for r in ours} & {r[stored.GEOMETRY] for r in theirs}:
                    dropped.append(name)
            if dropped and not may_drop:
                raise Face3dError(f"this would drop {', '.join(dropped)}; --replace allows that")
            for person in outdated:
                db.execute("DELETE FROM people WHERE id = ?", (person,))
                self._changed(db, person)
            for name in sorted(wanted):
                self._changed(db, stored.insert_person(db, name, other.rows(name)))
        return dropped

    def check(self, pixels: bool = True) -> None:
        """Read the whole file, and raise if any of it is damaged."""
        with self._database.transaction() as db:
            (stored.check_everything if pixels else stored.check_structure)(db)

    def descriptors(self, key: str) -> dict[str, Array]:
        """The descriptor of everyone who has a cached template under `key`."""
        with self._database.transaction() as db:
            found = templates.descriptors(db, key)
            return {name: found[i] for i, name, _ in self._index(db).values() if i in found}

    def template(self, key: str, name: str) -> Template | None:
        with self._database.transaction() as db:
            return templates.read(db, key, self._find(db, name))

    def store_template(
        self, key: str, name: str, template: Template, sample_ids: Sequence[int]
    ) -> None:
        """Cache `template`, unless the samples have changed or the file cannot be written."""
        if self.read_only:
            return
        values = templates.encode(template)
        try:
            with self._database.transaction(write=True) as db:
                person = self._find(db, name)
                if person is not None and _sample_ids(db, person) == sorted(sample_ids):
                    templates.write(db, key, person, values)
        except Face3dError as error:
            logger.debug("a template was not cached: %s", error)

    def _index(self, db: sqlite3.Connection) -> dict[str, tuple[int, str, int]]:
        if (revision := read_revision(db)) != self._people_revision:
            found = db.execute("SELECT id, stamp, name, checksum FROM people").fetchall()
            rows = [(person, stored.decode_name(*name), stamp) for person, stamp, *name in found]
            self._people = {name_key(row[1]): row for row in rows}
            self._keys = {row[0]: key for key, row in self._people.items()}
            self._people_revision = revision
        return self._people

    def _find(self, db: sqlite3.Connection, name: str) -> int | None:
        person = self._index(db).get(name_key(name))
        return person[0] if person else None

    def _require(self, db: sqlite3.Connection, name: str) -> int:
        if (person := self._find(db, name)) is None:
            raise Face3dError(f"{name} is not in the gallery")
        return person

    def _changed(self, db: sqlite3.Connection, person: int | None) -> None:
        # Random, so that a restored backup that then moves on never repeats a revision.
        revision = secrets.randbits(62)
        db.execute("UPDATE state SET revision = ?", (revision,))
        db.execute("UPDATE people SET stamp = ? WHERE id = ?", (revision, person))
        db.execute("DELETE FROM templates WHERE person = ?", (person,))
        # Should the commit fail, the revisions differ and the index is read afresh.
        self._people.pop(self._keys.pop(person or 0, ""), None)
        for row in db.execute("SELECT id, name, stamp FROM people WHERE id = ?", (person,)):
            self._keys[row[0]] = name_key(row[1])
            self._people[name_key(row[1])] = row
        self._people_revision = revision


def _sample_ids(db: sqlite3.Connection, person: int | None) -> list[int]:
    query = f"SELECT id FROM samples WHERE {_WITH_DEPTH} ORDER BY id"
    return [row[0] for row in db.execute(query, (person,))]
