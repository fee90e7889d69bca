"""The square of a photo that the landmark network looks at."""

import numpy as np

from face3d.frame import Array

SIZE = 96  # pixels
SIDE = 0.24  # metres at the face
CENTRE = np.array([0.0, 0.005, -0.045])  # in face coordinates


def window(centre: Array, side: float, roll: float = 0.0) -> Array:
    """The 2x3 map from its pixels to the photo's, for a `side` in those and `roll` in radians."""
    axes = side / SIZE * np.array([[np.cos(roll), -np.sin(roll)], [np.sin(roll), np.cos(roll)]])
    return np.column_stack([axes, centre - axes @ np.full(2, (SIZE - 1) / 2)])


def network_input(chip: Array) -> Array:
    """The window's RGB pixels, channels first, with the exposure of the face taken out."""
    middle = chip[SIZE // 4 : -SIZE // 4 : 2, SIZE // 4 : -SIZE // 4 : 2]
    return np.asarray((chip / (middle.mean() + 10) - 1).transpose(2, 0, 1) * 2, np.float32)
