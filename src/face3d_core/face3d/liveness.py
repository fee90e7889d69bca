"""Tells a real face from a picture of one by its relief.

The depth across the face is explained as a sheet plus some share of the mean face. The sheet may be
tilted, curled or creased either way, so only a nose, eye sockets and cheeks raise that share.
"""

import math
from dataclasses import dataclass

import numpy as np

from face3d.frame import Array, Frame
from face3d.jit import kernel
from face3d.registration.mean_face import CORE, predict_depth
from face3d.registration.rigid import solve

_KNOTS = 6  # of the sheet's profile, across and down
_FEWEST = 60  # pixels


@dataclass(frozen=True)
class Relief:
    share: float  # about 1 for a face, 0 for a sheet
    error: float  # its standard error; infinite with too little depth

    @property
    def real(self) -> bool:
        # ToF cameras see flat noses with as little as a quarter of the mean relief. The margin is
        # wide because registration finds the likeliest face in a noisy sheet.
        return self.share - 4 * self.error > 0.16

    @property
    def flat(self) -> bool:
        return not self.real and self.share + 2 * self.error < 0.25


_TOO_LITTLE = Relief(0.0, math.inf)


def measure_relief(frame: Frame, pose: Array) -> Relief:
    rows = predict_depth(frame.depth, frame.camera.intrinsics, pose, CORE)
    rows = rows[np.abs(rows[:, 3] - rows[:, 2]) < 0.045]
    if len(rows) < _FEWEST:
        return _TOO_LITTLE
    up = pose[:2, 1] - pose[:2, 3] / pose[2, 3] * pose[2, 1]  # the face's y axis, in the image
    roll = math.atan2(up[0], -up[1])
    cosine, sine = math.cos(roll), math.sin(roll)
    places = np.array([[cosine, sine], [-sine, cosine]]) @ rows[:, :2].T  # across, and down
    places -= places.min(axis=1, keepdims=True)
    spans = places.max(axis=1, keepdims=True)
    # Far away, several points of the mean face share a pixel and its noise.
    pixels = min(len(rows), 0.6 * float(spans.prod()))
    if pixels < _FEWEST:
        return _TOO_LITTLE
    expected, seen = (np.ascontiguousarray(rows[:, 2:].T) - rows[:, 2].mean()) * 1000
    share, variance = _regress(places * ((_KNOTS - 1) / (spans + 1e-6)), expected, seen)
    return Relief(share, math.sqrt(variance * len(rows) / pixels) if variance > 0 else math.inf)


@kernel
def _regress(places: Array, expected: Array, seen: Array) -> tuple[float, float]:
    """The share of `expected` that is in `seen`, and its variance. `places` count in knots."""
    count, size = len(seen), 2 * _KNOTS + 2
    # Each point has six terms: two knots across, two down, a twist, and the mean face.
    columns, values = np.empty((count, 6), np.uint32), np.empty((count, 6))
    for i in range(count):
        for axis in range(2):
            knot = int(places[axis, i])
            past, first = places[axis, i] - knot, axis * _KNOTS + knot
            columns[i, 2 * axis], values[i, 2 * axis] = first, 1 - past
            columns[i, 2 * axis + 1], values[i, 2 * axis + 1] = first + 1, past
        columns[i, 4], values[i, 4] = size - 2, places[0, i] * places[1, i] / _KNOTS**2
        columns[i, 5], values[i, 5] = size - 1, expected[i]
    residuals, spread = np.zeros(count), 1.0
    for _ in range(4):
        hessian, gradient = np.zeros((size, size)), np.zeros(size)
        for a in range(size):
            hessian[a, a] = 1e-4
        for i in range(count):
            weight = 1 / (1 + (residuals[i] / (2 * spread)) ** 2)
            for a in range(6):
                column, value = columns[i, a], weight * values[i, a]
                gradient[column] -= value * seen[i]
                for b in range(a + 1):
                    hessian[column, columns[i, b]] += value * values[i, b]
        fitted, total = solve(hessian, gradient), 0.0
        for i in range(count):
            rest = seen[i]
            for a in range(6):
                rest -= values[i, a] * fitted[columns[i, a]]
            residuals[i], total = rest, total + abs(rest)
        spread = max(1.25 * total / count, 0.5)
    unit = np.zeros(size)
    unit[-1] = -1.0
    return fitted[-1], spread**2 * solve(hessian, unit)[-1]
