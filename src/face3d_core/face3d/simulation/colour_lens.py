"""What a video camera sees of coloured meshes, in a room's soft light."""

from collections.abc import Iterable

import cv2
import numpy as np

from face3d.frame import Array, Camera
from face3d.geometry.light import to_srgb
from face3d.geometry.mesh import Mesh, vertex_normals
from face3d.geometry.raster import rasterise

_AMBIENT = 0.35
_EMPTY = 0.3  # the brightness of whatever no mesh covers


def draw(meshes: Iterable[Mesh], lens: Camera, size: tuple[int, int], lamp: Array) -> Array:
    """HxWx3 in linear light. `lamp` points to the light, and its length is its strength."""
    image = np.full((size[1], size[0], 4), _EMPTY, np.float32)
    image[..., 0] = 0
    for mesh in meshes:
        facing = vertex_normals(mesh.vertices, mesh.triangles) @ lamp.astype(np.float32)
        colour = mesh.albedo[:, None] if mesh.colour is None else mesh.colour
        x, y, z = mesh.vertices.T
        vertices = np.empty((len(z), 6), np.float32)
        vertices[:, 2] = nearness = (z > 0.05) / np.maximum(z, 0.05)
        vertices[:, 0] = x * nearness * lens.fx + lens.cx
        vertices[:, 1] = y * nearness * lens.fy + lens.cy
        vertices[:, 3:] = colour * (_AMBIENT + np.maximum(facing, 0))[:, None]
        rasterise(vertices, mesh.triangles, image)
    return np.ascontiguousarray(image[..., 1:])


def expose(linear: Array, rng: np.random.Generator) -> Array:
    """8-bit sRGB, with a lens's blur and a sensor's grain."""
    grain = 1.5 * rng.standard_normal((*linear.shape[:2], 1), dtype=np.float32)
    blurred = cv2.GaussianBlur(linear, (5, 5), 0.7)
    return np.asarray(np.clip(to_srgb(blurred) + grain + 0.5, 0, 255), np.uint8)
