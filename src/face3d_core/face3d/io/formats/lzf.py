"""LZF, the compression in PCD files."""

import numpy as np

from face3d.frame import Array
from face3d.jit import kernel


@kernel
def decompress(source: Array, target: Array) -> bool:
    """Fill the bytes `target`. False unless `source` is sound and gives exactly that many."""
    read = written = 0
    while read + 1 < len(source):
        control = int(np.int64(source[read]))
        read += 1
        if control < 32:  # a run of literal bytes
            length = control + 1
            if read + length > len(source) or written + length > len(target):
                return False
            for i in range(length):
                target[written + i] = source[read + i]
            read += length
        else:  # a copy of earlier output, which it may overlap
            length = (control >> 5) + 2
            if length == 9:
                length += source[read]
                read += 1
            if read >= len(source):
                return False
            start = written - ((control & 31) << 8) - source[read] - 1
            read += 1
            if start < 0 or written + length > len(target):
                return False
            for i in range(length):
                target[written + i] = target[start + i]
        written += length
    return written == len(target)
