"""The rows of the gallery's cache. One that is damaged reads as absent, and so is made again."""

import io
import sqlite3
import struct
import zipfile
import zlib

import numpy as np

from face3d.frame import Array
from face3d.gallery.format import PAGE_SIZE

_SUMS = f"substr(pad, {PAGE_SIZE + 1})"  # empty in the rows of earlier releases


def encode(template: dict[str, Array]) -> tuple[bytes, bytes, bytes]:
    """Values for `pad`, `descriptor` and `arrays`."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for key, array in template.items():
            with archive.open(f"{key}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)
    descriptor, arrays = template["descriptor"].astype("<f4").tobytes(), buffer.getvalue()
    return bytes(PAGE_SIZE) + _sum(descriptor) + _sum(arrays), descriptor, arrays


def write(db: sqlite3.Connection, key: str, person: int, values: tuple[bytes, ...]) -> None:
    insert = "REPLACE INTO templates (person, key, pad, descriptor, arrays) VALUES (?, ?, ?, ?, ?)"
    db.execute(insert, (person, key, *values))


def read(db: sqlite3.Connection, key: str, person: int | None) -> dict[str, Array] | None:
    query = f"SELECT {_SUMS}, descriptor, arrays FROM templates WHERE person = ? AND key = ?"
    for sums, descriptor, arrays in db.execute(query, (person, key)).fetchall():
        if sums in (b"", _sum(descriptor) + _sum(arrays)):
            return _decode(arrays)
    return None


def descriptors(db: sqlite3.Connection, key: str) -> dict[int, Array]:
    """By person."""
    found = {}
    query = f"SELECT person, {_SUMS}, descriptor FROM templates WHERE key = ?"
    for person, sums, descriptor in db.execute(query, (key,)):
        if sums == b"":  # the arrays have a copy, under the zip file's own checksums
            if "descriptor" in (template := read(db, key, person) or {}):
                found[person] = template["descriptor"].astype(np.float32)
        elif isinstance(sums, bytes) and sums[:4] == _sum(descriptor):
            found[person] = np.frombuffer(descriptor, "<f4").astype(np.float32)
    return found


def _sum(blob: object) -> bytes:
    return struct.pack("<I", zlib.crc32(blob)) if isinstance(blob, bytes) else b"none"


def _decode(arrays: bytes) -> dict[str, Array] | None:
    try:
        with np.load(io.BytesIO(arrays), allow_pickle=False) as archive:
            return dict(archive)
    except Exception:  # noqa: BLE001 (zipfile and numpy raise a dozen kinds between them)
        return None
