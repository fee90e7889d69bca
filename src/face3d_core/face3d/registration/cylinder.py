"""The grid of the canonical maps: a cylinder round the face, unrolled from ear to ear."""

import math

import numpy as np

from face3d.frame import Array
from face3d.jit import kernel

ROWS, COLUMNS = 80, 112
TOP, CELL = 0.095, 0.0025  # metres: the first row's height above the nose tip, and a row's own
ANGLE = math.radians(1.7)  # of a column
AXIS = -0.1  # metres: z of the cylinder's upright axis


@kernel
def unroll(x: float, y: float, z: float) -> tuple[float, float, float]:
    """Column, row and radius of a point in face coordinates."""
    radius = math.sqrt(x * x + (z - AXIS) ** 2)
    # Twice the arctangent of the half angle, by a polynomial: atan2 would take most of the time.
    t = min(max(x / (radius + z - AXIS + 1e-9), -1.3), 1.3)
    t2 = t * t
    angle = 2 * t * (0.99718 + t2 * (-0.30502 + t2 * (0.11527 - 0.02230 * t2)))
    return angle / ANGLE + (COLUMNS - 1) / 2, (TOP - y) / CELL, radius


def roll_up(radius: Array) -> Array:
    """The points (ROWS x COLUMNS x 3) of a map of radii."""
    angle = (np.arange(COLUMNS, dtype=np.float32) - (COLUMNS - 1) / 2) * ANGLE
    y = np.broadcast_to(TOP - np.arange(ROWS, dtype=np.float32)[:, None] * CELL, radius.shape)
    return np.stack([radius * np.sin(angle), y, AXIS + radius * np.cos(angle)], axis=-1)
