"""Rows of decimal numbers in text, as clouds hold them by the million."""

import math

import numpy as np

from face3d.frame import Array
from face3d.jit import kernel

_NEWLINE, _SPACE, _HASH, _PLUS, _MINUS, _POINT, _ZERO, _E = b"\n #+-.0e"
_NAN, _INF = (int.from_bytes(word) for word in (b"nan", b"inf"))
_LOWER = 0x20  # the bit that makes a letter lower-case
_TENS = 10.0 ** np.arange(309)


@kernel
def parse_rows(text: Array, table: Array) -> tuple[int, bool]:
    """Fill `table` from the bytes `text`: how many rows are whole, and whether the next is bad.

    A row ends with its line, but may take several, as the RealSense Viewer's do.
    """
    at = 0
    for row in range(len(table)):
        for column in range(table.shape[1]):
            at = _skip(text, at, True)
            if at == len(text):
                return row, False
            table[row, column], end = _number(text, at)
            if end == at or _byte(text, end) > _SPACE:
                return row, True
            at = end
        at = _skip(text, at, False)
        if _byte(text, at) != _NEWLINE:
            return row, True
    return len(table), False


@kernel
def _byte(text: Array, at: int) -> int:
    return int(np.int64(text[at])) if at < len(text) else _NEWLINE


@kernel
def _skip(text: Array, at: int, lines: bool) -> int:
    """Past blanks and comments, and past the ends of `lines` or up to one."""
    comment = False
    while at < len(text) and (lines or text[at] != _NEWLINE):
        comment = text[at] == _HASH or (comment and text[at] != _NEWLINE)
        if text[at] > _SPACE and not comment:
            break
        at += 1
    return at


@kernel
def _number(text: Array, start: int) -> tuple[float, int]:
    """Its value and its end, which is `start` if there is no number."""
    sign, at = _sign(text, start)
    if _byte(text, at) > _ZERO + 9:
        word = _byte(text, at) << 16 | _byte(text, at + 1) << 8 | _byte(text, at + 2)
        word |= _LOWER * 0x010101
        if word in (_NAN, _INF):
            return (math.nan if word == _NAN else sign * math.inf), at + 3
    value, end = _digits(text, at, 0.0)
    count, power = end - at, 0.0
    if _byte(text, end) == _POINT:
        value, at = _digits(text, end + 1, value)
        count, power, end = count + at - end - 1, end + 1.0 - at, at
    if _byte(text, end) | _LOWER == _E:
        way, at = _sign(text, end + 1)
        exponent, end = _digits(text, at, 0.0)
        count, power = count * (end > at), power + way * exponent
    scale = _TENS[int(min(abs(power), len(_TENS) - 1))]
    return sign * (value / scale if power < 0 else value * scale), end if count else start


@kernel
def _sign(text: Array, at: int) -> tuple[float, int]:
    byte = _byte(text, at)
    return (-1.0 if byte == _MINUS else 1.0), at + 1 if byte in (_PLUS, _MINUS) else at


@kernel
def _digits(text: Array, at: int, value: float) -> tuple[float, int]:
    while at < len(text) and text[at] >= _ZERO and text[at] <= _ZERO + 9:
        value, at = 10 * value + (text[at] - _ZERO), at + 1
    return value, at
