"""One photo during a fit: its camera, pose, expression and light, and the head as it sees it."""

from dataclasses import dataclass

import cv2
import numpy as np

from face3d.frame import Array
from face3d.geometry.light import HARMONICS, to_linear
from face3d.geometry.mesh import vertex_normals
from face3d.geometry.raster import rasterise
from face3d.geometry.rigid import invert, transform
from face3d.jit import kernel
from face3d.photos.perspective import POSE, shrunk, slopes
from face3d.photos.shapes import PhotoFace
from face3d.reconstruction.basis import Basis

LIGHT = HARMONICS + 3  # parameters: the harmonics, and a gradient across the face
_FINEST = 0.0006  # metres a pixel; finer photos are shrunk


@dataclass(frozen=True, eq=False)
class Rows:
    """Residuals with their weights, and their slopes by each parameter that a photo depends on."""

    residuals: Array
    weights: Array
    slopes: Array  # shape, then zoom, pose, expression and light


class View:
    def __init__(self, face: PhotoFace, basis: Basis) -> None:
        self.basis, self.pose = basis, face.pose
        self.frame = shrunk(face.frame, face.pose, _FINEST)
        zoom = self.frame.camera.fx / face.frame.camera.fx
        assert self.frame.colour is not None
        self.lens, self.linear = self.frame.camera, to_linear(self.frame.colour)
        self.points, self.spread = (face.points + 0.5) * zoom - 0.5, face.spread * zoom
        self.expression = np.zeros(basis.expressions.shape[2])
        self.light = np.zeros(LIGHT)

    @property
    def pixel_size(self) -> float:
        return float((self.pose[2, 3] + 0.03) / self.lens.fx)

    @property
    def size(self) -> int:
        """How many parameters are its own."""
        return POSE + len(self.expression) + LIGHT

    def place(self, head: Array) -> None:
        """Put this photo's expression on the vertices of `head`, and project them."""
        offsets = self.basis.expressions.reshape(-1, len(self.expression))
        self.vertices = head + (offsets @ self.expression.astype(np.float32)).reshape(-1, 3)
        seen = transform(self.pose, self.vertices)
        self.pixels, self.depth = self.lens.project(seen).astype(np.float32), seen[:, 2]

    def draw(self) -> None:
        """Work out what faces the camera, and what is in front, after `place`."""
        triangles = self.basis.model.triangles
        self.normals = vertex_normals(self.vertices, triangles)
        rays = invert(self.pose)[:3, 3].astype(np.float32) - self.vertices
        self.facing = (rays * self.normals).sum(axis=1) / np.sqrt((rays * rays).sum(axis=1))
        nearness = np.zeros((*self.linear.shape[:2], 1), np.float32)
        rasterise(np.column_stack([self.pixels, 1 / self.depth]), triangles, nearness)
        self.nearness = nearness[..., 0]

    def clearance(self, pixels: Array, depth: Array, margin: float = 0.0) -> Array:
        """Metres by which the head lies behind `depth`, at its nearest within `margin` metres."""
        reach = 2 * round(margin / self.pixel_size) + 1
        nearest = cv2.dilate(self.nearness, np.ones((reach, reach), np.uint8))
        return np.asarray(1 / (at(nearest, pixels, np.inf) + 1e-3) - depth)

    def rows(
        self,
        chosen: Array,
        directions: Array,
        residuals: Array,
        weights: Array,
        lit: tuple[Array, Array] | None = None,
    ) -> Rows:
        """For residuals that grow as the vertices `chosen` move along `directions` in the picture.

        `lit` gives their slopes by each vertex's normal and by the light, if they have any.
        """
        by_point, by_pose = slopes(self.lens, self.pose, self.vertices[chosen], directions)
        shapes, moods = self.basis.shapes.shape[2], len(self.expression)
        table = np.zeros((len(chosen), shapes + 1 + self.size), np.float32)
        by_point = by_point.astype(np.float32)
        _add_products(self.basis.shapes, chosen, by_point, table, 0)
        table[:, shapes], table[:, shapes + 1 : shapes + 1 + POSE] = (
            by_pose[:, POSE],
            by_pose[:, :POSE],
        )
        _add_products(
            self.basis.expressions, chosen, by_point, table, table.shape[1] - LIGHT - moods
        )
        if lit is not None:
            _add_products(self.basis.tilts, chosen, lit[0].astype(np.float32), table, 0)
            table[:, -LIGHT:] = lit[1]
        return Rows(residuals, weights, table)


def at(image: Array, pixels: Array, outside: float | None = None) -> Array:
    """`image` at places (..., 2) between its pixels. Past its edge it is `outside`, if given."""
    places = np.asarray(pixels, np.float32).reshape(-1, 2)
    # remap takes no more than 32,767 places in a row.
    grid = np.resize(places, (len(places) // 1024 + 1, 1024, 2))
    border = cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT
    values = cv2.remap(image, grid, None, cv2.INTER_LINEAR, None, border, min(outside or 0.0, 1e6))
    channels = image.shape[2:]
    return np.asarray(
        values.reshape(-1, *channels)[: len(places)].reshape(*pixels.shape[:-1], *channels)
    )


@kernel
def _add_products(
    offsets: Array, chosen: Array, directions: Array, table: Array, first: int
) -> None:
    for row in range(len(chosen)):
        modes, (x, y, z) = offsets[chosen[row]], directions[row]
        out = table[row, first : first + modes.shape[1]]
        for m in range(len(out)):
            out[m] += x * modes[0, m] + y * modes[1, m] + z * modes[2, m]
