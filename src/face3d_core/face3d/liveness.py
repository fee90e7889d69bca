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


def measure_relief(frame: Frame, pose: Array) -> Relief:
    rows = predict_depth(frame.depth, frame.camera.intrinsics, pose, CORE)
    up = pose[:2, 1] - pose[:2, 3] / pose[2, 3] * pose[2, 1]  # the face's y axis, in the image
    return Relief(*_regress(rows, math.atan2(up[0], -up[1])))


@kernel
def _regress(rows: Array, roll: float) -> tuple[float, float]:
    rows = rows[np.abs(rows[:, 3] - rows[:, 2]) < 0.045]
    if len(rows) < _FEWEST:
        return 0.0, math.inf
    across = rows[:, 0] * math.cos(roll) + rows[:, 1] * math.sin(roll)
    down = rows[:, 1] * math.cos(roll) - rows[:, 0] * math.sin(roll)
    # Far away, several points of the mean face share a pixel and its noise.
    pixels = min(len(rows), 0.6 * (across.max() - across.min()) * (down.max() - down.min()))
    if pixels < _FEWEST:
        return 0.0, math.inf
    size = 2 * _KNOTS + 2
    columns, values = np.empty((len(rows), 6), np.int64), np.empty((len(rows), 6))
    for axis, along in enumerate((across, down)):
        low, span = along.min(), along.max() - along.min() + 1e-6
        for i in range(len(rows)):
            place = (along[i] - low) / span * (_KNOTS - 1)
            along[i] = place
            columns[i, 2 * axis] = axis * _KNOTS + int(place)
            columns[i, 2 * axis + 1] = axis * _KNOTS + int(place) + 1
            values[i, 2 * axis], values[i, 2 * axis + 1] = 1 - place % 1, place % 1
    centre = rows[:, 2].mean()
    for i in range(len(rows)):
        columns[i, 4], values[i, 4] = size - 2, across[i] * down[i] / _KNOTS**2
        columns[i, 5], values[i, 5] = size - 1, (rows[i, 2] - centre) * 1000
    weights = np.ones(len(rows))
    residuals = np.zeros(len(rows))
    for _ in range(4):
        hessian, gradient = np.eye(size) * 1e-4, np.zeros(size)
        for i in range(len(rows)):
            for a in range(6):
                gradient[columns[i, a]] -= weights[i] * values[i, a] * (rows[i, 3] - centre) * 1000
                for b in range(a + 1):
                    hessian[columns[i, a], columns[i, b]] += (
                        weights[i] * values[i, a] * values[i, b]
                    )
        fitted = solve(hessian, gradient)
        for i in range(len(rows)):
            residuals[i] = (rows[i, 3] - centre) * 1000
            for a in range(6):
                residuals[i] -= values[i, a] * fitted[columns[i, a]]
        spread = max(1.25 * np.abs(residuals).mean(), 0.5)
        weights = 1 / (1 + (residuals / (2 * spread)) ** 2)
    unit = np.zeros(size)
    unit[-1] = -1.0
    variance = solve(hessian, unit)[-1] * len(rows) / pixels
    return fitted[-1], spread * math.sqrt(variance) if variance > 0 else math.inf
