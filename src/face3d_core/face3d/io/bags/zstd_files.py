"""The files of a bag that rosbag2 has compressed whole, with `--compression-mode file`."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import zstandard

from face3d.errors import Face3dError


def is_packed(path: Path) -> bool:
    return path.suffix.lower() == ".zstd"


@contextmanager
def open_unpacked(path: Path) -> Iterator[IO[bytes]]:
    """If the file is packed, it can only be read forwards."""
    try:
        with zstandard.open(path) if is_packed(path) else path.open("rb") as file:
            yield file
    except zstandard.ZstdError as error:
        raise Face3dError("is damaged, or is not compressed with zstd") from error


def unpacked_database(path: Path) -> sqlite3.Connection:
    """SQLite needs a file. That has lost its name before it holds a face, so no kill leaves it."""
    folder = tempfile.gettempdir()
    room = shutil.disk_usage(folder).free // 2
    handle, name = tempfile.mkstemp(prefix="face3d-")
    with os.fdopen(handle, "wb") as scratch, open_unpacked(path) as file:
        uri = f"{Path(name).as_uri()}?mode=ro"
        try:
            database = sqlite3.connect(uri, uri=True, check_same_thread=False)
        finally:
            Path(name).unlink()
        with suppress(zstandard.ZstdError):  # what came before the damage is still a bag
            while block := file.read(1 << 20):
                if scratch.tell() + len(block) > room:
                    raise Face3dError(f"would fill over half of {folder}; set TMPDIR, or zstd -d")
                scratch.write(block)
        scratch.seek(18)
        scratch.write(b"\1\1")  # it has no write-ahead log, whatever its header says
    return database
