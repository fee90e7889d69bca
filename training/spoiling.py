"""Makes a good look poor: covers the face, or saturates, darkens, blurs or roughens its picture."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from face3d.frame import Array, Sample
from face3d.geometry.raster import grid_triangles, rasterise
from face3d.geometry.rigid import transform
from face3d.matching.chip import pixels_of
from face3d.matching.quality import GRAIN
from face3d.registration.maps import MEAN_POINTS
from face3d.registration.mean_face import UNROLLED

Random = np.random.Generator
Spoiler = Callable[[Sample, Random], Sample]
_MEAN, _NORMALS = MEAN_POINTS[::2, ::2], UNROLLED[::2, ::2, 1:].reshape(-1, 3)


def masked(sample: Sample, rng: Random) -> Sample:
    """Plain, pleated or patterned cloth over the nose and mouth."""
    x, y, on_face, _ = face_pixels(sample)
    if rng.random() < 0.5:
        height, middle = rng.uniform(0.045, 0.06), rng.uniform(-0.04, -0.028)
        area = (x / rng.uniform(0.058, 0.08)) ** 2 + ((y - middle) / height) ** 2 < 1
    else:
        area = y < rng.uniform(0.008, 0.027) - rng.uniform(0, 0.4) * np.abs(x)
    pleats = 0.15 * rng.random() * np.sin(y * rng.uniform(200, 500)) * (rng.random() < 0.4)
    print_ = blotches(sample, rng, 0.004) * rng.uniform(0.1, 0.5) * (rng.random() < 0.25)
    return _covered(
        sample, area & on_face, np.exp(pleats + print_), _cloth(sample, rng), 0.004, rng
    )


def in_sunglasses(sample: Sample, rng: Random) -> Sample:
    x, y, on_face, _ = face_pixels(sample)
    width, height, power = rng.uniform((0.025, 0.017, 2), (0.033, 0.024, 4))
    up = np.abs(y - rng.uniform(0.029, 0.036))
    lenses = np.abs((np.abs(x) - 0.034) / width) ** power + (up / height) ** power < 1
    shine = np.exp(blotches(sample, rng, 0.008) * rng.uniform(0, 0.5))
    tone = rng.uniform(0.05, 0.3) ** (1 if sample.is_photo else 2)
    return _covered(sample, (lenses | (up < 0.003)) & on_face, shine, tone, 0.012, rng)


def behind_a_hand(sample: Sample, rng: Random) -> Sample:
    """Four fingers and a palm, across the mouth and nose or across the eyes."""
    tips = rng.normal((0, rng.choice([-0.022, -0.022, 0.03]), 0.0), 0.005)
    u, v = sample.frame.camera.project(transform(sample.pose, tips))
    rows, columns = np.indices(sample.frame.depth.shape)
    turned = np.exp(1j * (rng.normal(0, 0.4) + np.pi * rng.integers(2)))
    place = (columns - u + 1j * (rows - v)) * sample.pixel_size * turned
    along, across = place.real + rng.uniform(0.04, 0.07), place.imag / rng.uniform(0.017, 0.021)
    groove = np.abs(np.sin(np.pi * across))
    area = (np.abs(across) < 2) & (along > 0.004 * across**2 + 0.008 * (1 - groove))
    fingers = 1 - rng.uniform(0.15, 0.5) * (1 - groove) ** 3 * (along < 0.09)
    return _covered(sample, area, fingers, rng.uniform(0.85, 1.25), 0.018, rng)


def saturated(sample: Sample, rng: Random, share: tuple[float, float] = (0.6, 0.95)) -> Sample:
    """On that `share` of the face."""
    image = _image(sample)
    white = np.quantile(_skin(sample).min(axis=1), 1 - rng.uniform(*share)) + 1e-6
    return _with(sample, np.minimum(image, white) * (255 / white if sample.is_photo else 1))


def noisy(sample: Sample, rng: Random, share: tuple[float, float] = (0.15, 0.3)) -> Sample:
    """By that `share` of the skin's brightness, in pixels of GRAIN or more."""
    image = _image(sample)
    spread = rng.uniform(*share) * np.median(_skin(sample)) * max(GRAIN / sample.pixel_size, 1)
    return _with(sample, image + rng.normal(0, spread, (*image.shape[:2], 1)))


