"""Compiles the package's numba kernels once, and keeps them on disk where it can."""

import hashlib
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding
import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import _nrt_python
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_digests: dict[str, str] = {}  # by module


class _LightCache(FunctionCache):  # type: ignore[misc]
    """numba's own loads its whole compiler, and scipy, before it reads finished code.

    That is 45 MB and a third of a second. An array's `max`, `mean`, `argmax` and the like bring
    scipy back, so the default method's kernels do without them.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        _name_runtime_symbols()
        return self._load_overload(sig, target_context)


@cache
def _name_runtime_symbols() -> None:
    """All that finished code needs of numba's `rtsys.initialize`, which goes on to compile."""
    for name, address in _nrt_python.c_helpers.items():
        llvmlite.binding.add_symbol(name if name.startswith("_") else f"NRT_{name}", address)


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
    fastmath = {"contract", "reassoc", "arcp", "nsz"}
    compiled = numba.njit(nogil=True, error_model="numpy", fastmath=fastmath)(function)
    if folder := _cache_folder(function):
        # numba reads its setting when a cache is made; other users of numba keep theirs.
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
        try:
            compiled._cache = _LightCache(function)
        finally:
            numba.config.CACHE_DIR = theirs
    return cast(Function, compiled)
