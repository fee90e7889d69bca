"""A picture of a rebuilt face: from five sides, in colour above and in plain grey below."""

import cv2
import numpy as np

from face3d.frame import Array
from face3d.photos.shapes import Surface
from face3d.raster import rasterise
from face3d.registration.rigid import turn
from face3d.simulation.mesh import vertex_normals

YAWS = (-80, -40, 0, 40, 80)
SIDE = 280  # pixels of a view
_FINE = 2  # it is drawn this many times as large, which smooths the edges
_LIGHT = np.array([-0.35, 0.45, 0.82])
_BACKDROP, _CLAY = (40, 44, 52), 225


def preview(surface: Surface) -> Array:
    """RGB."""
    used = surface.vertices[surface.triangles.ravel()]
    centre = (used.min(axis=0) + used.max(axis=0)) / 2
    points, side = surface.vertices - centre, SIDE * _FINE
    normals = vertex_normals(surface.vertices, surface.triangles)
    rotations = [turn(yaw) for yaw in YAWS]
    scale = 0.47 * side / max(np.abs((used - centre) @ r[:2].T).max() for r in rotations)
    views = []
    for rotation in rotations:
        x, y, z = rotation @ points.T * scale
        light = (normals @ rotation.T @ _LIGHT).clip(0)
        columns = [side / 2 + x, side / 2 - y, z - z.min() + 1, light, surface.colours]
        image = np.zeros((side, side, 5), np.float32)
        rasterise(np.column_stack(columns).astype(np.float32), surface.triangles, image)
        drawn, light, colours = image[..., :1] > 0, image[..., 1:2], image[..., 2:]
        # The colours hold much of their own shading.
        looks = colours * (0.8 + 0.2 * light), _CLAY * (0.15 + 0.85 * light)
        views.append(np.vstack([np.where(drawn, look, _BACKDROP) for look in looks]))
    large = np.hstack(views).astype(np.uint8)
    return np.asarray(cv2.resize(large, (SIDE * len(YAWS), 2 * SIDE), interpolation=cv2.INTER_AREA))
