"""The one folder that Review may read and write: its bags, and their labels files."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from starlette.exceptions import HTTPException

from face3d.evaluation.labels import Opinion, read_labels, read_opinions
from face3d.evaluation.visits import Visit
from face3d.files import visible_entries
from face3d.io.sources import source_kind


@dataclass(frozen=True)
class Labels:
    visits: list[Visit]
    opinions: dict[str, Opinion]


def entry(folder: Path, name: str) -> Path:
    """A browser's text only ever picks among the folder's own entries."""
    for path in visible_entries(folder):
        if path.name == name:
            return path
    raise HTTPException(404, f"there is no {name} in {folder}")


def labels_files(folder: Path) -> list[Path]:
    return [p for p in visible_entries(folder) if p.suffix.lower() == ".csv" and p.is_file()]


def bags(folder: Path) -> list[Path]:
    found = []
    for path in visible_entries(folder):
        with suppress(OSError):  # someone else's folder
            if source_kind(path) in ("bag", "recording"):
                found.append(path)
    return found


def version(path: Path) -> tuple[int, ...]:
    """Changes when the file does."""
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def labels_in(path: Path) -> Labels:
    return _read(path, version(path))


@lru_cache(32)
def _read(path: Path, _: object) -> Labels:
    return Labels(read_labels(path), read_opinions(path))
