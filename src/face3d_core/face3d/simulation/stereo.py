"""A stereo depth camera with a colour lens beside it, such as a RealSense or an OAK-D."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np

from face3d.frame import Array, Box, Camera, Frame, Picture
from face3d.geometry.mesh import Mesh
from face3d.geometry.raster import rasterise
from face3d.geometry.rigid import make_pose, transform
from face3d.simulation.colour_lens import draw, expose

COLOUR_SIZE = 1280, 720
_COLOUR_LENS = Camera(910.0, 910.0, 639.5, 359.5)  # 70 degrees
_TO_COLOUR = make_pose(np.eye(3), (-0.03, 0.0, 0.0))
_LENS = Camera(640.0, 640.0, 639.5, 359.5)  # 90 degrees
_STEPS = 32  # of disparity in a pixel
_BLACK = 0.03  # about the least reflectance on which the two views can be matched


@dataclass(frozen=True)
class StereoCamera:
    """Its errors are in disparity, so that those of depth grow with the square of the distance.

    With the defaults they are 1.7 mm at 1 m and 27 mm at 4 m. It gives no infrared.
    """

    width: int = 1280
    height: int = 720
    lens: Camera = _LENS
    baseline: float = 0.075  # metres
    noise: float = 0.08  # pixels of disparity
    patch: float = 1.5  # pixels over which the matcher smooths both the scene and its own errors
    lasting: float = 0.5  # the share of the errors' variance that stays from frame to frame
    lamp: tuple[float, float, float] = (0.2, -0.45, -0.7)  # towards it; its length is its strength
    unit: int = 0  # cameras that differ in this have other lasting errors

    def resized(self, width: int, height: int) -> "StereoCamera":
        """A camera with as wide a view, and other pixels of depth."""
        focal = self.lens.fx * width / self.width
        lens = Camera(focal, focal, (width - 1) / 2, (height - 1) / 2)
        return replace(self, width=width, height=height, lens=lens)

    def capture(
        self,
        meshes: Iterable[Mesh],
        rng: np.random.Generator,
        stamp: float = 0.0,
        around: tuple[Array, float] | None = None,
    ) -> Frame:
        """`around` is a point and a reach in metres. To save time, both images are cut to that."""
        meshes = list(meshes)
        box, lens = _window(self.lens, (self.width, self.height), around)
        depth = self._depth(meshes, rng, box, lens)
        if around is not None:
            around = transform(_TO_COLOUR, around[0]), around[1]
        box, colour_lens = _window(_COLOUR_LENS, COLOUR_SIZE, around)
        beside = (mesh.moved(_TO_COLOUR) for mesh in meshes)
        pixels = expose(draw(beside, colour_lens, box[2:], np.array(self.lamp)), rng)
        return Frame(depth, None, lens, stamp, picture=Picture(pixels, colour_lens, _TO_COLOUR))

    def _depth(self, meshes: list[Mesh], rng: np.random.Generator, box: Box, lens: Camera) -> Array:
        left, top, width, height = box
        view = np.zeros((height, width, 2), np.float32)
        for mesh in meshes:
            ahead = np.maximum(mesh.vertices, np.array([-np.inf, -np.inf, 0.05], np.float32))
            nearness = (mesh.vertices[:, 2] > 0.05) / ahead[:, 2]
            vertices = np.column_stack([lens.project(ahead), nearness, mesh.albedo])
            rasterise(vertices.astype(np.float32), mesh.triangles, view)
        spread = lens.fx * self.baseline
        true = view[..., 0] * np.float32(spread)
        lasting = _lasting_errors(self)[top : top + height, left : left + width]
        errors = lasting + math.sqrt(1 - self.lasting) * _patchy(rng, true.shape, self.patch)
        disparity = cv2.bilateralFilter(true, 5, 0.7, self.patch) + np.float32(self.noise) * errors
        # Beside a near thing lies a band that the second lens cannot see.
        there = np.arange(width, dtype=np.float32) - true
        hidden = there > np.minimum.accumulate(there[:, ::-1], axis=1)[:, ::-1] + 0.5
        valid = ~hidden & (view[..., 1] > _BLACK * (1 + 0.3 * errors)) & (true > 1)
        depth = spread * _STEPS / np.maximum(np.round(disparity * _STEPS), 1)
        return np.asarray(np.round(depth, 3) * valid, np.float32)


def _window(
    lens: Camera, size: tuple[int, int], around: tuple[Array, float] | None
) -> tuple[Box, Camera]:
    """The part of an image that shows `around`, and that part's intrinsics."""
    if around is None:
        return (0, 0, *size), lens
    centre, half = lens.project(around[0]), around[1] * lens.fx / around[0][2]
    left, top = np.clip(centre - half, 0, np.subtract(size, 1)).astype(int).tolist()
    right, bottom = np.clip(centre + half, (left + 1, top + 1), size).astype(int).tolist()
    return (left, top, right - left, bottom - top), replace(
        lens, cx=lens.cx - left, cy=lens.cy - top
    )


def _patchy(rng: np.random.Generator, shape: tuple[int, ...], patch: float) -> Array:
    """Noise with a spread of 1, which neighbouring pixels share."""
    taps = cv2.getGaussianKernel(2 * math.ceil(3 * patch) + 1, patch)
    taps /= np.linalg.norm(taps)
    white = rng.standard_normal(np.add(shape, len(taps) - 1), dtype=np.float32)
    rim = len(taps) // 2
    return np.asarray(cv2.sepFilter2D(white, -1, taps, taps)[rim:-rim, rim:-rim])


@lru_cache(maxsize=2)
def _lasting_errors(camera: StereoCamera) -> Array:
    rng, shape = np.random.default_rng([camera.unit, 12]), (camera.height, camera.width)
    return math.sqrt(camera.lasting) * _patchy(rng, shape, camera.patch)
