"""Triangle meshes with the surface properties that cameras respond to."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from face3d.frame import Array
from face3d.geometry.raster import grid_triangles
from face3d.geometry.rigid import transform
from face3d.jit import kernel


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: Array  # Nx3 float32, metres
    triangles: Array  # Mx3 int32, counter-clockwise from outside
    albedo: Array  # N float32, near-infrared reflectance
    gloss: Array | float = 0.0  # strength of the highlight
    skin: Array | float = 0.0  # 1 where light scatters under the surface, which then reads too far
    colour: Array | None = None  # Nx3 linear reflectance; without it, as grey as `albedo`

    def moved(self, pose: Array) -> "Mesh":
        return replace(self, vertices=transform(pose, self.vertices))


@kernel
def vertex_normals(vertices: Array, triangles: Array) -> Array:
    normals = np.zeros_like(vertices)
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        for axis, i, j in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
            cross = (vertices[b, i] - vertices[a, i]) * (vertices[c, j] - vertices[a, j]) - (
                vertices[b, j] - vertices[a, j]
            ) * (vertices[c, i] - vertices[a, i])
            normals[a, axis] += cross
            normals[b, axis] += cross
            normals[c, axis] += cross
    for v in range(len(normals)):
        length = math.sqrt(normals[v, 0] ** 2 + normals[v, 1] ** 2 + normals[v, 2] ** 2) + 1e-20
        for axis in range(3):
            normals[v, axis] /= length
    return normals


def grid_mesh(x: Array, y: Array, z: Array, albedo: Array | float, skin: float = 0.0) -> Mesh:
    """A surface whose rows run down and whose columns run right, seen from outside."""
    points = np.stack(np.broadcast_arrays(x, y, z), axis=-1).astype(np.float32)
    rows, columns = points.shape[:2]
    shades = np.broadcast_to(albedo, (rows, columns)).astype(np.float32).ravel()
    return Mesh(points.reshape(-1, 3), grid_triangles(rows, columns), shades, skin=skin)


def blob(
    centre: Array | tuple[float, float, float],
    radii: Array | tuple[float, float, float],
    albedo: Array | float,
    roundness: float = 1.0,
    skin: float = 0.0,
) -> Mesh:
    """An ellipsoid that turns into a box as `roundness` falls to 0. A 2D albedo sets the grid."""
    rows, columns = np.shape(albedo) or (11, 17)
    down = np.linspace(0, np.pi, rows)[:, None]
    around = np.linspace(-np.pi, np.pi, columns)[None]

    def power(value: Array) -> Array:
        return np.asarray(np.sign(value) * np.abs(value) ** roundness)

    ring = power(np.sin(down))
    return grid_mesh(
        centre[0] + radii[0] * ring * power(np.sin(around)),
        centre[1] + radii[1] * power(np.cos(down)),
        centre[2] + radii[2] * ring * power(np.cos(around)),
        albedo,
        skin,
    )


def smooth_noise(rng: np.random.Generator, cells: tuple[int, int], shape: tuple[int, int]) -> Array:
    """A random image of about unit spread, with `cells` (rows, columns) independent patches."""
    coarse = rng.standard_normal(cells, dtype=np.float32)
    return np.asarray(cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC))
