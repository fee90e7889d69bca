"""Projects a registered face to canonical 2.5D maps, in which all faces line up cell by cell."""

import math
from typing import Any

import cv2
import numpy as np

from face3d.frame import Array, Sample
from face3d.geometry.raster import grid_triangles, rasterise
from face3d.geometry.rigid import apply, invert
from face3d.jit import kernel
from face3d.registration.cylinder import COLUMNS, ROWS, roll_up, unroll
from face3d.registration.mean_face import UNROLLED

# The maps' layers: metres outside the mean face; log reflectance about the face's own mean, or 0
# with no intensity; and how squarely the cell was seen, which is 0 where it was not.
RELIEF, SHADE, WEIGHT = range(3)
MEAN_POINTS = roll_up(UNROLLED[..., 0])
_REACH = 0.03  # metres from the mean face beyond which a point is a spike, a hand or the room
_FINEST = 0.0016  # metres a pixel; finer images are thinned first
_NETWORK_UNITS = np.array([1 / _REACH, 0.5, 1.0], np.float32)[:, None, None]
_x, _y = np.abs(MEAN_POINTS[..., 0]), MEAN_POINTS[..., 1]
_CHEEKS_AND_NOSE = ((_x < 0.06) & (np.abs(_y) < 0.022)).astype(np.float32) + np.float32(0.02)


def project(sample: Sample) -> Array:
    """The maps, 3 x ROWS x COLUMNS."""
    frame = sample.frame
    fx, fy, cx, cy = frame.camera.intrinsics
    depth = frame.depth
    intensity = np.empty((0, 0), np.float32) if frame.intensity is None else frame.intensity
    if (n := math.ceil(_FINEST * fx / max(sample.pose[2, 3], 0.05))) > 1:
        depth = depth[::n, ::n].copy()
        intensity = (
            cv2.blur(intensity, (n | 1, n | 1))[::n, ::n].copy() if intensity.size else intensity
        )
    lens = fx / n, fy / n, cx / n, cy / n
    return _project(
        depth, intensity, lens, invert(sample.pose), UNROLLED, MEAN_POINTS, _CHEEKS_AND_NOSE
    )


def network_input(maps: Array) -> Array:
    """Maps (..., 3, rows, columns) in the units that the networks take, which lie within 1."""
    return np.asarray(maps * _NETWORK_UNITS)


def average(maps: Array) -> Array:
    """Several looks' maps as one. A cell leans on the looks that saw it most squarely."""
    share = maps[:, WEIGHT, None] ** 2
    return np.asarray((maps * share).sum(axis=0) / (share.sum(axis=0) + 1e-12))


def fold(maps: Array) -> Array:
    """The two sides of the face as one, so that either profile describes the same person."""
    half = COLUMNS // 2
    return average(np.stack([maps[..., half:], maps[..., half - 1 :: -1]]))


@kernel
def shading(facing: Any) -> Any:
    """How bright skin is, from 0.35 to 1, at this cosine (or array of them) to the lamp."""
    return 0.35 + 0.65 * np.maximum(facing, 0.0)


@kernel
def _project(
    depth: Array,
    intensity: Array,
    lens: tuple[float, float, float, float],
    to_face: Array,
    mean: Array,
    mean_points: Array,
    reference: Array,
) -> Array:
    image = np.zeros((ROWS, COLUMNS, 2), np.float32)
    rasterise(_vertices(depth, intensity, lens, to_face, mean), grid_triangles(*depth.shape), image)
    maps = np.zeros((3, ROWS, COLUMNS), np.float32)
    level, total = 0.0, 1e-9
    for row in range(ROWS):
        for column in range(COLUMNS):
            if image[row, column, 0] <= 0:
                continue
            facing, length = 0.0, 0.0
            for k in range(3):
                ray = to_face[k, 3] - mean_points[row, column, k]
                facing, length = facing + ray * mean[row, column, 1 + k], length + ray * ray
            facing /= math.sqrt(length)
            if facing > 0.1:
                maps[RELIEF, row, column] = image[row, column, 0] - mean[row, column, 0]
                maps[WEIGHT, row, column] = (facing - 0.1) / 0.9
                if intensity.size:
                    # Undo the lamp's fall-off with distance, and most of that with angle.
                    light = image[row, column, 1] * length / shading(facing)
                    maps[SHADE, row, column] = math.log(np.float32(max(light, 1e-12)))
                    share = reference[row, column] * maps[WEIGHT, row, column]
                    level, total = level + share * maps[SHADE, row, column], total + share
    for row in range(ROWS):
        for column in range(COLUMNS):
            if maps[WEIGHT, row, column] > 0:
                maps[SHADE, row, column] = min(max(maps[SHADE, row, column] - level / total, -2), 2)
    return maps


@kernel
def _vertices(
    depth: Array,
    intensity: Array,
    lens: tuple[float, float, float, float],
    pose: Array,
    mean: Array,
) -> Array:
    """Each pixel's column, row, radius and intensity. Spikes get radius 0; pinholes fill."""
    height, width = depth.shape
    vertices = np.zeros((height * width, 4), np.float32)
    nose = -(pose[0, 2] * pose[0, 3] + pose[1, 2] * pose[1, 3] + pose[2, 2] * pose[2, 3])
    step = np.float32(0.008 + 2 * nose / lens[0])  # neighbours further apart lie across an edge
    inner = max(width - 2, 0)
    smooth = np.empty(inner, np.float32)
    columns, rows, radii = np.empty(inner), np.empty(inner), np.empty(inner)
    for v in range(1, height - 1):
        _smooth_row(depth[v - 1], depth[v], depth[v + 1], nose, step, smooth)
        for i in range(inner):  # for every pixel, since a loop with no branch is vectorised
            z = smooth[i]
            x, y, z = apply(pose, (i + 1 - lens[2]) / lens[0] * z, (v - lens[3]) / lens[1] * z, z)
            columns[i], rows[i], radii[i] = unroll(x, y, z)
        for i in range(inner):
            column, row, radius = columns[i], rows[i], radii[i]
            if smooth[i] > 0 and -4 < column < COLUMNS + 3 and -4 < row < ROWS + 3:
                expected = mean[
                    min(max(int(row), 0), ROWS - 1), min(max(int(column), 0), COLUMNS - 1), 0
                ]
                if abs(radius - expected) < _REACH:
                    at = v * width + i + 1
                    vertices[at, 0], vertices[at, 1], vertices[at, 2] = column, row, radius
                    vertices[at, 3] = intensity[v, i + 1] if intensity.size else 0.0
    return vertices


@kernel
def _smooth_row(
    above: Array, middle: Array, below: Array, nose: float, step: np.float32, smooth: Array
) -> None:
    """The mean depth round each inner pixel of `middle`, or 0 for a spike or the room."""
    for i in range(len(smooth)):
        around = max(middle[i], middle[i + 2], above[i + 1], below[i + 1])
        own = middle[i + 1] if middle[i + 1] > 0 else around
        total, count = np.float32(2) * own, np.float32(2)
        for k in range(3):
            a, b, c = above[i + k], middle[i + k], below[i + k]
            near_a = np.float32(abs(a - own) < step)
            near_b = np.float32(abs(b - own) < step)
            near_c = np.float32(abs(c - own) < step)
            total += near_a * a + near_b * b + near_c * c
            count += near_a + near_b + near_c
        smooth[i] = total / count * np.float32((count >= 6) & (abs(own - nose - 0.03) <= 0.13))
