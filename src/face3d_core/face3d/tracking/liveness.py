"""Tells a real face from a picture of one by its relief.

The depth across the face is explained as a sheet plus some share of the mean face. The sheet may be
tilted, curled or creased either way, so only a nose, eye sockets and cheeks raise that share.

A picture that is draped over a head has some of that relief. But it bridges the hollows beside the
nose and round the eyes, so their share is measured by itself.

A stereo camera's errors come in patches as large as a nose. The share's error allows for that, so a
face in such depth is neither real nor flat until it comes nearer.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from face3d.frame import Array, Frame
from face3d.geometry.rigid import solve
from face3d.jit import kernel
from face3d.models import weights
from face3d.registration.mean_face import CORE, predict_depth
from face3d.tracking.patchiness import patchiness

_KNOTS = 6  # of the sheet's profile, across and down
_FEWEST = 60  # pixels
_NOISIEST = 12.0  # millimetres; in worse depth, registration finds a face in any sheet
_TEMPTING = 0.1  # patchy errors above this count for more, since registration seeks them out
_MEMORY = 0.12  # seconds over which the share of a face that is not yet verified is averaged
_HOLLOWS = np.load(weights.FOLDER / "hollows.npy")  # metres behind a draped sheet, for CORE
_ROUND_THE_NOSE = np.hypot(CORE[:, 0], CORE[:, 1] - 0.02) < 0.06


@dataclass(frozen=True)
class Relief:
    share: float  # about 1 for a face, 0 for a sheet
    error: float  # its standard error; infinite with too little depth
    hollows: float = 0.0  # their share, less its standard error
    patchy: float = 0.0  # the share's error if noise comes in patches
    lately: float = math.inf  # the mean share in the frames that led up to this one

    @property
    def solid(self) -> bool:
        # ToF cameras see flat noses with as little as a quarter of the mean relief. The margin is
        # wide because registration finds the likeliest face in a noisy sheet.
        return self.share - 4 * self.error > 0.16 and min(self.share, self.lately) > 6 * self.patchy

    @property
    def real(self) -> bool:
        return self.solid and self.hollows > 0.17

    @property
    def blurred(self) -> bool:
        """Whether depth is too noisy or too sparse to place a face's features."""
        return max(self.error, self.patchy) > 0.3

    @property
    def flat(self) -> bool:
        return not self.solid and self.share + 2 * max(self.error, self.patchy) < 0.25

    def after(self, earlier: "Relief", seconds: float) -> "Relief":
        """Each frame is another chance for a sheet, so one lucky frame must not verify it."""
        if earlier.real:
            return self
        before = earlier.share if earlier.lately == math.inf else earlier.lately
        kept = math.exp(-max(seconds, 1 / 30) / _MEMORY)
        return replace(self, lately=kept * before + (1 - kept) * self.share)


def measure_relief(frame: Frame, pose: Array) -> Relief:
    lens, lit = frame.camera.intrinsics, frame.intensity is not None
    return Relief(*_measure(frame.depth, lit, lens, pose, CORE, _HOLLOWS, _ROUND_THE_NOSE))


