"""Keeps numba's cache files from being loaded unless they are as they were written.

numba neither syncs nor checks them, so after a power cut they may be cut short or hold zeros.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from face3d.files import checksum

_SEAL = "checksums"


def checked_folder(name: str) -> Path | None:
    """A writable folder that holds what `seal` last saw there, or nothing. None if none can be."""
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("face3d") / "kernels", name)
    with suppress(OSError):
        if (folder / _SEAL).read_bytes() == _checksums(folder):
            return folder if os.access(folder, os.W_OK) else None
    try:
        with suppress(FileNotFoundError):
            shutil.rmtree(folder)
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder


def seal(folder: Path) -> None:
    """Vouch for what numba has just written. A damaged seal vouches for nothing."""
    with suppress(OSError):
        (folder / _SEAL).write_bytes(_checksums(folder))


def _checksums(folder: Path) -> bytes:
    files = sorted(path for path in folder.rglob("*") if path.is_file() and path.name != _SEAL)
    return b"".join(b"%08x %b\n" % (checksum(path), os.fsencode(path.name)) for path in files)
