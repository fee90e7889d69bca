"""Keeps glibc from holding on to memory that is free. Other C libraries are left as they are."""

import ctypes

_M_ARENA_MAX = -8


def trim_heap() -> None:
    """glibc keeps freed blocks that lie between live ones: 40 MB, once a network has loaded."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def share_one_heap() -> None:
    """Or each thread keeps the most that it ever needed. Call it before threads start."""
    if set_option := getattr(ctypes.CDLL(None), "mallopt", None):
        set_option(_M_ARENA_MAX, 1)
