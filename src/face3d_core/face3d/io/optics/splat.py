"""Draws loose points into a depth image."""

import numpy as np

from face3d.frame import Array
from face3d.jit import kernel

_SAME_SURFACE = 1.03  # times the nearest depth in a pixel
_LEAST_WEIGHT = 0.1  # of a point in a pixel, for it to decide which surface that pixel shows


@kernel
def splat(
    u: Array, v: Array, z: Array, values: Array, height: int, width: int
) -> tuple[Array, Array]:
    """Share each point among its four pixels, and keep the nearest surface in each."""
    nearest = np.full((height, width), 1e9, np.float32)
    weight = np.zeros((height, width), np.float32)
    depth = np.zeros((height, width), np.float32)
    image = np.zeros((height, width), np.float32)
    for summing in (False, True):
        for i in range(len(z)):
            left, top = int(np.floor(u[i])), int(np.floor(v[i]))
            for row in range(max(top, 0), min(top + 2, height)):
                for column in range(max(left, 0), min(left + 2, width)):
                    share = (1 - abs(u[i] - column)) * (1 - abs(v[i] - row))
                    if not summing:
                        if share >= _LEAST_WEIGHT:
                            nearest[row, column] = min(nearest[row, column], z[i])
                    elif (
                        share > 0
                        and 1 / _SAME_SURFACE < z[i] / nearest[row, column] < _SAME_SURFACE
                    ):
                        weight[row, column] += share
                        depth[row, column] += share * z[i]
                        image[row, column] += share * values[i]
    for row in range(height):
        for column in range(width):
            if weight[row, column] > 0:
                depth[row, column] /= weight[row, column]
                image[row, column] /= weight[row, column]
    return depth, image
