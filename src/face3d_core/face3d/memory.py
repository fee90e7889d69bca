"""Gives back memory that is no longer used. Other C libraries than glibc keep their heaps."""

import ctypes
import mmap
from contextlib import suppress
from pathlib import Path

_M_ARENA_MAX = -8


def trim_heap() -> None:
    """glibc keeps freed blocks that lie between live ones: 40 MB, once a network has loaded."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def share_one_heap() -> None:
    """Or each thread keeps the most that it ever needed. Call it before threads start."""
    if set_option := getattr(ctypes.CDLL(None), "mallopt", None):
        set_option(_M_ARENA_MAX, 1)


def release_start_up() -> None:
    """Give back what only compiling kernels and loading networks needed."""
    _release_code(("libllvmlite.", "onnxruntime_pybind11_state."))
    trim_heap()


def _release_code(libraries: tuple[str, ...]) -> None:
    """Unmap what these libraries' code has touched so far. Linux maps again whatever runs later."""
    with suppress(OSError):
        for line in Path("/proc/self/maps").read_text(errors="replace").splitlines():
            span, rights, *_ = line.split()
            if rights == "r-xp" and line.rpartition("/")[2].startswith(libraries):
                start, end = (int(address, 16) for address in span.split("-"))
                pages = ctypes.c_void_p(start), ctypes.c_size_t(end - start)
                ctypes.CDLL(None).madvise(*pages, mmap.MADV_DONTNEED)
