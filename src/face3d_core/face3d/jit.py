"""Compiles the package's numba kernels once, and keeps them on disk where it can."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])


def _cache_folder() -> Path | None:
    # numba notices an edit to a kernel's own file only, so its callers elsewhere would go stale.
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    digest = hashlib.sha256(b"".join(source for source in sources if b"@kernel" in source))
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("face3d") / "kernels")
    folder = root / digest.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


_CACHE = _cache_folder()


def kernel(function: Function) -> Function:
    """Compile `function` on first call. It releases the GIL and divides as numpy does."""
    # numba reads its setting when a function is decorated; other users of numba keep theirs.
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_CACHE or "")
    try:
        compile_ = numba.njit(
            cache=_CACHE is not None,
            nogil=True,
            error_model="numpy",
            fastmath={"contract", "reassoc", "arcp", "nsz"},
        )
        return cast(Function, compile_(function))
    finally:
        numba.config.CACHE_DIR = theirs
