"""Gives memory that start-up has freed back to the system."""

import ctypes


def trim_heap() -> None:
    """glibc keeps freed blocks that lie between live ones: 40 MB, once a network has loaded."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
