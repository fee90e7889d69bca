"""Version 2 of the gallery file. Every later release must read it, and version 1."""

import sqlite3
import struct
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np

from face3d.errors import Face3dError
from face3d.frame import Array, Camera, Frame, Sample
from face3d.gallery.person import Person, first_id

APPLICATION_ID = int.from_bytes(b"F3DG")
VERSION = 2
PAGE_SIZE = 1024
_LEVEL = 2  # of zlib: its default takes over three times as long, and saves 4%

# SQLite moves the start of a row between pages as tables change, and `secure_delete` misses the
# copies that this leaves. The rest of a long row lies in overflow pages, which never move and are
# zeroed when freed. So `pad`, a page of zeros, precedes all that is personal, and no index has any.
_PAD = f"pad BLOB NOT NULL DEFAULT (zeroblob({PAGE_SIZE}))"
SCHEMA = (
    "CREATE TABLE state (revision INTEGER NOT NULL)",
    f"""CREATE TABLE people (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        stamp INTEGER NOT NULL,    -- the revision at which this person's samples last changed
        {_PAD},
        name TEXT NOT NULL,
        checksum INTEGER NOT NULL, -- CRC-32 of name and the next three, less NULLs, joined by \\0
        public_id TEXT,            -- NULL for the name's first id
        spoken TEXT,
        expires TEXT               -- ISO 8601, UTC
    )""",
    f"""CREATE TABLE samples (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
        {_PAD},
        added TEXT NOT NULL,       -- ISO 8601, UTC
        captured REAL NOT NULL,    -- the frame's stamp in seconds, on its source's clock
        label TEXT NOT NULL,       -- the frame's stem or index in its source
        width INTEGER NOT NULL,
        height INTEGER NOT NULL,
        geometry BLOB NOT NULL,    -- 20 float64: fx, fy, cx, cy, then the 4x4 pose by rows
        checksum INTEGER NOT NULL, -- CRC-32 of geometry
        depth BLOB,                -- zlib of float32 metres along z; for a photo, a model's or NULL
        intensity BLOB,            -- zlib of float32
        colour BLOB                -- zlib of uint8 red, green, blue; photos only
    )""",
    "CREATE INDEX samples_by_person ON samples (person)",
    f"""CREATE TABLE templates (   -- a cache: any row may be deleted
        person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
        key TEXT NOT NULL,
        {_PAD},                    -- then CRC-32s of the next two, and the byte 2
        descriptor BLOB NOT NULL,  -- float32
        arrays BLOB NOT NULL,      -- a line of JSON with their types and shapes, then their bytes
        UNIQUE (person, key))""",
    "INSERT INTO state VALUES (0)",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {VERSION}",
)
_NEW_IN_2 = ("public_id", "spoken", "expires")  # a person of version 1 has NULL in each
_PERSON_COLUMNS = f"checksum, name, {', '.join(_NEW_IN_2)}"
SAMPLE_COLUMNS = (
    "added, captured, label, width, height, geometry, checksum, depth, intensity, colour"
)
Row = tuple[Any, ...]  # a sample, as values for those columns
GEOMETRY, DEPTH = 5, 7  # their places in a row


@dataclass(frozen=True, eq=False)
class StoredSample(Sample):
    """A sample out of a gallery. It keeps its date in any other."""

    added: str  # ISO 8601, UTC


class Damaged(Exception):
    """A stored value is not what was written."""


def version_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchall()[0][0])


def migrate(db: sqlite3.Connection) -> None:
    """Inside a write's transaction, so that the file changes with that write or not at all."""
    if version_of(db) == 1:
        for column in _NEW_IN_2:
            db.execute(f"ALTER TABLE people ADD COLUMN {column} TEXT")
        db.execute("PRAGMA user_version = 2")


def insert_person(db: sqlite3.Connection, person: Person, rows: Iterable[Row] = ()) -> int:
    insert = f"INSERT INTO people (stamp, {_PERSON_COLUMNS}) VALUES (0, ?, ?, ?, ?, ?)"
    owner = db.execute(insert, _encode_person(person)).lastrowid or 0
    insert_samples(db, owner, rows)
    return owner


def update_person(db: sqlite3.Connection, row: int, person: Person) -> None:
    update = f"UPDATE people SET ({_PERSON_COLUMNS}) = (?, ?, ?, ?, ?) WHERE id = ?"
    db.execute(update, (*_encode_person(person), row))


def select_people(db: sqlite3.Connection, only: int | None = None) -> list[Row]:
    """Everyone's id and stamp, then what `decode_person` takes; or those of one id."""
    columns = "checksum, name, NULL, NULL, NULL" if version_of(db) == 1 else _PERSON_COLUMNS
    select = f"SELECT id, CAST(stamp AS INTEGER), {columns} FROM people"
    found = db.execute(select) if only is None else db.execute(f"{select} WHERE id = ?", (only,))
    return found.fetchall()


def insert_samples(db: sqlite3.Connection, person: int, rows: Iterable[Row]) -> list[int]:
    insert = f"INSERT INTO samples (person, {SAMPLE_COLUMNS}) VALUES (?{', ?' * 10})"
    return [db.execute(insert, (person, *row)).lastrowid or 0 for row in rows]


