"""Ties SQLite's rollback journal to the file that it was written for.

SQLite goes by the name alone, so a journal that a killed writer left would be rolled onto whatever
is put in the gallery's place. Each write therefore stores its journal's random nonce in the file,
as a *mark*. The layouts read here are those of sqlite.org/fileformat.html.
"""

import fcntl
import os
import secrets
import sqlite3
import struct
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from face3d.gallery.format import PAGE_SIZE, Damaged, check_everything

_MAGIC = bytes.fromhex("d9d505f920a163d7")  # written once a journal is needed to undo something
_HEADER = struct.Struct(">8s5I")  # magic, records, nonce, pages before, sector size, page size
_STATE_PAGE = 2  # the whole of the table `state`, whose one rowid is the mark
_RESERVED_BYTE = 0x40000001  # which SQLite locks while it writes
_NEW_GALLERY_BYTES = 16 * PAGE_SIZE
_MARK = "UPDATE state SET rowid = ?"


class Busy(Exception):
    """Another writer is committing."""


def journal_of(path: Path) -> Path:
    # Every frame asks, and `resolve` looks at each folder of the path.
    return Path(f"{path.resolve() if path.is_symlink() else path}-journal")


def mark_at_random(connection: sqlite3.Connection) -> None:
    connection.execute(_MARK, (secrets.randbits(32),))


@contextmanager
def marked(connection: sqlite3.Connection, path: Path) -> Iterator[None]:
    """Enter this before a transaction's first write, and leave it after its end."""
    mark_at_random(connection)  # starts the journal, with the page that holds the last mark
    with ExitStack() as stack:
        with suppress(FileNotFoundError):  # F2FS commits with no journal
            journal = stack.enter_context(journal_of(path).open("r+b"))
            fcntl.flock(journal, fcntl.LOCK_EX)  # says that its writer lives
            connection.execute(_MARK, (_HEADER.unpack(journal.read(_HEADER.size))[2],))
        yield


@contextmanager
def vetted(path: Path, patience: float) -> Iterator[None]:
    """Inside, SQLite finds no journal to roll back but the file's own."""
    with ExitStack() as stack:
        with suppress(FileNotFoundError):
            journal = stack.enter_context(journal_of(path).open("rb", buffering=0))
            if journal.read(len(_MAGIC)) == _MAGIC:
                _lock(journal, patience)
                if os.fstat(journal.fileno()).st_nlink and _is_foreign(journal, path):
                    journal_of(path).unlink()
        yield


def _lock(journal: BinaryIO, patience: float) -> None:
    deadline = time.monotonic() + patience
    while True:
        try:
            return fcntl.flock(journal, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                raise Busy from None
            time.sleep(0.002)


def _is_foreign(journal: BinaryIO, path: Path) -> bool:
    """Raises if the file is neither the journal's nor whole without it."""
    with path.open("rb", buffering=0) as file:
        if _is_being_written(file):
            return False
        if not os.fstat(file.fileno()).st_size:
            return True
        mark = _mark_in(os.pread(file.fileno(), PAGE_SIZE, (_STATE_PAGE - 1) * PAGE_SIZE))
    _, _, nonce, pages, _, _ = _header_at(journal, 0)
    number, page = next(_records(journal), (0, b""))
    has_marks = number == _STATE_PAGE
    if has_marks and mark is not None and mark in (nonce, _mark_in(page)):
        return False
    if _is_whole(f"{path.absolute().as_uri()}?immutable=1"):
        return True
    # Other programs and earlier releases set no mark, and a power cut may have torn one.
    if not (has_marks and mark is not None) and _is_mended(journal, path, pages):
        return False
    raise Damaged(f"it does not fit {journal_of(path).name}; delete that if it is another file's")


def _is_being_written(file: BinaryIO) -> bool:
    """By a program that does not lock its journal."""
    file.seek(_RESERVED_BYTE)
    try:
        os.lockf(file.fileno(), os.F_TEST, 1)
    except (BlockingIOError, PermissionError):
        return True
    return False


def _mark_in(page: bytes) -> int | None:
    if page[:1] != b"\x0d" or page[3:5] != b"\0\1":  # a table's leaf with one cell
        return None
    mark, cell = 0, int.from_bytes(page[8:10])
    for byte in page[cell + 1 : cell + 9]:
        mark = mark << 7 | byte & 0x7F
        if byte < 0x80:
            return mark
    return None


def _header_at(journal: BinaryIO, offset: int) -> tuple[bytes, int, int, int, int, int]:
    return _HEADER.unpack(os.pread(journal.fileno(), _HEADER.size, offset).ljust(_HEADER.size))


def _records(journal: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Each page's number, and its content before the write."""
    offset, size = 0, 4 + PAGE_SIZE + 4
    while (header := _header_at(journal, offset))[0] == _MAGIC and (sector := header[4]):
        offset += sector
        for _ in range(header[1]):
            if len(record := os.pread(journal.fileno(), size, offset)) < size:
                return
            yield int.from_bytes(record[:4]), record[4:-4]
            offset += size
        offset += -offset % sector


def _is_mended(journal: BinaryIO, path: Path, pages: int) -> bool:
    """Whether the rollback would give a whole gallery. It is tried in memory."""
    if not pages:  # the write was the gallery's making
        return path.stat().st_size <= _NEW_GALLERY_BYTES
    with path.open("rb") as file:
        image = bytearray(file.read(min(pages * PAGE_SIZE, path.stat().st_size)))
    for number, page in _records(journal):
        image[(number - 1) * PAGE_SIZE : number * PAGE_SIZE] = page
    return bool(image) and _is_whole("file::memory:", image)


def _is_whole(uri: str, image: bytearray | None = None) -> bool:
    try:
        with closing(sqlite3.connect(uri, uri=True)) as connection:
            if image:
                connection.deserialize(image)
            check_everything(connection)
    except (sqlite3.DatabaseError, Damaged, UnicodeDecodeError):
        return False
    return True
