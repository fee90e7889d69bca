"""People and their samples. This is storage only: `face3d.enrolment` decides what may go in."""

import logging
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from dataclasses import replace as changed
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, Self

from face3d.errors import Face3dError
from face3d.face import Template
from face3d.frame import Array, Sample
from face3d.gallery import format as stored
from face3d.gallery import templates
from face3d.gallery.database import Database
from face3d.gallery.expiry import checked_expiry, later
from face3d.gallery.ledger import GalleryChanged as GalleryChanged
from face3d.gallery.ledger import Ledger
from face3d.gallery.names import clean_name, clean_spoken
from face3d.gallery.person import Person, first_id

logger = logging.getLogger(__name__)
_WITH_DEPTH = "person = ? AND typeof(depth) != 'null'"  # what matchers can take


class WouldDrop(Face3dError):
    """A restore that was not allowed to drop anyone."""

    def __init__(self, names: list[str]) -> None:
        super().__init__(f"this would drop {', '.join(names)}; --replace allows that")
        self.names = names


class Record(NamedTuple):
    """All that a gallery stores of one person, as it is stored."""

    person: Person
    samples: list[stored.Row]
    templates: list[stored.Row]


@dataclass(frozen=True, eq=False)
class SampleInfo:
    id: int
    added: str  # ISO 8601, UTC
    captured: float  # the frame's stamp
    label: str
    pose: Array
    pixel_size: float  # metres that a pixel covers on the face
    has_intensity: bool
    is_photo: bool