def select_samples(db: sqlite3.Connection, person: int) -> list[Row]:
    select = f"SELECT {SAMPLE_COLUMNS} FROM samples WHERE person = ? ORDER BY id"
    return db.execute(select, (person,)).fetchall()


def check_structure(db: sqlite3.Connection) -> None:
    ((verdict,),) = db.execute("PRAGMA integrity_check(1)").fetchall()
    if verdict != "ok":
        raise Damaged(verdict.splitlines()[-1])


def check_everything(db: sqlite3.Connection) -> None:
    """The structure, and every checksum but the cache's."""
    check_structure(db)
    if db.execute("PRAGMA foreign_key_check(samples)").fetchall():
        raise Damaged("a sample is nobody's")
    for owner, _, *values in select_people(db):
        person = decode_person(*values)
        for row in select_samples(db, owner):
            if row[DEPTH] is not None:
                decode_sample_of(person.name, row)


def _encode_person(person: Person) -> tuple[int | str | None, ...]:
    expires = person.expires.isoformat() if person.expires else None
    texts = person.name, person.id, person.spoken, expires
    return _checksum(texts), *texts


def decode_person(checksum: int, name: str, *rest: str | None) -> Person:
    if name is None or _checksum((name, *rest)) != checksum:
        raise Damaged("a name fails its checksum")
    public_id, spoken, expires = rest
    when = datetime.fromisoformat(decode_date(expires)).astimezone(UTC) if expires else None
    return Person(public_id or first_id(name), name, spoken or "", when)


def _checksum(texts: Iterable[str | None]) -> int:
    try:
        return zlib.crc32("\0".join([text for text in texts if text is not None]).encode())
    except TypeError as error:
        raise Damaged("a name is not text") from error


def checked_sample(sample: Sample) -> Sample:
    frame, size, geometry = sample.frame, sample.frame.depth.shape, _geometry(sample)
    images = [frame.depth] if frame.intensity is None else [frame.depth, frame.intensity]
    if geometry.size != 20 or len(size) != 2 or 0 in size or images[-1].shape != size:
        raise Face3dError("a sample needs a 4x4 pose, and depth and intensity of one size")
    if frame.colour is not None and (
        frame.colour.shape != (*size, 3) or frame.colour.dtype != "u1"
    ):
        raise Face3dError("a sample's colour needs three bytes for each pixel of its depth")
    if not all(np.isfinite(values).all() for values in (geometry, np.array(frame.stamp), *images)):
        raise Face3dError("a sample holds a number that is not finite")
    return sample


def encode_sample(sample: Sample) -> Row:
    """Values for `SAMPLE_COLUMNS`. Numbers are little-endian, and images go by rows."""
    frame, geometry = checked_sample(sample).frame, _geometry(sample).tobytes()
    now = datetime.now(UTC).isoformat(timespec="seconds")
    added = sample.added if isinstance(sample, StoredSample) else now
    label = frame.label.encode(errors="replace").decode()
    place = *frame.depth.shape[::-1], geometry, zlib.crc32(geometry)
    pixels = _pack(frame.depth, "<f4"), _pack(frame.intensity, "<f4"), _pack(frame.colour, "u1")
    return added, float(frame.stamp), label, *place, *pixels


def _geometry(sample: Sample) -> Array:
    return np.concatenate([sample.frame.camera.intrinsics, np.ravel(sample.pose)]).astype("<f8")


def _pack(image: Array | None, kind: str) -> bytes | None:
    return None if image is None else zlib.compress(image.astype(kind).tobytes(), _LEVEL)


def decode_geometry(geometry: bytes, checksum: int) -> tuple[Camera, Array]:
    if not isinstance(geometry, bytes) or len(geometry) != 160 or zlib.crc32(geometry) != checksum:
        raise Damaged("a sample's pose fails its checksum")
    values = struct.unpack("<20d", geometry)
    return Camera(*values[:4]), np.reshape(values[4:], (4, 4))


def decode_sample(row: Row) -> StoredSample:
    added, captured, label, width, height, geometry, checksum, depth, intensity, colour = row
    camera, pose = decode_geometry(geometry, checksum)
    try:
        frame = Frame(
            _unpack(depth, "<f4", (height, width)),
            None if intensity is None else _unpack(intensity, "<f4", (height, width)),
            camera,
            float(captured),
            str(label),
            colour=None if colour is None else _unpack(colour, "u1", (height, width, 3)),
        )
    except (zlib.error, ValueError, TypeError) as error:
        raise Damaged(f"a sample's pixels cannot be read ({error})") from error
    return StoredSample(frame, pose, decode_date(added))


def decode_sample_of(name: str, row: Row) -> StoredSample:
    try:
        return decode_sample(row)
    except Damaged as error:
        raise Damaged(f"remove and enrol {name} again, since {error}") from error


def _unpack(blob: bytes, kind: str, shape: tuple[int, ...]) -> Array:
    stream = zlib.decompressobj()
    pixels = stream.decompress(blob, min(4 * shape[0] * shape[1], 1 << 26) + 1)
    if not stream.eof:
        raise ValueError("wrong length")
    return np.frombuffer(pixels, kind).reshape(shape).copy()


def decode_date(added: str) -> str:
    try:
        datetime.fromisoformat(added)
    except (ValueError, TypeError) as error:
        raise Damaged("a date cannot be read") from error
    return added
