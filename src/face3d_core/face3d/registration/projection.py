"""The 2.5D picture of a face: its orthographic projection from the front."""

import numpy as np

from face3d.frame import Array
from face3d.geometry.raster import grid_triangles, rasterise
from face3d.jit import kernel
from face3d.registration.agreement import Agreement, agree
from face3d.registration.cloud import INTENSITY, WEIGHT

# A projection is SIDE x SIDE x 3 float32: height over a plane behind the face, intensity, weight.
SIDE = 56
PIXEL = 0.003  # metres
BACK = 0.2  # metres from that plane to the face's centre
_LEFT, _TOP = -PIXEL * (SIDE - 1) / 2, PIXEL * (SIDE - 1) / 2
_LARGEST_GAP = 0.012  # metres; past it a pixel shows a hand, hair or another part of the face


@kernel
def project(grid: Array, pose: Array) -> Array:
    """The projection of a scan's `grid`, moved by `pose`."""
    rows = grid.reshape(-1, 5)
    vertices = np.zeros((len(rows), 5), np.float32)
    for i in range(len(rows)):
        if rows[i, WEIGHT] > 0:
            x, y, z = rows[i, 0], rows[i, 1], rows[i, 2]
            vertices[i, 0] = (
                pose[0, 0] * x + pose[0, 1] * y + pose[0, 2] * z + pose[0, 3] - _LEFT
            ) / PIXEL
            vertices[i, 1] = (
                _TOP - pose[1, 0] * x - pose[1, 1] * y - pose[1, 2] * z - pose[1, 3]
            ) / PIXEL
            vertices[i, 2] = pose[2, 0] * x + pose[2, 1] * y + pose[2, 2] * z + pose[2, 3] + BACK
            vertices[i, 3], vertices[i, 4] = rows[i, INTENSITY], rows[i, WEIGHT]
    image = np.zeros((SIDE, SIDE, 3), np.float32)
    rasterise(vertices, grid_triangles(grid.shape[0], grid.shape[1]), image)
    return image


def difference(model: Array, probe: Array) -> Agreement:
    """Compare two projections pixel by pixel."""
    return agree(*_pixel_pairs(model.reshape(-1, 3), probe.reshape(-1, 3)), PIXEL**2)


@kernel
def _pixel_pairs(model: Array, probe: Array) -> tuple[Array, Array, Array]:
    offsets = np.full(len(model), np.nan, np.float32)
    shades, weights = np.empty((2, len(model)), np.float32), model[:, 2].copy()
    for i in range(len(model)):
        shades[0, i], shades[1, i] = model[i, 1], probe[i, 1]
        gap = probe[i, 0] - model[i, 0]
        if model[i, 2] > 0 and probe[i, 2] > 0 and abs(gap) < _LARGEST_GAP:
            offsets[i], weights[i] = gap, min(model[i, 2], probe[i, 2])
    return offsets, shades, weights
