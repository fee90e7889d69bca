"""Light on skin: sRGB and linear values, and shading by spherical harmonics."""

import numpy as np

from face3d.frame import Array

GAMMA = 2.2
HARMONICS = 9
_LINEAR = ((np.arange(256) / 255) ** GAMMA + 0.002).astype(np.float32)


def to_srgb(linear: Array) -> Array:
    """From 0 to 255, unrounded."""
    return np.asarray(255 * np.clip(linear, 0, 1) ** np.float32(1 / GAMMA))


def to_linear(srgb: Array) -> Array:
    """From 8-bit values. Black is lifted a little, so that it has a logarithm."""
    return np.asarray(_LINEAR[srgb])


def log_brightness(linear: Array) -> Array:
    return np.asarray(np.log(linear @ np.array([0.3, 0.55, 0.15], np.float32)))


def harmonics(normals: Array) -> Array:
    """Nx9. The log of the light on a matt surface is close to a weighted sum of these."""
    x, y, z = normals.T
    return np.column_stack([np.ones_like(x), x, y, z, x * y, x * z, y * z, x * x - y * y, z * z])


def light_slope(light: Array, normals: Array) -> Array:
    """Nx3: how `harmonics(normals) @ light` changes with each normal."""
    _, a, b, c, xy, xz, yz, flat, zz = light
    return np.asarray(
        (a, b, c) + normals @ np.array([[2 * flat, xy, xz], [xy, -2 * flat, yz], [xz, yz, 2 * zz]])
    )


def fit_light(normals: Array, brightness: Array) -> Array:
    """The weights of `harmonics` that explain the log `brightness` of skin, marks aside."""
    rows, share = harmonics(normals), np.ones(len(normals))
    for _ in range(3):
        weighted = rows.T * share
        damping = np.diag([1e-9] + [0.002 * share.sum() + 1e-9] * (HARMONICS - 1))
        light = np.linalg.solve(weighted @ rows + damping, weighted @ brightness)
        share = 1 / (1 + ((rows @ light - brightness) / 0.2) ** 2)
    return light