def dark(sample: Sample, rng: Random) -> Sample:
    image = _image(sample) * rng.uniform(5, 14) / (np.median(_skin(sample)) + 1e-6)
    return _with(sample, np.round(image + rng.normal(0, rng.uniform(0.3, 1.5), image.shape)))


def blurred(sample: Sample, rng: Random, metres: tuple[float, float] = (0.007, 0.01)) -> Sample:
    """Out of focus, or smeared by a movement."""
    spread = rng.uniform(*metres) / sample.pixel_size + 1e-3
    across, down = spread * np.array([(1, 1), (1, 1), (1.35, 0.4), (0.4, 1.35)][rng.integers(4)])
    return _with(sample, cv2.GaussianBlur(_image(sample), (0, 0), across, None, down))


COVERS: tuple[Spoiler, ...] = (masked, in_sunglasses, behind_a_hand)
SPOILERS: tuple[Spoiler, ...] = (*COVERS, saturated, noisy, dark, blurred)


def _cloth(sample: Sample, rng: Random) -> Array | float:
    tone = float(np.exp(rng.uniform(-2.0, 0.5)))
    return tone * np.exp(rng.normal(0, 0.25, 3)) if sample.is_photo else tone


def _covered(
    sample: Sample, area: Array, pattern: Array, tone: Array | float, thickness: float, rng: Random
) -> Sample:
    """The cover keeps the broad shading and shape of what lies under it."""
    image, depth = _image(sample), sample.frame.depth
    reach = rng.uniform(0.008, 0.025) / sample.pixel_size

    def spread_out(values: Array, where: Array) -> Array:
        weight = where.astype(np.float32)
        total, count = (cv2.GaussianBlur(a, (0, 0), reach) for a in (values * weight, weight))
        return np.asarray(total / np.maximum(count, 1e-4))

    hue = _skin(sample).mean(axis=0) / (_skin(sample).mean() + 1e-6)
    shade = spread_out(image.mean(axis=2), area) * pattern
    shade *= 1 + rng.normal(0, rng.uniform(0, 0.03), shade.shape)
    edge = rng.uniform(0.0002, 0.0015) / sample.pixel_size
    share = cv2.GaussianBlur(area.astype(np.float32), (0, 0), edge)[..., None]
    covered = _with(sample, image + share * (shade[..., None] * hue * tone - image))
    head = area & (depth > 0) & (depth < sample.pose[2, 3] + 0.1)
    depth = np.where(head, np.minimum(spread_out(depth, head), depth) - thickness, depth)
    return Sample(replace(covered.frame, depth=depth.astype(np.float32)), sample.pose)


def face_pixels(sample: Sample) -> tuple[Array, Array, Array, Array]:
    """For each pixel: x and y on the mean face, whether it shows that face, and its normal."""
    points = _MEAN.reshape(-1, 3)
    seen = transform(sample.pose, points)
    columns = sample.frame.camera.project(seen), 1 / seen[:, 2], points[:, :2], _NORMALS
    drawn = np.zeros((*sample.frame.depth.shape, 6), np.float32)
    rasterise(np.column_stack(columns).astype(np.float32), grid_triangles(*_MEAN.shape[:2]), drawn)
    return drawn[..., 1], drawn[..., 2], drawn[..., 0] > 0, drawn[..., 3:]


def _skin(sample: Sample) -> Array:
    x, y, on_face, _ = face_pixels(sample)
    return np.asarray(_image(sample)[on_face & (np.abs(x) < 0.06) & (np.abs(y) < 0.06)])


def blotches(sample: Sample, rng: Random, metres: float) -> Array:
    noise = rng.standard_normal(sample.frame.depth.shape)
    noise = cv2.GaussianBlur(noise, (0, 0), metres / sample.pixel_size)
    return np.asarray(noise / noise.std())


def _image(sample: Sample) -> Array:
    """HxWx3 of a photo, HxWx1 of infrared."""
    return np.atleast_3d(np.asarray(pixels_of(sample), np.float32))


def _with(sample: Sample, image: Array) -> Sample:
    if sample.is_photo:
        frame = replace(sample.frame, colour=np.clip(np.round(image), 0, 255).astype(np.uint8))
    else:
        intensity = np.maximum(image, 0).reshape(sample.frame.depth.shape).astype(np.float32)
        frame = replace(sample.frame, intensity=intensity)
    return Sample(frame, sample.pose)
