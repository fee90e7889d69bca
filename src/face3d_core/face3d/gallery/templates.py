"""The rows of the gallery's cache. One that is damaged reads as absent, and so is made again."""

import json
import math
import sqlite3
import struct
import zlib
from collections.abc import Iterable

import numpy as np

from face3d.face import Template
from face3d.frame import Array
from face3d.gallery.format import PAGE_SIZE, Row

_COLUMNS = "key, pad, descriptor, arrays"
_LAYOUT = b"\2"  # ends `pad`. Earlier releases wrote other layouts, whose rows read as absent.


def encode(key: str, template: Template) -> Row:
    """Values for `_COLUMNS`. A face's check may read several templates, so the layout is plain."""
    index = {name: (array.dtype.str, array.shape) for name, array in template.items()}
    arrays = b"".join(
        [json.dumps(index).encode(), b"\n", *(a.tobytes() for a in template.values())]
    )
    descriptor = template["descriptor"].astype("<f4").tobytes()
    return key, _pad(descriptor, arrays), descriptor, arrays


def write(db: sqlite3.Connection, person: int, rows: Iterable[Row]) -> None:
    insert = f"REPLACE INTO templates (person, {_COLUMNS}) VALUES (?, ?, ?, ?, ?)"
    db.executemany(insert, [(person, *row) for row in rows])


def select(db: sqlite3.Connection, person: int) -> list[Row]:
    return db.execute(f"SELECT {_COLUMNS} FROM templates WHERE person = ?", (person,)).fetchall()


def read(db: sqlite3.Connection, key: str, person: int | None) -> Template | None:
    query = f"SELECT {_COLUMNS} FROM templates WHERE person = ? AND key = ?"
    return among(db.execute(query, (person, key)).fetchall(), key)


def among(rows: Iterable[Row], key: str) -> Template | None:
    for its_key, pad, descriptor, arrays in rows:
        if its_key == key and pad == _pad(descriptor, arrays):
            return _decode(arrays)
    return None


def descriptors(db: sqlite3.Connection, key: str) -> dict[int, Array]:
    """By person."""
    query = f"SELECT person, substr(pad, {PAGE_SIZE + 1}), descriptor FROM templates WHERE key = ?"
    return {
        person: np.frombuffer(descriptor, "<f4").astype(np.float32)
        for person, sums, descriptor in db.execute(query, (key,))
        if isinstance(sums, bytes) and (sums[:4], sums[8:]) == (_sum(descriptor), _LAYOUT)
    }


def _pad(descriptor: object, arrays: object) -> bytes:
    return bytes(PAGE_SIZE) + _sum(descriptor) + _sum(arrays) + _LAYOUT


def _sum(blob: object) -> bytes:
    return struct.pack("<I", zlib.crc32(blob)) if isinstance(blob, bytes) else b"none"


def _decode(arrays: bytes) -> Template | None:
    template = {}
    try:
        start = arrays.index(b"\n") + 1
        for name, (kind, shape) in json.loads(arrays[:start]).items():
            array = np.frombuffer(arrays, kind, math.prod(shape), start)
            template[name], start = array.reshape(shape).copy(), start + array.nbytes
    except (ValueError, TypeError, AttributeError):  # another program's, with right checksums
        return None
    return template
