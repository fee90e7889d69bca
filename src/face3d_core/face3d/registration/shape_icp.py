"""Robust point-to-plane ICP against a surface that has shape modes, with a table for a k-d tree."""

import numpy as np

from face3d.frame import Array
from face3d.geometry.rigid import advance, apply, solve
from face3d.jit import kernel

# A row of a surface is a point: position, normal, weight, then how far each mode moves it outwards.
FIRST_MODE = 7


@kernel
def register(
    points: Array,
    pose: Array,
    shape: Array,
    scales: Array,
    surface: Array,
    nearest: Array,
    corner: Array,
    voxel: float,
) -> None:
    """Move `pose` (camera to face) and `shape` in place; a residual past a scale counts little."""
    size = 6 + len(shape)
    hessian, gradient = np.empty((size, size)), np.empty(size)
    pairs = np.empty((3 + surface.shape[1], len(points)), np.float32)
    rows = np.empty((size + 1, len(points)), np.float32)
    for iteration in range(2 * len(scales)):
        scale = scales[iteration // 2]
        count = _pair(points, pose, surface, nearest, corner, voxel, pairs)
        if count < 30:
            return
        _linearise(pairs, count, shape, scale, rows)
        for a in range(size):
            for b in range(a + 1):
                hessian[a, b] = _dot(rows, a, b, count)
            gradient[a] = _dot(rows, a, size, count)
        # The shape stays near the mean until the pose is close.
        prior = 1.5 * scale**2 * count / 600
        for m in range(len(shape)):
            hessian[6 + m, 6 + m] += prior
            gradient[6 + m] += prior * shape[m]
        step = solve(hessian, gradient)
        share = advance(pose, step, 0.2, 0.02)
        for m in range(len(shape)):
            shape[m] += share * step[6 + m]


@kernel
def _pair(
    points: Array,
    pose: Array,
    surface: Array,
    nearest: Array,
    corner: Array,
    voxel: float,
    pairs: Array,
) -> int:
    """Fill columns of `pairs` with a moved point and its row of `surface`, and say how many."""
    found, count = np.empty(len(points), np.uint32), 0
    for p in range(len(points)):
        x, y, z = apply(pose, points[p, 0], points[p, 1], points[p, 2])
        i, j, k = (x - corner[0]) / voxel, (y - corner[1]) / voxel, (z - corner[2]) / voxel
        if not (
            0 <= i < nearest.shape[0] and 0 <= j < nearest.shape[1] and 0 <= k < nearest.shape[2]
        ):
            continue
        entry = nearest[np.uint32(i), np.uint32(j), np.uint32(k)]
        if entry < 0:
            continue
        at = np.uint32(entry)
        nx, ny, nz = surface[at, 3], surface[at, 4], surface[at, 5]
        if nx * (pose[0, 3] - x) + ny * (pose[1, 3] - y) + nz * (pose[2, 3] - z) >= 0:
            pairs[0, count], pairs[1, count], pairs[2, count], found[count] = x, y, z, at
            count += 1
    for p in range(count):
        for column in range(surface.shape[1]):
            pairs[3 + column, p] = surface[found[p], column]
    return count


@kernel
def _linearise(pairs: Array, count: int, shape: Array, scale: float, rows: Array) -> None:
    """Fill `rows` with the weighted Jacobian, then the residuals. Each loop is one to vectorise."""
    x, y, z, nx, ny, nz = pairs[0], pairs[1], pairs[2], pairs[6], pairs[7], pairs[8]
    residuals, roots = rows[-1], np.empty(count, np.float32)
    for i in range(count):
        residuals[i] = (
            nx[i] * (x[i] - pairs[3, i])
            + ny[i] * (y[i] - pairs[4, i])
            + nz[i] * (z[i] - pairs[5, i])
        )
    for m in range(len(shape)):
        weight, mode = np.float32(shape[m]), pairs[3 + FIRST_MODE + m]
        for i in range(count):
            residuals[i] -= weight * mode[i]
    sharpness = np.float32(0.5 / scale**2)
    for i in range(count):
        roots[i] = np.sqrt(pairs[9, i]) / (np.float32(1) + sharpness * residuals[i] * residuals[i])
        residuals[i] *= roots[i]
    for axis in range(3):
        a, b = (axis + 1) % 3, (axis + 2) % 3
        for i in range(count):
            rows[axis, i] = roots[i] * (
                pairs[a, i] * pairs[6 + b, i] - pairs[b, i] * pairs[6 + a, i]
            )
        for i in range(count):
            rows[3 + axis, i] = roots[i] * pairs[6 + axis, i]
    for m in range(len(shape)):
        for i in range(count):
            rows[6 + m, i] = -roots[i] * pairs[3 + FIRST_MODE + m, i]


@kernel
def _dot(rows: Array, a: int, b: int, count: int) -> float:
    total = np.float32(0.0)
    for i in range(count):
        total += rows[a, i] * rows[b, i]
    return float(total)
