"""A z-buffer triangle rasteriser, for the simulator's camera and for canonical face maps."""

import math

import numpy as np

from face3d.frame import Array
from face3d.jit import kernel


@kernel
def rasterise(vertices: Array, triangles: Array, image: Array) -> None:
    """Draw into `image` (HxWxC) the triangles that run counter-clockwise as it is viewed.

    A row of `vertices` is x and y in pixels, then C values to interpolate. The first is nearness:
    the larger one wins a pixel, and a triangle with a corner at 0 or less is left out.
    """
    height, width, channels = image.shape
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        if vertices[a, 2] <= 0 or vertices[b, 2] <= 0 or vertices[c, 2] <= 0:
            continue
        xa, xb, xc = vertices[a, 0], vertices[b, 0], vertices[c, 0]
        ya, yb, yc = vertices[a, 1], vertices[b, 1], vertices[c, 1]
        area = (xb - xa) * (yc - ya) - (xc - xa) * (yb - ya)
        if not area < 0:
            continue
        left, right = (
            max(math.ceil(min(xa, xb, xc)), 0),
            min(math.floor(max(xa, xb, xc)), width - 1),
        )
        top, low = max(math.ceil(min(ya, yb, yc)), 0), min(math.floor(max(ya, yb, yc)), height - 1)
        scale = 1.0 / area
        for y in range(top, low + 1):
            for x in range(left, right + 1):
                wa = ((xb - x) * (yc - y) - (xc - x) * (yb - y)) * scale
                wb = ((xc - x) * (ya - y) - (xa - x) * (yc - y)) * scale
                wc = 1.0 - wa - wb
                if min(wa, wb, wc) < -1e-5:
                    continue
                if wa * vertices[a, 2] + wb * vertices[b, 2] + wc * vertices[c, 2] > image[y, x, 0]:
                    for k in range(channels):
                        image[y, x, k] = (
                            wa * vertices[a, k + 2]
                            + wb * vertices[b, k + 2]
                            + wc * vertices[c, k + 2]
                        )


@kernel
def grid_triangles(rows: int, columns: int) -> Array:
    """Two counter-clockwise triangles for each cell of a row-major grid of vertices."""
    triangles = np.empty((2 * max(rows - 1, 0) * max(columns - 1, 0), 3), np.int32)
    t = 0
    for row in range(rows - 1):
        for i in range(row * columns, (row + 1) * columns - 1):
            triangles[t, 0], triangles[t, 1], triangles[t, 2] = i, i + columns, i + 1
            triangles[t + 1, 0], triangles[t + 1, 1] = i + 1, i + columns
            triangles[t + 1, 2] = i + columns + 1
            t += 2
    return triangles
