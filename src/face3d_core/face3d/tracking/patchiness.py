"""How far a stereo camera's errors, which come in patches as large as a nose, can mimic a face.

What is left of the depth, once a sheet and the mean face are taken from it, is noise and the face's
own shape. The second is allowed for, and the rest is counted at the size of a face's features.
"""

import math

import numpy as np

from face3d.frame import Array
from face3d.jit import kernel

_COARSE, _FINE = 6, 10  # cells across and down the face
_OWN_SHAPE = 2.0  # millimetres by which a real face's coarse cells differ from the mean face's
_NEAR = 1.75  # metres; further off, a ToF camera's grain is most of what is left
_USUAL_STEP = 0.004  # range times pixel size, in square metres: stereo errors grow with it


@kernel
def patchiness(
    depth: Array,
    rows: Array,
    places: Array,
    residuals: Array,
    spread: float,
    share: float,
    distance: float,
    focal: float,
    lit: bool,
) -> float:
    """How many times larger an error is than it would be if no two points shared their noise.

    `rows` are those of `predict_depth`. A frame is `lit` if it has intensity.
    """
    own = _OWN_SHAPE * min(max(share, 0.0), 1.0)
    # Coarse cells show all of the noise, but also much of the face. Fine ones show less of each.
    means, counts = _pooled(places, residuals, _COARSE, 2 * spread)
    coarse = -len(residuals) * own**2
    for i in range(len(means)):
        coarse += counts[i] * means[i] ** 2
    coarse = max(coarse, 0.0) / _filled(counts)
    means, counts = _pooled(places, residuals, _FINE, math.inf)
    fine = max(_roughness(means, counts) ** 2 - (0.7 * own) ** 2, 0.0)
    fine *= 1.7 * len(residuals) / _filled(counts)
    # The rest is likelier the face's own near the camera, and in a ToF camera's frames, which are
    # both lit and grainy.
    far = math.sqrt(min(max(distance**2 / focal / _USUAL_STEP, 0.5), 2.0))
    grain = _grain(depth, rows, spread) / spread
    grainy = lit * min(max((grain - (0.25 if distance < _NEAR else 0.6)) / 0.15, 0.0), 1.0)
    return math.sqrt(math.sqrt(coarse * fine)) / spread * far * (1 - 0.4 * grainy)


@kernel
def _pooled(places: Array, residuals: Array, side: int, limit: float) -> tuple[Array, Array]:
    """The mean in each cell, row by row, and how many points it has."""
    means, counts = np.zeros(side * side), np.zeros(side * side)
    for i in range(len(residuals)):
        cell = int(places[1, i] * side) * side + int(places[0, i] * side)
        means[cell] += min(max(residuals[i], -limit), limit)
        counts[cell] += 1
    for cell in range(len(means)):
        means[cell] /= max(counts[cell], 1.0)
    return means, counts


@kernel
def _filled(counts: Array) -> int:
    filled = 0
    for count in counts:
        filled += count > 0
    return filled


@kernel
def _roughness(means: Array, counts: Array) -> float:
    """The spread of the fine cells, by the median of their second differences."""
    bends, found = np.zeros(2 * len(means) + 1), 0
    for line in range(_FINE):
        for k in range(1, _FINE - 1):
            for at, by in ((line * _FINE + k, 1), (k * _FINE + line, _FINE)):
                if counts[at - by] * counts[at] * counts[at + by]:
                    bend, place = abs(means[at - by] - 2 * means[at] + means[at + by]), found
                    while place and bends[place - 1] > bend:  # numba is slow to compile a sort
                        bends[place], place = bends[place - 1], place - 1
                    bends[place], found = bend, found + 1
    return float(1.48 * bends[found // 2] / math.sqrt(6))


@kernel
def _grain(depth: Array, rows: Array, spread: float) -> float:
    """Millimetres of noise that neighbouring pixels do not share."""
    total, count = 0.0, 1e-9
    for i in range(0, len(rows), 4):
        u, v = int(rows[i, 0] + 0.5), int(rows[i, 1] + 0.5)
        if 0 < u < depth.shape[1] - 1 and 0 < v < depth.shape[0] - 1:
            for a, b in ((depth[v, u - 1], depth[v, u + 1]), (depth[v - 1, u], depth[v + 1, u])):
                bend = 1000 * abs(a + b - 2 * depth[v, u])
                if bend < 8 * spread:
                    total, count = total + bend, count + 1
    return 1.25 * total / count / math.sqrt(6)
