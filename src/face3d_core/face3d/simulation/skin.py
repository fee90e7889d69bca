"""Procedural near-infrared reflectance of a head: brows, eyes, lips, marks and beards."""

import cv2
import numpy as np

from face3d.frame import Array
from face3d.geometry.mesh import smooth_noise
from face3d.reconstruction.head_model import HEAD_END, MOUTH_END, SOCKETS_END, HeadModel


def step(value: Array, softness: float) -> Array:
    """0 well below zero and 1 well above it."""
    return np.asarray(np.clip(0.5 + value / (2 * softness), 0, 1), np.float32)


def head_noise(model: HeadModel, rng: np.random.Generator, cells: tuple[int, int]) -> Array:
    """Smooth noise at each vertex, with `cells` patches down and around the head."""
    image = smooth_noise(rng, cells, (4 * cells[0], 4 * cells[1]))
    u = (model.around / (2 * np.pi) + 0.5) * (image.shape[1] - 1)
    v = (0.15 - model.neutral[:, 1]) / 0.36 * (image.shape[0] - 1)
    return np.asarray(cv2.remap(image, u[None], v[None], cv2.INTER_LINEAR)[0])


def drawn_features(model: HeadModel, rng: np.random.Generator) -> Array:
    """Reflectance relative to plain skin, for brows, lashes and lips."""
    x, y, z = np.abs(model.neutral[:, 0]) * 1000, *(model.neutral[:, 1:].T * 1000)
    front = step(z + 85, 8)
    inner, outer, peak = rng.uniform(6, 17), rng.uniform(50, 62), rng.uniform(30, 46)
    line = rng.uniform(46, 55) - rng.uniform(0.002, 0.012) * (x - peak) ** 2
    half = rng.uniform(2.5, 7) * (1 - rng.uniform(0.1, 0.7) * step(x - 45, 18))
    brow = step(half - np.abs(y - line), 2.5) * step(x - inner, 5) * step(outer - x, 6)
    lashes = step(1.1 - np.hypot((x - 32) / 15, (y - 31.5) / rng.uniform(4.5, 7)), 0.35)
    lips = step(1 - np.hypot(x / 25, (y + 38.5) / rng.uniform(7, 11)), 0.2)
    nostrils = step(1 - np.hypot((x - 8) / 5, (y + 12) / 2.5), 0.5)
    shade = (
        (1 - rng.uniform(0.15, 0.8) * brow)
        * (1 - rng.uniform(0.2, 0.6) * lashes)
        * (1 + rng.uniform(-0.2, 0.08) * lips)
        * (1 - 0.5 * nostrils)
    )
    return np.asarray(1 + (shade - 1) * front, np.float32)


def beard(model: HeadModel, rng: np.random.Generator) -> Array:
    """How thickly facial hair covers each vertex, from 0 to 1."""
    x, y, z = np.abs(model.neutral[:, 0]) * 1000, *(model.neutral[:, 1:].T * 1000)
    edge = rng.uniform(-38, -20) + rng.uniform(0.003, 0.009) * x**2
    jaw = step(edge - y, 8) * step(y + 105, 10) * step(z + 115, 10)
    chin = jaw * step(rng.uniform(12, 32) - x, 6) * step(-50 - y, 4)
    moustache = step(1 - np.hypot(x / rng.uniform(22, 32), (y + 23 + x**2 / 110) / 6), 0.4)
    lips = step(1.1 - np.hypot(x / 26, (y + 39) / 10), 0.25)
    parts = np.maximum.reduce(
        [
            jaw * rng.uniform(-0.4, 1),
            chin * rng.uniform(0, 1),
            moustache * rng.uniform(0.2, 1) * (z > -60),
        ]
    )
    return np.asarray(
        np.clip(parts * (1 - lips) * (1 + 0.2 * head_noise(model, rng, (50, 90))), 0, 1)
    )


def skin_albedo(model: HeadModel, rng: np.random.Generator, features: Array) -> Array:
    """One person's reflectance at each vertex, on top of relative `features`."""
    mottle = 0.04 * head_noise(model, rng, (12, 20)) + 0.025 * head_noise(model, rng, (36, 64))
    moles = step(head_noise(model, rng, (70, 120)) - rng.uniform(2.4, 3.5), 0.3)
    albedo = rng.uniform(0.45, 0.65) * features * (1 + mottle) * (1 - 0.4 * moles)
    albedo[HEAD_END:MOUTH_END] = rng.uniform(0.1, 0.3)
    eyes = model.neutral[SOCKETS_END:] * 1000
    radius = np.hypot(np.abs(eyes[:, 0]) - 31.5, eyes[:, 1] - 32)
    white, iris = rng.uniform(0.25, 0.45), rng.uniform(0.08, 0.3)
    albedo[SOCKETS_END:] = iris + (white - iris) * step(radius - 6, 1)
    return np.asarray(albedo, np.float32)
