"""A picture of a rebuilt face: from five sides, in colour above and in plain grey below."""

import cv2
import numpy as np

from face3d.frame import Array
from face3d.geometry.mesh import vertex_normals
from face3d.geometry.raster import rasterise
from face3d.geometry.rigid import turn
from face3d.photos.shapes import Surface

YAWS = (-80, -40, 0, 40, 80)
SIDE = 280  # pixels of a view
_FINE = 2  # it is drawn this many times as large, which smooths the edges
_NECK = -0.12  # metres above the nose tip; what is lower may leave the picture
_LIGHT = np.array([-0.35, 0.45, 0.82])
_BACKDROP, _CLAY = 45, 225


def preview(surface: Surface) -> Array:
    """RGB."""
    used = surface.vertices[surface.vertices[:, 1] > _NECK]
    centre = (used.min(axis=0) + used.max(axis=0)) / 2
    points, side = surface.vertices - centre, SIDE * _FINE
    normals = vertex_normals(surface.vertices, surface.triangles)
    rotations = [turn(yaw) for yaw in YAWS]
    scale = 0.47 * side / max(np.abs((used - centre) @ r[:2].T).max() for r in rotations)
    views = []
    for rotation in rotations:
        x, y, z = rotation @ points.T * scale
        light = (normals @ rotation.T @ _LIGHT).clip(0)
        # The colours hold much of their own shading.
        looks = surface.colours * (0.8 + 0.2 * light[:, None]), _CLAY * (0.15 + 0.85 * light)
        columns = [side / 2 + x, side / 2 - y, z - z.min() + 1, *looks]
        image = np.full((side, side, 5), _BACKDROP, np.float32)
        image[..., 0] = 0
        rasterise(np.column_stack(columns).astype(np.float32), surface.triangles, image)
        image = cv2.resize(
            image[..., 1:].astype(np.uint8), (SIDE, SIDE), interpolation=cv2.INTER_AREA
        )
        views.append(np.vstack([image[..., :3], image[..., [3, 3, 3]]]))
    return np.hstack(views)
