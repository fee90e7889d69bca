"""Registers a face to the mean face.

The face's coarse shape is fitted along with its pose. A rigid fit would settle differently on each
side of a face that is wider or longer than the mean, and a profile would miss its front view.
"""

import math
from dataclasses import dataclass

import numpy as np

from face3d.frame import Array, Box, Camera, Frame, Sample
from face3d.geometry.rigid import apply, invert, transform
from face3d.jit import kernel
from face3d.models import weights
from face3d.registration.shape_icp import FIRST_MODE, register

with np.load(weights.FOLDER / "mean_face.npz") as _file:
    SURFACE: Array = _file["surface"]  # as `shape_icp` takes it
    LANDMARKS: Array = _file["landmarks"]
    UNROLLED: Array = _file["unrolled"]  # radius and normal in each cell of the cylinder
    _NEAREST, _CORNER, _VOXEL = _file["nearest"], _file["corner"], float(_file["voxel"])

MEAN_SHAPE = np.zeros(SURFACE.shape[1] - FIRST_MODE)
SELLION = LANDMARKS[27]
HEAD_CENTRE = np.array([0.0, 0.01, -0.06])
_CENTRE_AS_POINT = np.append(HEAD_CENTRE, 1.0)
HEAD_RADIUS = 0.16  # metres about the centre that a sample keeps
_SPACING = 0.005  # metres between the points that are registered

_face = SURFACE[SURFACE[:, 6] > 0.1]
# The face proper, thinned to be about even.
CORE: Array = _face[np.unique(np.round(_face[:, :3] / 0.006), axis=0, return_index=True)[1]]
_OUTLINE = np.vstack(
    [LANDMARKS[:17:2], LANDMARKS[[30, 27]], LANDMARKS[[17, 21, 22, 26]] + (0, 0.02, 0)]
)


@dataclass(frozen=True, eq=False)
class Fit:
    pose: Array
    shape: Array  # weights of the shape modes
    coverage: float  # the share of the face that should be in view and is where it should be


def refine(frame: Frame, pose: Array, shape: Array | None = None) -> Fit:
    """Improve a rough `pose`. With the `shape` of the last frame's fit, it starts closer."""
    scales = np.array(
        [0.02, 0.015, 0.01, 0.007, 0.005, 0.004] if shape is None else [0.012, 0.006, 0.004]
    )
    shape = (MEAN_SHAPE if shape is None else shape).copy()
    lens, to_face = frame.camera.intrinsics, invert(pose)
    points = _head_points(frame.depth, lens, head_centre(pose))
    register(points, to_face, shape, scales, SURFACE, _NEAREST, _CORNER, _VOXEL)
    pose = invert(to_face)
    return Fit(pose, shape, coverage(frame, pose))


def coverage(frame: Frame, pose: Array, surface: Array = CORE) -> float:
    return _coverage(frame.depth, frame.camera.intrinsics, pose, surface)


def sample_at(frame: Frame, pose: Array) -> Sample:
    return Sample(frame.crop(head_box(frame.camera, pose)), pose)


def head_centre(pose: Array) -> Array:
    return np.asarray(pose[:3] @ _CENTRE_AS_POINT)


def head_box(camera: Camera, pose: Array, radius: float = HEAD_RADIUS) -> Box:
    x, y, z = head_centre(pose).tolist()
    z = max(z, 0.05)
    u, v = x / z * camera.fx + camera.cx, y / z * camera.fy + camera.cy
    half = int(radius * camera.fx / z)
    return int(u) - half, int(v) - half, 2 * half + 1, 2 * half + 1


def face_box(frame: Frame, pose: Array) -> Box:
    height, width = frame.depth.shape
    us, vs = frame.camera.project(transform(pose, _OUTLINE)).T.tolist()
    left, right = (min(max(u, 0), width) for u in (min(us), max(us)))
    top, bottom = (min(max(v, 0), height) for v in (min(vs), max(vs)))
    return int(left), int(top), math.ceil(right) - int(left), math.ceil(bottom) - int(top)


@kernel
def predict_depth(
    depth: Array, lens: tuple[float, float, float, float], pose: Array, surface: Array
) -> Array:
    """For each point of `surface` that faces the camera: a row of six numbers.

    They are u, v, its z, the z seen (or 0), its place in `surface`, and the cosine to its normal.
    """
    rows = np.empty((len(surface), 6))
    count = 0
    for i in range(len(surface)):
        x, y, z = apply(pose, surface[i, 0], surface[i, 1], surface[i, 2])
        facing = 0.0
        for k in range(3):
            facing -= surface[i, 3 + k] * (pose[0, k] * x + pose[1, k] * y + pose[2, k] * z)
        facing /= math.sqrt(x * x + y * y + z * z)
        if z < 0.05 or facing < 0.4:
            continue
        u, v = x / z * lens[0] + lens[2], y / z * lens[1] + lens[3]
        inside = -0.5 < u < depth.shape[1] - 0.5 and -0.5 < v < depth.shape[0] - 0.5
        rows[count, 0], rows[count, 1], rows[count, 2] = u, v, z
        rows[count, 3] = depth[int(v + 0.5), int(u + 0.5)] if inside else 0.0
        rows[count, 4], rows[count, 5] = i, facing
        count += 1
    return rows[:count]


@kernel
def _coverage(
    depth: Array, lens: tuple[float, float, float, float], pose: Array, surface: Array
) -> float:
    rows, near = predict_depth(depth, lens, pose, surface), 0
    for i in range(len(rows)):
        near += abs(rows[i, 2] - rows[i, 3]) < 0.015
    return near / max(len(rows), 1)


@kernel
def _head_points(depth: Array, lens: tuple[float, float, float, float], centre: Array) -> Array:
    """Points near `centre`, each the mean of a block of pixels."""
    fx, fy, cx, cy = lens
    scale = fx / max(centre[2], 0.1)
    block, half = max(int(_SPACING * scale + 0.5), 1), int(0.125 * scale)
    u0, v0 = int(centre[0] * scale + cx), int(centre[1] * scale * fy / fx + cy)
    points = np.empty(((2 * half // block + 2) ** 2, 3))
    count = 0
    for v in range(max(v0 - half, 0), min(v0 + half, depth.shape[0] - block + 1), block):
        for u in range(max(u0 - half, 0), min(u0 + half, depth.shape[1] - block + 1), block):
            first, n, su, sv, sz = depth[v + block // 2, u + block // 2], 0, 0.0, 0.0, 0.0
            if first <= 0 or abs(first - centre[2]) > 0.14:
                continue
            for j in range(v, v + block):
                for i in range(u, u + block):
                    if abs(depth[j, i] - first) < 0.02:
                        n, su, sv, sz = n + 1, su + i, sv + j, sz + depth[j, i]
            z = sz / n
            points[count, 0], points[count, 1] = (su / n - cx) / fx * z, (sv / n - cy) / fy * z
            points[count, 2] = z
            count += 1
    return points[:count]
