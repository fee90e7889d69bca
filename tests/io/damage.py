"""Seeded damage to bytes."""

import numpy as np

WHOLE = [0, 1, 2, 7, 16, 96, 255, 4097, 65535, 2**31 - 1, 2**32 - 1]
REAL = [0.0, -1.0, 1e-300, 1e300, 21.0, 19_999.0, 1e6, np.nan, np.inf, -np.inf]


def mangled(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 8])):
        at = rng.randrange(min(len(data), rng.choice([60, 400, len(data)])) + 1)
        how = rng.randrange(6)
        if how == 0:
            del data[at:]
        elif how == 1:
            del data[at : at + rng.choice([1, 4, 999])]
        elif how == 2:
            data[at:at] = str(rng.choice([*WHOLE, *REAL, " ", "\n", "-", "[", "&", "\0"])).encode()
        else:
            size = rng.choice([1, 1, 4, 8, 3000])
            data[at : at + size] = rng.choice([rng.randbytes(size), b"\xff" * size, bytes(size)])
    return bytes(data)