class Gallery:
    """Safe for several threads and processes. A change is on disk when its call returns.

    No call tells of someone who has expired, and unless it is `read_only`, any call erases them.
    """

    def __init__(
        self, path: Path | str | None, read_only: bool = False, create: bool = True
    ) -> None:
        """Open the file, which `create` makes if it is missing, unless it is `read_only`."""
        self.path = None if path is None else Path(path).expanduser()
        self.read_only = read_only
        self._database = Database(self.path, read_only, create)
        self._ledger = Ledger(self._database)
        self._index = self._ledger.index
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
        """Changes with every change to people or samples, by any process, and with each expiry.

        It has no order. It never waits, since every frame asks: in a commit it is the old one.
        """
        return self._ledger.revision

    def people(self) -> list[Person]:
        """In alphabetical order."""
        with self._ledger.reading():
            return [entry.person for entry in self._index.entries()]

    def names(self) -> list[str]:
        """In alphabetical order."""
        return [person.name for person in self.people()]

    def stamped(self) -> list[tuple[Person, int]]:
        """Everyone, with a number that is theirs alone and changes only when their samples do."""
        with self._ledger.reading():
            return [(person, stamp + row) for row, stamp, person in self._index.entries()]

    def stamps(self) -> dict[str, int]:
        """Those numbers by name."""
        return {person.name: stamp for person, stamp in self.stamped()}

    def person(self, name: str) -> Person | None:
        with self._ledger.reading():
            return entry.person if (entry := self._index.named(name)) else None

    def by_id(self, person_id: str) -> Person | None:
        with self._ledger.reading():
            return entry.person if (entry := self._index.with_id(person_id)) else None

    def resolve(self, name: str) -> str | None:
        """The stored spelling of `name`, if that person is enrolled."""
        return person.name if (person := self.person(name)) else None

    def require(self, name: str) -> str:
        """As `resolve`, but it refuses a name that is not enrolled."""
        with self._ledger.reading():
            return self._ledger.require(name).person.name

    def counts(self) -> dict[str, int]:
        """How many samples each person has."""
        with self._ledger.reading() as db:
            counts = dict(db.execute("SELECT person, count(*) FROM samples GROUP BY person"))
            return {each.person.name: counts.get(each.row, 0) for each in self._index.entries()}

    def samples(self, name: str, only: int | None = None) -> dict[int, Sample]:
        """By id, oldest first. Empty for someone who is not enrolled, or was just removed."""
        wanted = f"{_WITH_DEPTH} AND id = coalesce(?, id)"
        query = f"SELECT id, {stored.SAMPLE_COLUMNS} FROM samples WHERE {wanted} ORDER BY id"
        with self._ledger.reading() as db:
            rows = db.execute(query, (self._ledger.row(name), only)).fetchall()
            return {row[0]: stored.decode_sample_of(name, row[1:]) for row in rows}

    def sample_ids(self, name: str) -> list[int]:
        """The keys of `samples`, without decoding any."""
        with self._ledger.reading() as db:
            return _sample_ids(db, self._ledger.row(name))

    def owner(self, sample_id: int) -> str | None:
        """Whose sample it is now. Its id is never used again, and a rename or a merge keeps it."""
        with self._ledger.reading() as db:
            entry = self._index.at(_owner(db, sample_id))
            return entry.person.name if entry else None

    def sample_info(self, name: str) -> list[SampleInfo]:
        columns = "id, added, captured, label, geometry, checksum"
        kinds = "typeof(intensity) != 'null', typeof(colour) != 'null'"
        query = f"SELECT {columns}, {kinds} FROM samples WHERE person = ? ORDER BY id"
        with self._ledger.reading() as db:
            return [
                _info(row)
                for row in db.execute(query, (self._ledger.require(name).row,)).fetchall()
            ]

    def add(
        self,
        name: str,
        samples: Iterable[Sample],
        replace: bool = False,
        expect_revision: int | None = None,
        spoken: str | None = None,
        expires: datetime | None = None,
        person_id: str | None = None,
    ) -> list[int]:
        """Store all of `samples` or none, and return their ids.

        None leaves `spoken` or `expires` as it is. Samples that are added to a person's earlier
        ones never bring their expiry forward, and so give none to someone who has none. Someone
        who is new here gets `person_id`, unless it is taken.
        """
        name, rows = clean_name(name), [stored.encode_sample(sample) for sample in samples]
        if not rows:
            raise Face3dError(f"there is no sample to store for {name}")
        with self._ledger.writing(expect_revision) as db:
            known = self._index.named(name)
            new = Person(person_id or first_id(name), name)
            person = known.person if known else self._ledger.newcomer(new)
            if spoken is not None:
                person = changed(person, spoken=clean_spoken(spoken))
            if expires is not None:
                asked, stays = checked_expiry(expires), known and not replace
                person = changed(person, expires=later(person.expires, asked) if stays else asked)
            if known:
                stored.update_person(db, known.row, person)
            row = known.row if known else stored.insert_person(db, person)
            if replace:
                db.execute("DELETE FROM samples WHERE person = ?", (row,))
            ids = stored.insert_samples(db, row, rows)
            self._ledger.samples_changed(db, row)
        return ids

    def remove(self, name: str) -> None:
        """Erase a person: name, samples and templates."""
        with self._ledger.writing() as db:
            self._ledger.erase(db, self._ledger.require(name).row)

    def remove_sample(self, sample_id: int) -> None:
        """Erase one sample, and its person too if it was their last."""
        with self._ledger.writing() as db:
            if not (row := _owner(db, sample_id)):
                raise Face3dError(f"the gallery has no sample {sample_id}")
            db.execute("DELETE FROM samples WHERE id = ?", (sample_id,))
            if db.execute("SELECT 1 FROM samples WHERE person = ?", (row,)).fetchall():
                self._ledger.samples_changed(db, row)
            else:
                self._ledger.erase(db, row)

    def rename(self, old: str, new: str) -> None:
        new = clean_name(new)
        with self._ledger.writing() as db:
            row, _, person = self._ledger.require(old)
            if self._ledger.row(new) not in (None, row):
                raise Face3dError(f"{new} is already in the gallery; merge them if they are one")
            self._ledger.update(db, row, changed(person, name=new))

    def set_spoken(self, name: str, spoken: str) -> None:
        """An empty text clears it."""
        with self._ledger.writing() as db:
            row, _, person = self._ledger.require(name)
            self._ledger.update(db, row, changed(person, spoken=clean_spoken(spoken)))

    def set_expiry(self, name: str, expires: datetime | None) -> None:
        """None clears it."""
        with self._ledger.writing() as db:
            row, _, person = self._ledger.require(name)
            self._ledger.update(db, row, changed(person, expires=checked_expiry(expires)))

    def merge(self, name: str, into: str, expect_revision: int | None = None) -> Person:
        """Give `into` the samples of `name`, who is erased. Of two expiries, the later holds."""
        with self._ledger.writing(expect_revision) as db:
            gone, kept = self._ledger.require(name), self._ledger.require(into)
            if gone == kept:
                raise Face3dError(f"{kept.person.name} cannot be merged into themselves")
            person = changed(kept.person, expires=later(gone.person.expires, kept.person.expires))
            db.execute("UPDATE samples SET person = ? WHERE person = ?", (kept.row, gone.row))
            self._ledger.erase(db, gone.row)
            stored.update_person(db, kept.row, person)
            self._ledger.samples_changed(db, kept.row)
        return person

    def rows(self, name: str) -> list[stored.Row]:
        """A person's samples as they are stored, with their dates and of every kind."""
        with self._ledger.reading() as db:
            return stored.select_samples(db, self._ledger.require(name).row)

    def records(self, names: Iterable[str]) -> Iterator[Record]:
        """These people, one by one, so that writers need not wait for them all."""
        names = list(names)
        with self._ledger.reading():
            wanted = [self._ledger.require(name) for name in names]
        for row, _, person in wanted:
            with self._ledger.reading() as db:
                here = self._index.at(row)
                record = Record(person, stored.select_samples(db, row), templates.select(db, row))
            if here and here.person.id == person.id:
                yield record
            elif person.expires is None or person.expires.timestamp() > time.time():
                raise GalleryChanged(f"{person.name} was removed or merged meanwhile; try again")

    def decoded(self, record: Record) -> list[Sample]:
        """Those samples of one of `records` that have depth, if `add` would take them."""
        with self._database.explained():
            rows = [row for row in record.samples if row[stored.DEPTH] is not None]
            samples = [stored.decode_sample_of(record.person.name, row) for row in rows]
        return list(map(stored.checked_sample, samples))

    def adopt(self, record: Record, expect_revision: int | None = None) -> None:
        """Add someone from another gallery, templates and all, under a name that is free."""
        with self._ledger.writing(expect_revision) as db:
            templates.write(
                db, self._ledger.insert(db, record.person, record.samples), record.templates
            )

    def copy_to(self, other: "Gallery", names: Iterable[str]) -> None:
        """Add these people to a gallery that has none of them."""
        with other._ledger.writing() as db:
            for person, rows, _ in self.records(names):
                other._ledger.insert(db, person, rows)

    def become(self, other: "Gallery", may_drop: bool) -> list[str]:
        """Hold what `other` holds, in one step, and return whom that dropped.

        Someone is dropped if `other` has none of their samples under their id or their name.
        """
        with self._ledger.writing() as db:
            before, wanted = self._index.entries(), {each.id: each for each in other.people()}
            dropped, outdated = [], []
            for row, _, person in before:
                twins = {wanted.get(person.id), other.person(person.name)}
                ours = stored.select_samples(db, row)
                theirs = {r.person: r.samples for r in other.records(t.name for t in twins if t)}
                if theirs.get(person) == ours:
                    del wanted[person.id]  # they keep their templates, and their name on a track
                    continue
                outdated.append(row)
                saved = {each[stored.GEOMETRY] for rows in theirs.values() for each in rows}
                if saved.isdisjoint(each[stored.GEOMETRY] for each in ours):
                    dropped.append(person.name)
            if dropped and not may_drop:
                raise WouldDrop(dropped)
            for row in outdated:
                self._ledger.erase(db, row)
            for person, rows, _ in other.records(each.name for each in wanted.values()):
                self._ledger.insert(db, person, rows)
        return dropped

    def check(self, pixels: bool = True) -> None:
        """Read the whole file, and raise if any of it is damaged."""
        with self._ledger.reading() as db:
            (stored.check_everything if pixels else stored.check_structure)(db)

    def descriptors(self, key: str) -> dict[str, Array]:
        """The descriptor of everyone who has a cached template under `key`."""
        with self._ledger.reading() as db:
            found, entries = templates.descriptors(db, key), self._index.entries()
            return {person.name: found[row] for row, _, person in entries if row in found}

    def template(self, key: str, name: str) -> Template | None:
        with self._ledger.reading() as db:
            return templates.read(db, key, self._ledger.row(name))

    def store_template(
        self, key: str, name: str, template: Template, sample_ids: Sequence[int]
    ) -> None:
        """Cache `template`, unless the samples have changed or the file cannot be written."""
        if self.read_only:
            return
        values = templates.encode(key, template)
        try:
            with self._ledger.writing() as db:
                row = self._ledger.row(name)
                if row is not None and _sample_ids(db, row) == sorted(sample_ids):
                    templates.write(db, row, [values])
        except Face3dError as error:
            logger.debug("a template was not cached: %s", error)


def _info(row: stored.Row) -> SampleInfo:
    camera, pose = stored.decode_geometry(*row[4:6])
    origin = stored.decode_date(row[1]), row[2], str(row[3])
    pixel_size = float(pose[2, 3] / camera.fx)
    return SampleInfo(row[0], *origin, pose, pixel_size, bool(row[6]), bool(row[7]))


def _owner(db: sqlite3.Connection, sample_id: int) -> int:
    """0 if there is no such sample."""
    query = "SELECT person FROM samples WHERE id = ?"
    rows = db.execute(query, (sample_id,)).fetchall() if abs(sample_id) < 2**63 else []
    return rows[0][0] if rows else 0


def _sample_ids(db: sqlite3.Connection, person: int | None) -> list[int]:
    query = f"SELECT id FROM samples WHERE {_WITH_DEPTH} ORDER BY id"
    return [row[0] for row in db.execute(query, (person,))]
