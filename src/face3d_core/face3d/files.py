"""Reads files with errors that name the cause, and writes them whole or not at all."""

import fcntl
import os
import re
import secrets
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from face3d.errors import Face3dError

MAX_YAML_BYTES = 1 << 20
_HIDDEN = ".face3d-{}.partial"


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Put `subject` in front of any refusal or system error raised inside."""
    prefix = f"{subject}: " if subject else ""
    try:
        yield
    except Face3dError as error:
        raise Face3dError(f"{prefix}{error}") from error
    except OSError as error:
        raise Face3dError(f"{prefix}{error.strerror or error}") from error


def read_bytes(path: Path, limit: int) -> bytes:
    if path.is_dir():
        raise Face3dError("is a folder, not a file")
    with path.open("rb") as file:
        if os.fstat(file.fileno()).st_size > limit:
            raise Face3dError(f"is larger than the limit of {limit >> 20} MB")
        return file.read(limit)


def read_yaml(path: Path) -> dict[Any, Any]:
    """The mapping in a YAML file. An empty file is an empty mapping."""
    return parse_yaml(read_bytes(path, MAX_YAML_BYTES))


def parse_yaml(data: bytes) -> dict[Any, Any]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import MarkedYAMLError

    try:
        content = YAML(typ="safe", pure=True).load(data)
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        problem = " ".join(str(error.problem or error.context).split())
        raise Face3dError(f"line {mark.line + 1} is not valid YAML: {problem}") from error
    except Exception as error:  # its constructors raise whatever int(), date() and the like do
        raise Face3dError(f"is not YAML in UTF-8: {str(error).partition(chr(10))[0]}") from error
    if not isinstance(content, dict | None):
        raise Face3dError("should hold lines of the form 'key: value'")
    return content or {}


def visible_entries(folder: Path) -> list[Path]:
    """What a folder holds, less hidden files, with 2 before 10."""

    def natural(path: Path) -> tuple[list[Any], str]:
        parts = re.split(r"([0-9]+)", path.name.casefold())
        return [int(part) if i % 2 else part for i, part in enumerate(parts)], path.name

    entries = (path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))
    return sorted(entries, key=natural)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """An owner-only scratch file that becomes `path` once it is whole, and else is removed."""
    with about(path):
        if path.exists() and not path.is_file():
            raise Face3dError("is not a plain file")
        with atomic_write(path) as scratch:
            yield scratch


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
