"""Reading and writing small files, with errors that name the file and the cause."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from face3d.errors import Face3dError
from face3d.files import atomic_write

MAX_YAML_BYTES = 1 << 20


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
