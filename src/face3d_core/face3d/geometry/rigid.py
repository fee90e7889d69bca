"""Rigid poses (4x4), and the Gauss-Newton step that every ICP here takes."""

import math

import numpy as np

from face3d.frame import Array
from face3d.jit import kernel

FACING_CAMERA = np.diag([1.0, -1.0, -1.0])  # face axes in the optical frame, looking straight at it
_IDENTITY = np.eye(4)


def make_pose(rotation: Array, translation: Array | tuple[float, float, float]) -> Array:
    pose = _IDENTITY.copy()
    pose[:3, :3], pose[:3, 3] = rotation, translation
    return pose


def invert(pose: Array) -> Array:
    return make_pose(pose[:3, :3].T, -pose[:3, :3].T @ pose[:3, 3])


def transform(pose: Array, points: Array) -> Array:
    """`points` (..., 3) moved by `pose`, in their own precision."""
    matrix = pose.astype(points.dtype)
    return np.asarray(points @ matrix[:3, :3].T + matrix[:3, 3])


def best_fit(source: Array, target: Array) -> Array:
    """The pose that brings `source` points nearest to their `target` points."""
    start, end = source.mean(axis=0), target.mean(axis=0)
    u, _, vt = np.linalg.svd((target - end).T.astype(float) @ (source - start))
    rotation = u @ np.diag([1.0, 1.0, np.linalg.det(u @ vt)]) @ vt
    return make_pose(rotation, end - rotation @ start)


def difference(a: Array, b: Array) -> tuple[float, float]:
    """How far apart two poses are: metres between their origins, and degrees."""
    cosine = (float(np.vdot(a[:3, :3], b[:3, :3])) - 1.0) / 2.0
    return math.dist(a[:3, 3], b[:3, 3]), math.degrees(math.acos(min(max(cosine, -1.0), 1.0)))


def turn(yaw: float, pitch: float = 0.0, roll: float = 0.0) -> Array:
    """A head's rotation in face axes, in degrees: to its own left, upwards, and sideways."""
    angles = np.radians([[0.0, yaw, 0.0], [-pitch, 0.0, 0.0], [0.0, 0.0, roll]])
    return np.asarray(
        rotation_about(angles[0]) @ rotation_about(angles[1]) @ rotation_about(angles[2])
    )


def view_angles(pose: Array) -> tuple[float, float]:
    """Yaw and pitch in degrees by which a face is turned from the camera; signs as in `turn`."""
    x, y, z = -pose[:3, :3].T @ pose[:3, 3]
    return math.degrees(math.atan2(-x, z)), math.degrees(math.atan2(-y, math.hypot(x, z)))


@kernel
def apply(pose: Array, x: float, y: float, z: float) -> tuple[float, float, float]:
    """`transform` for one point, inside a kernel."""
    return (
        pose[0, 0] * x + pose[0, 1] * y + pose[0, 2] * z + pose[0, 3],
        pose[1, 0] * x + pose[1, 1] * y + pose[1, 2] * z + pose[1, 3],
        pose[2, 0] * x + pose[2, 1] * y + pose[2, 2] * z + pose[2, 3],
    )


@kernel
def towards(point: Array) -> Array:
    """The rotation whose columns are the axes of a camera turned to look straight at `point`."""
    length = math.sqrt(point[0] ** 2 + point[1] ** 2 + point[2] ** 2)
    x, y, z = point[0] / length, point[1] / length, point[2] / length
    level = math.hypot(x, z)
    return np.array(
        ((z / level, -x * y / level, x), (0.0, level, y), (-x / level, -z * y / level, z))
    )


@kernel
def rotation_about(vector: Array) -> Array:
    """The rotation about `vector` by its length in radians."""
    angle = max(math.sqrt(vector[0] ** 2 + vector[1] ** 2 + vector[2] ** 2), 1e-12)
    x, y, z = vector[0] / angle, vector[1] / angle, vector[2] / angle
    c, s = math.cos(angle), math.sin(angle)
    t = 1.0 - c
    return np.array(
        (
            (t * x * x + c, t * x * y - s * z, t * x * z + s * y),
            (t * x * y + s * z, t * y * y + c, t * y * z - s * x),
            (t * x * z - s * y, t * y * z + s * x, t * z * z + c),
        )
    )


@kernel
def solve(hessian: Array, gradient: Array) -> Array:
    """The Gauss-Newton step -H^-1 g, from the lower triangle of H. Zero if H is singular."""
    size = len(gradient)
    lower, step = np.zeros((size, size)), np.zeros(size)
    for i in range(size):
        for j in range(i + 1):
            rest = hessian[i, j]
            for k in range(j):
                rest -= lower[i, k] * lower[j, k]
            if i > j:
                lower[i, j] = rest / lower[j, j]
            elif rest > 1e-12 * hessian[i, i] and rest > 0:
                lower[i, i] = math.sqrt(rest)
            else:
                return step
    for i in range(size):
        rest = -gradient[i]
        for k in range(i):
            rest -= lower[i, k] * step[k]
        step[i] = rest / lower[i, i]
    for i in range(size - 1, -1, -1):
        rest = step[i]
        for k in range(i + 1, size):
            rest -= lower[k, i] * step[k]
        step[i] = rest / lower[i, i]
    return step


@kernel
def advance(pose: Array, step: Array, max_turn: float, max_shift: float) -> float:
    """Move `pose` in place, from the left, by `step` (rotation vector, then translation).

    A step past either bound (radians, metres) is shortened; returns the share that was taken.
    """
    angle = math.sqrt(step[0] ** 2 + step[1] ** 2 + step[2] ** 2)
    shift = math.sqrt(step[3] ** 2 + step[4] ** 2 + step[5] ** 2)
    share = 1.0 / max(1.0, angle / max_turn, shift / max_shift)
    rotation = rotation_about(step[:3] * share)
    for j in range(4):
        x, y, z = pose[0, j], pose[1, j], pose[2, j]
        for i in range(3):
            pose[i, j] = rotation[i, 0] * x + rotation[i, 1] * y + rotation[i, 2] * z
    for i in range(3):
        pose[i, 3] += step[3 + i] * share
    return share
