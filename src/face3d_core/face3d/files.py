"""The one way to write a file: whole or not at all, and with nothing left behind."""

import fcntl
import os
import secrets
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

_HIDDEN = ".face3d-{}.partial"


@contextmanager
def atomic_write(path: Path, mode: int = 0o600) -> Iterator[Path]:
    """A scratch file that becomes `path` once it is whole and on disk.

    It has no name until then, so it goes with a process that is killed. Where a file system has
    no such files, as on FAT, it is a hidden one.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(path.parent.absolute())
    with ExitStack() as stack:
        folder = stack.enter_context(_opened(path.parent, os.O_RDONLY))
        try:
            file = stack.enter_context(_opened(path.parent, os.O_TMPFILE | os.O_RDWR, mode))
            scratch = Path(f"/proc/self/fd/{file}")
            scratch.stat()  # a chroot may have no /proc
        except (OSError, AttributeError):  # Linux alone has the flag
            scratch = stack.enter_context(hidden_file(path.parent, mode))
            file = stack.enter_context(_opened(scratch, os.O_RDONLY))
            yield scratch
            os.fsync(file)
            scratch.replace(path)
        else:
            yield scratch
            os.fsync(file)
            _give_name(scratch, file, path, folder)
        with suppress(OSError):  # not every file system syncs folders
            os.fsync(folder)


def write_atomically(path: Path, chunks: Iterable[bytes]) -> None:
    """For what is no secret. A reader in another process sees the old file or the whole new one."""
    with atomic_write(path, 0o666) as scratch, scratch.open("wb") as file:
        file.writelines(chunks)


def checksum(path: Path) -> int:
    """The file's CRC-32, by which a cache knows that it is as it was written."""
    value = 0
    with path.open("rb") as file:
        while block := file.read(1 << 16):
            value = zlib.crc32(block, value)
    return value


@contextmanager
def hidden_file(folder: Path, mode: int = 0o600) -> Iterator[Path]:
    """A new empty file for the length of the block. After a kill, the next writer removes it."""
    path = _hidden_name(folder)
    with _opened(path, os.O_CREAT | os.O_EXCL | os.O_RDWR, mode) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield path
        finally:
            path.unlink(missing_ok=True)


def _give_name(nameless: Path, file: int, path: Path, folder: int) -> None:
    # Only with `dst_dir_fd` does Python follow the link in /proc.
    try:
        os.link(nameless, path.name, dst_dir_fd=folder)
    except FileExistsError:
        fcntl.flock(file, fcntl.LOCK_EX)
        hidden = _hidden_name(path.parent)
        os.link(nameless, hidden.name, dst_dir_fd=folder)
        try:
            hidden.replace(path)
        finally:
            hidden.unlink(missing_ok=True)


@cache  # once a run, since a command may write thousands of files to one folder
def _remove_abandoned(folder: Path) -> None:
    """A hidden file is locked for as long as its writer lives."""
    for path in folder.glob(_HIDDEN.format("*")):
        with suppress(OSError), _opened(path, os.O_RDWR) as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            path.unlink()


def _hidden_name(folder: Path) -> Path:
    return folder / _HIDDEN.format(secrets.token_hex(8))


@contextmanager
def _opened(path: Path, flags: int, mode: int = 0) -> Iterator[int]:
    file = os.open(path, flags, mode)
    try:
        yield file
    finally:
        os.close(file)
