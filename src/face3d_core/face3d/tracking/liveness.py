"""Tells a real face from a picture of one by its relief.

The depth across the face is explained as a sheet plus some share of the mean face. The sheet may be
tilted, curled or creased either way, so only a nose, eye sockets and cheeks raise that share.

A picture that is draped over a head has some of that relief. But it bridges the hollows beside the
nose and round the eyes, so their share is measured by itself.
"""

import math
from dataclasses import dataclass

import numpy as np

from face3d.frame import Array, Frame
from face3d.geometry.rigid import solve
from face3d.jit import kernel
from face3d.models import weights
from face3d.registration.mean_face import CORE, predict_depth

_KNOTS = 6  # of the sheet's profile, across and down
_FEWEST = 60  # pixels
_HOLLOWS = np.load(weights.FOLDER / "hollows.npy")  # metres behind a draped sheet, for CORE
_ROUND_THE_NOSE = np.hypot(CORE[:, 0], CORE[:, 1] - 0.02) < 0.06


@dataclass(frozen=True)
class Relief:
    share: float  # about 1 for a face, 0 for a sheet
    error: float  # its standard error; infinite with too little depth
    hollows: float = 0.0  # their share, less its standard error

    @property
    def solid(self) -> bool:
        # ToF cameras see flat noses with as little as a quarter of the mean relief. The margin is
        # wide because registration finds the likeliest face in a noisy sheet.
        return self.share - 4 * self.error > 0.16

    @property
    def real(self) -> bool:
        return self.solid and self.hollows > 0.17

    @property
    def flat(self) -> bool:
        return not self.solid and self.share + 2 * self.error < 0.25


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
    places /= spans + 1e-6
    expected, seen = (np.ascontiguousarray(rows[:, 2:4].T) - rows[:, 2].mean()) * 1000

    def fitted(terms: tuple[Array, Array], where: Array | slice) -> tuple[float, float]:
        share, variance = _regress(*terms, seen[where])
        return share, math.sqrt(variance * len(rows) / pixels) if variance > 0 else math.inf

    points = rows[:, 4].astype(np.intp)
    near, hollows = _ROUND_THE_NOSE[points], 1000 * _HOLLOWS[points] / rows[:, 5]
    hollow, error = fitted(_drape_terms(places[:, near], expected[near], hollows[near]), near)
    return Relief(*fitted(_sheet_terms(places, expected), np.s_[:]), hollow - error)


@kernel
def _sheet_terms(places: Array, expected: Array) -> tuple[Array, Array]:
    """For each point, six columns and their values: two knots each way, a twist, and the face."""
    columns, values = np.empty((len(expected), 6), np.uint32), np.empty((len(expected), 6))
    for i in range(len(expected)):
        for axis in range(2):
            place = places[axis, i] * (_KNOTS - 1)
            past, first = place - int(place), axis * _KNOTS + int(place)
            columns[i, 2 * axis], values[i, 2 * axis] = first, 1 - past
            columns[i, 2 * axis + 1], values[i, 2 * axis + 1] = first + 1, past
        columns[i, 4], values[i, 4] = 2 * _KNOTS, places[0, i] * places[1, i]
        columns[i, 5], values[i, 5] = 2 * _KNOTS + 1, expected[i]
    return columns, values


@kernel
def _drape_terms(places: Array, expected: Array, hollows: Array) -> tuple[Array, Array]:
    """Any smooth curve, a sheet over the mean face, and what lies behind that sheet."""
    columns, values = np.empty((len(expected), 8), np.uint32), np.empty((len(expected), 8))
    for i in range(len(expected)):
        u, v = 4 * places[0, i] - 2, 4 * places[1, i] - 2
        for k, value in enumerate(
            (1.0, u, v, u * u, u * v, v * v, expected[i] - hollows[i], hollows[i])
        ):
            columns[i, k], values[i, k] = k, value
    return columns, values


@kernel
def _regress(columns: Array, values: Array, seen: Array) -> tuple[float, float]:
    """The share of the last term that is in `seen`, and its variance. Outliers count for less."""
    count, terms = values.shape
    if count < _FEWEST // 2:
        return 0.0, 0.0
    size = int(columns[0, -1]) + 1
    residuals, spread = np.zeros(count), 1.0
    for _ in range(4):
        hessian, gradient = np.zeros((size, size)), np.zeros(size)
        for a in range(size):
            hessian[a, a] = 1e-4
        for i in range(count):
            weight = 1 / (1 + (residuals[i] / (2 * spread)) ** 2)
            for a in range(terms):
                column, value = columns[i, a], weight * values[i, a]
                gradient[column] -= value * seen[i]
                for b in range(a + 1):
                    hessian[column, columns[i, b]] += value * values[i, b]
        fitted, total = solve(hessian, gradient), 0.0
        for i in range(count):
            rest = seen[i]
            for a in range(terms):
                rest -= values[i, a] * fitted[columns[i, a]]
            residuals[i], total = rest, total + abs(rest)
        spread = max(1.25 * total / count, 0.5)
    unit = np.zeros(size)
    unit[-1] = -1.0
    return fitted[-1], spread**2 * solve(hessian, unit)[-1]
