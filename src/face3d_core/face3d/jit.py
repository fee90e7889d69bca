"""Compiles the package's numba kernels once, and keeps them on disk where it can."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_digests: dict[str, str] = {}  # by module


def _cache_folder(function: Callable[..., Any]) -> str:
    """Named for the kernel's file and the kernels that it imports; empty if it is read-only.

    numba notices an edit to a kernel's own file only, so its callers elsewhere would go stale.
    """
    if function.__module__ not in _digests:
        imported = [
            _digests[value.__module__]
            for value in function.__globals__.values()
            if numba.extending.is_jitted(value)
        ]
        source = Path(function.__code__.co_filename).read_bytes() + "".join(imported).encode()
        _digests[function.__module__] = hashlib.sha256(source).hexdigest()[:16]
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("face3d") / "kernels")
    folder = root / _digests[function.__module__]
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return ""
    return str(folder) if os.access(folder, os.W_OK) else ""


def kernel(function: Function) -> Function:
    """Compile `function` on first call. It releases the GIL and divides as numpy does."""
    # numba reads its setting when a function is decorated; other users of numba keep theirs.
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _cache_folder(function)
    try:
        compile_ = numba.njit(
            cache=bool(numba.config.CACHE_DIR),
            nogil=True,
            error_model="numpy",
            fastmath={"contract", "reassoc", "arcp", "nsz"},
        )
        return cast(Function, compile_(function))
    finally:
        numba.config.CACHE_DIR = theirs
