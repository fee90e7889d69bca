"""Compiles the package's numba kernels once, and keeps them on disk where it can."""

import hashlib
import inspect
import sys
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import overload

from face3d.kernel_cache import checked_folder, seal
from face3d.memory import release_start_up

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "fastmath": {"contract", "reassoc", "arcp", "nsz"}}
_digests: dict[str, str] = {}  # by module
_lock = threading.RLock()


def kernel(function: Function) -> Function:
    """Compile `function` on first call. It releases the GIL and divides as numpy does."""
    if function.__module__ not in _digests:
        _digests[function.__module__] = _digest(function)
    compiled: dict[Hashable, Any] = {}

    @wraps(function)
    def call(*args: Any, **named: Any) -> Any:
        if named:
            bound = inspect.signature(function).bind(*args, **named)
            bound.apply_defaults()
            args = bound.args
        if (known := compiled.get(kinds := _kinds(args))) is not None:
            return known(*args)
        _start_numba()
        compiled[kinds], result = _first_call(function, args)
        return result

    # Called from another kernel, it is compiled into that one and touches no cache.
    overload(call, jit_options=_OPTIONS, strict=False)(lambda *args, **named: function)
    return cast(Function, call)


def _kinds(values: tuple[Any, ...]) -> Hashable:
    """Differs wherever numba's types would, and takes a tenth of the time of asking it."""
    kinds: list[Any] = []
    for value in values:
        if isinstance(value, np.ndarray):
            kinds.append((value.dtype, value.ndim, value.flags.num))
        else:
            kinds.append((type(value), _kinds(value)) if isinstance(value, tuple) else type(value))
    return tuple(kinds)


def _first_call(function: Callable[..., Any], args: tuple[Any, ...]) -> tuple[Any, Any]:
    """The function compiled for these arguments, and its result."""
    with _lock:
        compiled, folder = _prepared(function, repr([numba.typeof(arg) for arg in args]))
    try:
        return compiled, compiled(*args)
    except OSError:  # the disk is full: the code was compiled, though neither kept nor run
        return compiled, compiled(*args)
    finally:
        if folder and compiled.stats.cache_misses:
            seal(folder)


@cache
def _prepared(function: Callable[..., Any], types: str) -> tuple[Any, Path | None]:
    """numba's function for one set of types, and its cache folder if it can have one.

    In a shared folder, two processes that compile at once can file each other's code.
    """
    about = _digests[function.__module__], types, numba.__version__, sys.version
    name = f"{function.__name__}-{_hash(' '.join(about).encode())}"
    if not numba.config.DISABLE_JIT and (folder := checked_folder(name)):
        # numba reads its setting when a cache is made; other users of numba keep theirs.
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            # Where it cannot write, it turns to folders that are not checked, and then raises.
            with suppress(RuntimeError):
                compiled = numba.njit(function, cache=True, nogil=True, **_OPTIONS)
                if Path(compiled.stats.cache_path).is_relative_to(folder):
                    return compiled, folder
        finally:
            numba.config.CACHE_DIR = theirs
    return numba.njit(function, nogil=True, **_OPTIONS), None


def _digest(function: Callable[..., Any]) -> str:
    """Of the kernel's file, and of the kernels that it imports.

    numba notices an edit to a kernel's own file only, so its callers elsewhere would go stale.
    """
    imported = [
        _digests.get(value.__module__, "")
        for value in function.__globals__.values()
        if inspect.isfunction(value)
    ]
    path = function.__code__.co_filename
    return _hash(Path(path).read_bytes() + "".join([path, *imported]).encode(errors="replace"))


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


class _NoAlgebra:
    """Hides scipy.linalg from the thread that made this."""

    def __init__(self) -> None:
        self._thread = threading.current_thread()

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "scipy.linalg" and threading.current_thread() is self._thread:
            raise ImportError(name)


@cache
def _start_numba() -> None:
    """As it starts, numba imports all of scipy.linalg only to see whether it is there.

    It does without it, and still imports it for a kernel that uses `np.linalg`.
    """
    finder = _NoAlgebra()
    sys.meta_path = [finder, *sys.meta_path]  # a new list, since other threads may be reading it
    try:
        _first_call(_nothing, ())
    finally:
        sys.meta_path = [other for other in sys.meta_path if other is not finder]
    release_start_up()  # its optimiser has just run, and cached kernels need none of it


def _nothing() -> None:
    pass


_digests[__name__] = _digest(_nothing)  # so part of every digest, by way of `kernel`
