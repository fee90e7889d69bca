"""RVL, Wilson's lossless packing of depth: runs of holes, and differences in 3-bit groups."""

import struct

import numpy as np

from face3d.errors import Face3dError
from face3d.frame import Array
from face3d.io.optics.lens import check_size
from face3d.jit import kernel

_LONGEST = 30  # bits of one number


def size_of(data: bytes) -> tuple[int, int]:
    if len(data) < 8:
        raise Face3dError("is not an RVL image")
    return struct.unpack_from("<II", data)


def decode_rvl(data: bytes) -> Array:
    """HxW uint16, from a width, a height and the packed words."""
    width, height = size_of(data)
    check_size(width, height)
    words = np.frombuffer(data, "<u4", (len(data) - 8) // 4, 8)
    pixels = np.zeros(height * width, np.uint16)
    if not _unpack(words, pixels):
        raise Face3dError("is a damaged RVL image")
    return pixels.reshape(height, width)


@kernel
def _unpack(words: Array, pixels: Array) -> bool:
    """False unless the numbers in `words` fill `pixels` exactly."""
    at = number = bits = depth = 0
    run = -2  # depths left to read; -2 before a count of holes, and -1 before a count of depths
    for index in range(8 * len(words)):
        nibble = int(np.int64(words[index >> 3])) >> (28 - 4 * (index & 7)) & 15
        number |= (nibble & 7) << bits
        bits += 3
        if nibble & 8:
            if bits >= _LONGEST:
                return False
            continue
        if run > 0:
            depth += -(number + 1 >> 1) if number & 1 else number >> 1
            pixels[at] = depth & 0xFFFF
            at, run = at + 1, run - 1
        elif number > len(pixels) - at:
            return False
        elif run == -2:
            at, run = at + number, -1
        else:
            run = number
        if run == 0:
            if at == len(pixels):
                return True
            run = -2
        number = bits = 0
    return False
