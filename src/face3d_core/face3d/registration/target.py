"""A cloud made ready for others to be registered to it: tangent planes, and a table to find them.

The table holds the nearest point for each voxel near the surface, so that a correspondence costs
one look-up where a k-d tree costs a search.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from face3d.frame import Array
from face3d.jit import kernel
from face3d.registration.cloud import INTENSITY, SCALES, WEIGHT, Pyramid, voxel_grid, voxel_of

REACH = 2  # voxels within which a point has a correspondence, and a tangent plane its neighbours
NORMAL, GRADIENT = 5, 8  # the first columns of these in `Level.planes`
_INDEX_BITS = 17
_EMPTY = 2**31 - 1


class Level(NamedTuple):
    planes: Array  # Nx11 float32: the cloud's columns, unit normal, intensity gradient
    table: Array  # int32 for each voxel: a rank of the distance, over the nearest point's index
    corner: Array
    voxel: float


Target = tuple[Level, ...]  # from coarse to fine


def make_target(levels: Pyramid, voxel: float) -> Target:
    return tuple(_level(cloud, voxel * scale) for cloud, scale in zip(levels, SCALES, strict=True))


def _level(cloud: Array, voxel: float) -> Level:
    if len(cloud) >= 1 << _INDEX_BITS:
        raise ValueError(f"a target has fewer than {1 << _INDEX_BITS} points")
    corner, shape = voxel_grid(cloud, voxel, REACH)
    planes = _tangent_planes(cloud, corner, shape, voxel)
    return Level(planes, _nearest_table(planes, corner, shape, voxel), corner, voxel)


@kernel
def look_up(level: Level, points: Array) -> Array:
    """For each of `points` (3xN), the index of a plane at about the least distance, or -1."""
    table, per_metre = level.table, np.float32(1.0 / level.voxel)
    x0, y0, z0 = (
        np.float32(level.corner[0]),
        np.float32(level.corner[1]),
        np.float32(level.corner[2]),
    )
    width, height, depth = table.shape
    found = np.empty(points.shape[1], np.int32)
    for i in range(len(found)):
        x, y = (points[0, i] - x0) * per_metre, (points[1, i] - y0) * per_metre
        z = (points[2, i] - z0) * per_metre
        inside = (x >= 0) & (x < width) & (y >= 0) & (y < height) & (z >= 0) & (z < depth)
        entry = table[np.uint32(x), np.uint32(y), np.uint32(z)] if inside else _EMPTY
        found[i] = -1 if entry == _EMPTY else entry & ((1 << _INDEX_BITS) - 1)
    return found


@kernel
def _nearest_table(
    planes: Array, corner: Array, shape: tuple[int, int, int], voxel: float
) -> Array:
    table = np.full(shape, _EMPTY, np.int32)
    cells = table.reshape(-1)
    side = 2 * REACH + 1
    # Squared distances along each axis, shifted over the index so that `min` compares both.
    along = np.empty((3, side), np.int32)
    for i in range(len(planes)):
        cell = voxel_of(planes, i, corner, voxel)
        for axis in range(3):
            offset = (planes[i, axis] - corner[axis]) / voxel - cell[axis] - 0.5
            for k in range(side):
                along[axis, k] = int(256 * (k - REACH - offset) ** 2) << _INDEX_BITS
        for x in range(side):
            for y in range(side):
                entry = np.int32(along[0, x] + along[1, y] + i)
                column = (cell[0] + x - REACH) * shape[1] + cell[1] + y - REACH
                start = np.uint64(column * shape[2] + cell[2] - REACH)
                for z in range(side):
                    at = start + np.uint64(z)
                    cells[at] = min(cells[at], np.int32(entry + along[2, z]))
    return table


@kernel
def _by_column(
    cloud: Array, corner: Array, shape: tuple[int, int, int], voxel: float
) -> tuple[Array, Array]:
    """`cloud` sorted by column of voxels, and where each column starts."""
    columns, starts = np.empty(len(cloud), np.int64), np.zeros(shape[0] * shape[1] + 2, np.int64)
    for i in range(len(cloud)):
        x, y, _ = voxel_of(cloud, i, corner, voxel)
        columns[i] = x * shape[1] + y
        starts[columns[i] + 2] += 1
    starts = np.cumsum(starts)
    rows = np.zeros((len(cloud), GRADIENT + 3), np.float32)
    for i in range(len(cloud)):
        for k in range(WEIGHT + 1):
            rows[starts[columns[i] + 1], k] = cloud[i, k]
        starts[columns[i] + 1] += 1
    return rows, starts


@kernel
def _tangent_planes(
    cloud: Array, corner: Array, shape: tuple[int, int, int], voxel: float
) -> Array:
    """Fits a plane, and a ramp of intensity on it, to the neighbours of each point."""
    planes, starts = _by_column(cloud, corner, shape, voxel)
    per_radius, zero = np.float32(1.0 / (REACH * voxel)), np.float32(0)
    for i in range(len(planes)):
        column, row, _ = voxel_of(planes, i, corner, voxel)
        total = sx = sy = sz = xx = xy = xz = yy = yz = zz = xc = yc = zc = sc = zero
        for strip in range(column - REACH, column + REACH + 1):
            middle = strip * shape[1] + row
            for j in range(
                np.uint64(starts[middle - REACH]), np.uint64(starts[middle + REACH + 1])
            ):
                x, y = (
                    (planes[j, 0] - planes[i, 0]) * per_radius,
                    (planes[j, 1] - planes[i, 1]) * per_radius,
                )
                z, c = (
                    (planes[j, 2] - planes[i, 2]) * per_radius,
                    planes[j, INTENSITY] - planes[i, INTENSITY],
                )
                w = max(np.float32(1) - (x * x + y * y + z * z), zero)
                wx, wy, wz = w * x, w * y, w * z
                total, sx, sy, sz, sc = total + w, sx + wx, sy + wy, sz + wz, sc + w * c
                xx, xy, xz = xx + wx * x, xy + wx * y, xz + wx * z
                yy, yz, zz = yy + wy * y, yz + wy * z, zz + wz * z
                xc, yc, zc = xc + wx * c, yc + wy * c, zc + wz * c
        mx, my, mz = sx / total, sy / total, sz / total
        spread = (
            xx - sx * mx,
            xy - sx * my,
            xz - sx * mz,
            yy - sy * my,
            yz - sy * mz,
            zz - sz * mz,
        )
        normal = _flattest_direction(spread)
        ramp = _ramp(spread, normal, (xc - sc * mx, yc - sc * my, zc - sc * mz))
        for axis in range(3):
            planes[i, NORMAL + axis], planes[i, GRADIENT + axis] = (
                normal[axis],
                ramp[axis] * per_radius,
            )
    return planes


# A symmetric 3x3 matrix is the tuple of its upper triangle. Tuples stay in registers.
Symmetric = tuple[Any, Any, Any, Any, Any, Any]
Vector = tuple[Any, Any, Any]


@kernel
def _adjugate(m: Symmetric) -> Symmetric:
    a, b, c, d, e, f = m
    return d * f - e * e, c * e - b * f, b * e - c * d, a * f - c * c, b * c - a * e, a * d - b * b


@kernel
def _times(m: Symmetric, v: Vector) -> Vector:
    x, y, z = v
    return (
        m[0] * x + m[1] * y + m[2] * z,
        m[1] * x + m[3] * y + m[4] * z,
        m[2] * x + m[4] * y + m[5] * z,
    )


@kernel
def _flattest_direction(spread: Symmetric) -> Vector:
    """The least eigenvector, by inverse iteration; along z for a point without neighbours."""
    inverse = _adjugate(spread)
    largest = max(inverse[0], inverse[3], inverse[5])
    if not largest > 1e-6:
        return 0.0, 0.0, 1.0
    axis = 2 if inverse[5] == largest else 1 if inverse[3] == largest else 0
    start = (1.0 * (axis == 0), 1.0 * (axis == 1), 1.0 * (axis == 2))
    x, y, z = _times(inverse, _times(inverse, _times(inverse, start)))
    scale = math.copysign(1.0, z) / math.sqrt(x * x + y * y + z * z)
    return x * scale, y * scale, z * scale


@kernel
def _ramp(spread: Symmetric, normal: Vector, covariance: Vector) -> Vector:
    """The least-squares gradient within the tangent plane, damped where neighbours are few."""
    x, y, z = normal
    stiff, damping = 100.0, 0.02
    matrix = (
        spread[0] + stiff * x * x + damping,
        spread[1] + stiff * x * y,
        spread[2] + stiff * x * z,
        spread[3] + stiff * y * y + damping,
        spread[4] + stiff * y * z,
        spread[5] + stiff * z * z + damping,
    )
    inverse = _adjugate(matrix)
    scale = 1.0 / (matrix[0] * inverse[0] + matrix[1] * inverse[1] + matrix[2] * inverse[2])
    gx, gy, gz = _times(inverse, covariance)
    return gx * scale, gy * scale, gz * scale
