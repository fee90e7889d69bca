"""Colored ICP (Park, Zhou and Koltun, 2017), from coarse to fine, with bounded steps.

With all the weight on geometry, or with no intensity, it is point-to-plane ICP.
"""

import math
from dataclasses import dataclass

import numpy as np

from face3d.frame import Array
from face3d.geometry.rigid import advance, solve
from face3d.jit import kernel
from face3d.registration.agreement import Agreement, agree
from face3d.registration.cloud import INTENSITY, WEIGHT, Pyramid
from face3d.registration.target import GRADIENT, NORMAL, Level, Target, look_up

ITERATIONS = (10, 6, 4)  # at most, at each scale
MAX_TURN = 0.15  # radians a step; its shift is at most one voxel
_SETTLED = 0.03  # a step of this many voxels ends a scale
_LEVER = 0.06  # metres from a face's centre to a typical point
_FEWEST_PAIRS = 12


@dataclass(frozen=True, eq=False)
class Registration(Agreement):
    pose: Array  # takes the source's coordinates to the target's
    residuals: (
        Array  # metres from each finest source point to the target, NaN where it has no match
    )


def register(
    source: Pyramid, target: Target, geometric_weight: float = 1.0, start: Array | None = None
) -> Registration:
    """Move `source` onto `target`. Both are faces within about 2 cm and 20 degrees at `start`.

    A `source` without its finer scales stops early.
    """
    pose = np.eye(4) if start is None else np.array(start, np.float64, order="C")
    if not (source[0][:, INTENSITY].any() and target[0].planes[:, INTENSITY].any()):
        geometric_weight = 1.0
    for cloud, level, iterations in zip(source, target, ITERATIONS, strict=False):
        _iterate(cloud, level, pose, geometric_weight, iterations)
    offsets, shades, weights = _pair(cloud, level, pose)
    agreement = agree(offsets, shades, weights, level.voxel**2)
    return Registration(**vars(agreement), pose=pose, residuals=np.abs(offsets))


@kernel
def _move(cloud: Array, pose: Array) -> Array:
    """The cloud's points at `pose`, 3xN."""
    moved = np.empty((3, len(cloud)), np.float32)
    for axis in range(3):
        a, b, c, d = pose[axis].astype(np.float32)
        for i in range(len(cloud)):
            moved[axis, i] = a * cloud[i, 0] + b * cloud[i, 1] + c * cloud[i, 2] + d
    return moved


@kernel
def _against(
    planes: Array, j: np.uint32, x: float, y: float, z: float
) -> tuple[float, float, float]:
    """A point's height over plane `j`, the intensity under it, and its squared distance aside."""
    dx, dy, dz = x - planes[j, 0], y - planes[j, 1], z - planes[j, 2]
    height = dx * planes[j, NORMAL] + dy * planes[j, NORMAL + 1] + dz * planes[j, NORMAL + 2]
    ramp = dx * planes[j, GRADIENT] + dy * planes[j, GRADIENT + 1] + dz * planes[j, GRADIENT + 2]
    return height, planes[j, INTENSITY] + ramp, dx * dx + dy * dy + dz * dz - height * height


@kernel
def _iterate(cloud: Array, level: Level, pose: Array, geometric_weight: float, limit: int) -> None:
    pairs = np.empty((12, len(cloud)), np.float32)
    rows = np.empty((3, len(cloud)), np.float32)
    for _ in range(limit):
        count = _gather(cloud, level, pose, pairs)
        if count < _FEWEST_PAIRS:
            return
        normal = np.zeros((7, 7))
        _accumulate(pairs, 4, count, geometric_weight, rows, normal)
        if geometric_weight < 1:
            _accumulate(pairs, 8, count, 1 - geometric_weight, rows, normal)
        for k in range(6):  # damping holds still whatever a featureless surface leaves free
            normal[k, k] += 1e-4 * count * (_LEVER**2 if k < 3 else 1.0)
        step = solve(normal, normal[6, :6])
        advance(pose, step, MAX_TURN, level.voxel)
        turned = step[0] ** 2 + step[1] ** 2 + step[2] ** 2
        shifted = step[3] ** 2 + step[4] ** 2 + step[5] ** 2
        if _LEVER * math.sqrt(turned) + math.sqrt(shifted) < _SETTLED * level.voxel:
            return


@kernel
def _gather(cloud: Array, level: Level, pose: Array, pairs: Array) -> int:
    """Fill a column of `pairs` for each correspondence, and return their number.

    A column: the moved point, its weight, then direction and residual for shape and for intensity.
    """
    moved = _move(cloud, pose)
    found = look_up(level, moved)
    planes, tolerance = level.planes, np.float32(level.voxel**2)
    count = np.uint64(0)
    for i in range(len(cloud)):
        if found[i] < 0:
            continue
        j, x, y, z = np.uint32(found[i]), moved[0, i], moved[1, i], moved[2, i]
        height, shade, aside = _against(planes, j, x, y, z)
        pairs[0, count], pairs[1, count], pairs[2, count] = x, y, z
        pairs[3, count] = cloud[i, WEIGHT] * tolerance / (tolerance + height * height)
        for axis in range(3):
            pairs[4 + axis, count] = planes[j, NORMAL + axis]
            pairs[8 + axis, count] = planes[j, GRADIENT + axis]
        pairs[7, count], pairs[11, count] = height, shade - cloud[i, INTENSITY]
        count += np.uint64(aside < tolerance)  # further aside, it lies past the target's edge
    return int(np.int64(count))


@kernel
def _accumulate(
    pairs: Array, term: int, count: int, share: float, rows: Array, normal: Array
) -> None:
    """Add one term of the objective to the lower triangle of [J r]'[J r], in vectorised loops."""
    x, y, z, weights = pairs[0], pairs[1], pairs[2], pairs[3]
    for axis, (u, v, du, dv) in enumerate(((y, z, 1, 2), (z, x, 2, 0), (x, y, 0, 1))):
        row, along_u, along_v = rows[axis], pairs[term + du], pairs[term + dv]
        for i in range(count):
            row[i] = u[i] * along_v[i] - v[i] * along_u[i]
    for a in range(7):
        left = rows[a] if a < 3 else pairs[term + a - 3]
        for b in range(min(a + 1, 6)):
            right = rows[b] if b < 3 else pairs[term + b - 3]
            total = np.float32(0)
            for i in range(count):
                total += weights[i] * left[i] * right[i]
            normal[a, b] += share * total


@kernel
def _pair(cloud: Array, level: Level, pose: Array) -> tuple[Array, Array, Array]:
    """What `agree` takes, for each point of `cloud`."""
    moved = _move(cloud, pose)
    found = look_up(level, moved)
    offsets = np.full(len(cloud), np.nan, np.float32)
    shades, weights = np.zeros((2, len(cloud)), np.float32), cloud[:, WEIGHT].copy()
    planes = level.planes
    for i in range(len(cloud)):
        if found[i] >= 0:
            j = np.uint32(found[i])
            height, shade, aside = _against(planes, j, moved[0, i], moved[1, i], moved[2, i])
            if aside < level.voxel**2:
                offsets[i], shades[0, i], shades[1, i] = height, cloud[i, INTENSITY], shade
                weights[i] = min(weights[i], planes[j, WEIGHT])
    return offsets, shades, weights