@kernel
def _measure(
    depth: Array,
    lit: bool,
    lens: tuple[float, float, float, float],
    pose: Array,
    surface: Array,
    hollows: Array,
    round_the_nose: Array,
) -> tuple[float, float, float, float]:
    rows = predict_depth(depth, lens, pose, surface)
    count = 0
    for i in range(len(rows)):
        if abs(rows[i, 3] - rows[i, 2]) < 0.045:
            for k in range(6):
                rows[count, k] = rows[i, k]
            count += 1
    places, area = _places(rows[:count], pose)
    # Far away, several points of the mean face share a pixel and its noise.
    pixels = min(count, 0.6 * area)
    if count < _FEWEST or pixels < _FEWEST:
        return 0.0, math.inf, 0.0, 0.0
    level = rows[count // 2, 2]
    # A row for each term, and last for the depth seen, in millimetres.
    sheet = np.zeros((2 * _KNOTS + 3, count), np.float32)
    drape, near = np.empty((9, count), np.float32), 0
    for i in range(count):
        expected, seen = 1000 * (rows[i, 2] - level), 1000 * (rows[i, 3] - level)
        # Two knots each way, a twist, and the face.
        for axis in range(2):
            place = places[axis, i] * (_KNOTS - 1)
            past, first = place - int(place), axis * _KNOTS + int(place)
            sheet[first, i], sheet[first + 1, i] = 1 - past, past
        sheet[-3, i], sheet[-2, i], sheet[-1, i] = places[0, i] * places[1, i], expected, seen
        if round_the_nose[int(rows[i, 4])]:
            # Any smooth curve, a sheet over the mean face, and what lies behind that sheet.
            u, v = 4 * places[0, i] - 2, 4 * places[1, i] - 2
            hollow = 1000 * hollows[int(rows[i, 4])] / rows[i, 5]
            for k, term in enumerate(
                (1.0, u, v, u * u, u * v, v * v, expected - hollow, hollow, seen)
            ):
                drape[k, near] = term
            near += 1
    # Either set of knots adds up to 1, so one knot is left out.
    share, error, spread, residuals = _regress(sheet[1:], count)
    if spread > _NOISIEST or error == math.inf:
        return 0.0, math.inf, 0.0, 0.0
    hollow, doubt, _, _ = _regress(drape, near)
    white = math.sqrt(count / pixels)
    patchy = patchiness(
        depth, rows[:count], places, residuals, spread, share, pose[2, 3], lens[0], lit
    )
    patchy *= max(patchy * error / _TEMPTING, 1.0)
    return share, error * white, hollow - doubt * max(white, 2 * patchy), error * patchy


@kernel
def _places(rows: Array, pose: Array) -> tuple[Array, float]:
    """Where each row lies across and down the face, from 0 to 1, and the pixels of that box."""
    x, y, z = pose[0, 3], pose[1, 3], pose[2, 3]
    # The face's y axis, in the image.
    roll = math.atan2(pose[0, 1] - x / z * pose[2, 1], y / z * pose[2, 1] - pose[1, 1])
    cosine, sine = math.cos(roll), math.sin(roll)
    places, area = np.empty((2, len(rows))), 1.0
    for axis, (a, b) in enumerate(((cosine, sine), (-sine, cosine))):
        least, most = math.inf, -math.inf
        for i in range(len(rows)):
            places[axis, i] = place = a * rows[i, 0] + b * rows[i, 1]
            least, most = min(least, place), max(most, place)
        for i in range(len(rows)):
            places[axis, i] = (places[axis, i] - least) / (most - least + 1e-6)
        area *= most - least
    return places, area


@kernel
def _regress(terms: Array, count: int) -> tuple[float, float, float, Array]:
    """The share of the last row but one that is in the last, and its standard error.

    Then come the residuals' spread, and the residuals. Only the first `count` columns are used.
    Outliers count for less.
    """
    size, residuals, spread = len(terms) - 1, np.zeros(count, np.float32), 1.0
    if count < _FEWEST // 2:
        return 0.0, math.inf, spread, residuals
    weights, weighted = np.empty(count, np.float32), np.empty(count, np.float32)
    hessian, gradient = np.zeros((size, size)), np.zeros(size)
    for _ in range(4):
        one, sharpness = np.float32(1), np.float32(0.25 / spread**2)
        for i in range(count):
            weights[i] = one / (one + sharpness * residuals[i] * residuals[i])
        for a in range(size):
            for i in range(count):
                weighted[i] = weights[i] * terms[a, i]
            for b in range(a + 1):
                hessian[a, b] = _dot(weighted, terms, b) + 1e-3 * (a == b)
            gradient[a] = -_dot(weighted, terms, size)
        fitted, total = solve(hessian, gradient), np.float32(0)
        for i in range(count):
            residuals[i] = terms[size, i]
        for a in range(size):
            share = np.float32(fitted[a])
            for i in range(count):
                residuals[i] -= share * terms[a, i]
        for i in range(count):
            total += abs(residuals[i])
        spread = max(1.25 * float(total) / count, 0.5)
    unit = np.zeros(size)
    unit[-1] = -1.0
    variance = spread**2 * solve(hessian, unit)[-1]
    return fitted[-1], math.sqrt(variance) if variance > 0 else math.inf, spread, residuals


@kernel
def _dot(values: Array, terms: Array, row: int) -> float:
    total = np.float32(0)
    for i in range(len(values)):
        total += values[i] * terms[row, i]
    return float(total)
