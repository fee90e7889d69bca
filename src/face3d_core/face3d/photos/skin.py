"""Where a face is plain skin, and where its eyes are."""

import numpy as np

from face3d.frame import Array


def plain_skin(points: Array) -> Array:
    """Which points of the mean face are seldom darker than the rest: not eyes, brows or lips."""
    x, y, z = np.abs(points[..., 0]), points[..., 1], points[..., 2]
    eyes = (x > 0.007) & (x < 0.066) & (y > 0.02) & (y < 0.066)
    lips = np.hypot(x / 0.031, (y + 0.039) / 0.015) < 1
    nostrils = np.hypot(x / 0.021, (y + 0.012) / 0.008) < 1
    return np.asarray(~(eyes | lips | nostrils) & (y < 0.085) & (y > -0.08) & (z > -0.075))


def open_eyes(points: Array) -> Array:
    """From 0 to 1: how far each point of the mean face lies between the eyelids."""
    reach = np.hypot((np.abs(points[..., 0]) - 0.0315) / 0.015, (points[..., 1] - 0.031) / 0.007)
    return np.asarray(np.clip((1.15 - reach) / 0.3, 0, 1))
