"""From a sample's raw pixels to the clean, weighted face that the registration methods compare."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from face3d.config.thesis import ThesisSettings
from face3d.frame import Array, Sample
from face3d.geometry.rigid import invert, transform
from face3d.registration.cloud import INTENSITY, WEIGHT
from face3d.registration.resample import resized, smoothly_resized
from face3d.registration.size import face_size

PITCH = 0.002  # metres between a scan's points, whatever the camera and the distance
CONTRAST = 0.01  # of whitened intensity; at this, Park's weight balances it against metres
CENTRE = np.array([0.0, 0.0, -0.03])  # of the mean face's crop, from its nose tip
_GRAZING = 0.25  # cosine below which a surface is mostly flying pixels
_NEAREST = 0.1  # metres
_MARGIN = 0.015  # metres round the crop, so that the filters see no edge there
_NOTHING = np.zeros((1, 1, 5), np.float32)


@dataclass(frozen=True, eq=False)
class Scan:
    grid: Array  # HxWx5, the columns of a cloud; no weight off the face
    to_face: Array  # 4x4, takes the grid's points to the sample's face coordinates
    noise: float  # metres of depth noise that were smoothed away
    pixel: float  # metres that one of the camera's pixels covered
    view: Array  # unit vector from the face to the camera

    @property
    def cloud(self) -> Array:
        rows = self.grid.reshape(-1, 5)
        return np.compress(rows[:, WEIGHT] > 0, rows, axis=0)


def preprocess(sample: Sample, settings: ThesisSettings) -> Scan:
    """The face in the sphere round the nose tip: frontal, centred on `CENTRE`, in metres."""
    nose, to_face = sample.pose[:3, 3], invert(sample.pose)
    if not nose[2] > _NEAREST:
        return Scan(_NOTHING.copy(), np.eye(4), 0.0, PITCH, np.zeros(3))
    pixel = nose[2] / sample.frame.camera.fx
    size = face_size(sample) if settings.adaptive_crop or settings.normalise_scale else 1.0
    radius = settings.crop_radius * (size if settings.adaptive_crop else 1.0)
    grid, noise = _surface(sample, radius + _MARGIN, pixel)
    points = transform(to_face, grid[..., :3])
    grid[..., WEIGHT] *= _dot(points, points) < radius**2
    if settings.region_weights:
        grid[..., WEIGHT] *= region_weights(points / np.float32(size))
    scale = size if settings.normalise_scale else 1.0
    grid[..., :3] = points / np.float32(scale) - CENTRE.astype(np.float32)
    restore = np.diag([scale, scale, scale, 1.0])
    restore[:3, 3] = scale * CENTRE
    return Scan(grid, restore, noise, pixel, to_face[:3, 3] / np.linalg.norm(nose))


def _surface(sample: Sample, reach: float, pixel: float) -> tuple[Array, float]:
    """What lies round the nose, as a grid of points in the camera's coordinates; and its noise."""
    nose = sample.pose[:3, 3]
    (u, v), half = sample.frame.camera.project(nose), int(reach / pixel)
    raw = sample.frame.crop((int(u) - half, int(v) - half, 2 * half + 1, 2 * half + 1))
    if min(raw.depth.shape) * min(pixel / PITCH, 1) < 3:
        return _NOTHING.copy(), 0.0
    near = np.where(np.abs(raw.depth - np.float32(nose[2])) < reach, raw.depth, np.float32(0))
    depth, noise = remove_spikes(near, pixel)
    view = resized(raw, pixel / PITCH)
    depth, trust = fill_holes(depth, (view.depth.shape[1], view.depth.shape[0]))
    grid = np.zeros((*depth.shape, 5), np.float32)
    grid[..., :3] = points = replace(view, depth=depth).points()
    facing = _facing(points)
    grid[..., WEIGHT] = trust * facing * (facing > _GRAZING)
    if view.intensity is not None:
        grid[..., INTENSITY] = whiten(view.intensity, grid[..., WEIGHT] > 0)
    return grid, noise


def remove_spikes(depth: Array, pixel: float) -> tuple[Array, float]:
    """`depth` without the pixels that stand out from their neighbours, and the others' scatter."""
    off = np.abs(depth - cv2.medianBlur(depth, 3))
    kept = (depth > 0) & (off < max(0.009, 2 * pixel))
    return depth * kept, float(off[kept].mean()) if kept.any() else 0.0


def fill_holes(depth: Array, size: tuple[int, int]) -> tuple[Array, Array]:
    """Smooth depth at `size`, with small holes bridged, and how far each pixel can be trusted."""
    sums = smoothly_resized(cv2.merge([depth, (depth > 0).astype(np.float32)]), size)
    close, close_share = cv2.split(_blur(sums, 0.002))
    wide, wide_share = cv2.split(_blur(sums, 0.007))
    filled = (close + 0.02 * wide) / np.maximum(close_share + 0.02 * wide_share, 1e-9)
    # A hole has depth on all sides of it; beyond the face's edge under half the neighbours do.
    bridged = np.float32(0.25) * (wide_share > 0.6)
    return filled, np.where(close_share > 0.6, close_share, bridged)


def whiten(intensity: Array, face: Array) -> Array:
    """Local contrast on the `face` pixels, of even strength; all zero for an unlit face.

    Gain, distance, the angle to the lamp and sunlight from one side all vary slowly across a face,
    and multiply its intensity. Taking the local mean from the logarithm removes them.
    """
    level = np.median(intensity[face]) if face.any() else 0.0
    if not level > 0 or np.ptp(intensity[face]) < 1e-3 * level:
        return np.zeros_like(intensity)
    mask = face.astype(np.float32)

    def local_mean(image: Array, metres: float) -> Array:
        return np.asarray(_blur(image * mask, metres) / np.maximum(_blur(mask, metres), 1e-6))

    logarithm = np.log(np.clip(intensity / level, 0, 10) + np.float32(0.1))
    detail = local_mean(logarithm, 0.0012) - local_mean(logarithm, 0.005)
    spread = np.sqrt(local_mean(detail**2, 0.008) + 0.03**2)
    return np.asarray(CONTRAST * np.clip(detail / spread, -2.5, 2.5))


def region_weights(points: Array) -> Array:
    """1 on nose, eyes and brow, and half on the cheeks and mouth, which expressions move."""
    above = points[..., 1] + 0.012 - 0.6 * np.clip(np.abs(points[..., 0]) - 0.018, 0, 0.03)
    return np.asarray(np.clip(0.75 + above / 0.04, 0.5, 1))


def _facing(points: Array) -> Array:
    """The cosine between the surface's normal and the ray to the camera."""
    normals = np.cross(cv2.Sobel(points, -1, 1, 0), cv2.Sobel(points, -1, 0, 1))
    lengths = np.sqrt(_dot(normals, normals) * _dot(points, points))
    return np.asarray(np.abs(_dot(normals, points)) / np.maximum(lengths, 1e-20))


def _dot(a: Array, b: Array) -> Array:
    return np.asarray(a[..., 0] * b[..., 0] + a[..., 1] * b[..., 1] + a[..., 2] * b[..., 2])


def _blur(image: Array, metres: float) -> Array:
    sigma = metres / PITCH
    side = 2 * round(2.5 * sigma) + 1
    return np.asarray(cv2.GaussianBlur(image, (side, side), sigma, borderType=cv2.BORDER_CONSTANT))
