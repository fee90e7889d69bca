"""Resampling a distorted pixel grid onto a pinhole one."""

import math
from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np

from face3d.errors import Face3dError
from face3d.frame import Array, Camera
from face3d.io.optics.lens import MAX_SIDE, MIN_SIDE, Lens

_MARGIN = 0.25  # of each side: a wide lens sees more than a pinhole of its size and focal length
_EDGE = 0.03  # neighbours whose depths differ by this fraction lie on different surfaces
_SQUARE = np.ones((2, 2), np.uint8)


class Rectifier:
    """Keeps the resolution at the image's centre, and never blends depth across an edge."""

    def __init__(
        self, shape: tuple[int, int], camera: Camera, distort: Callable[[Array, Array], Array]
    ) -> None:
        """`distort` takes rays x/z and y/z to the source's pixel coordinates, (2, ...)."""
        height, width = shape
        left, top = (min(math.ceil(side * _MARGIN), (MAX_SIDE - side) // 2) for side in shape[::-1])
        v, u = np.mgrid[-top : height + top, -left : width + left]
        x, y = (u - camera.cx) / camera.fx, (v - camera.cy) / camera.fy
        with np.errstate(all="ignore"):
            map_u, map_v = distort(x, y)
            seen = (abs(map_u - (width - 1) / 2) < width / 2) & _unfolded(map_u, map_v, x, y)
            seen &= abs(map_v - (height - 1) / 2) < height / 2
        rows, columns = np.flatnonzero(seen.any(axis=1)), np.flatnonzero(seen.any(axis=0))
        if min(len(rows), len(columns)) < MIN_SIDE:
            raise Face3dError("the distortion coefficients leave nothing of the image")
        window = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        cx, cy = camera.cx + left - int(columns[0]), camera.cy + top - int(rows[0])
        self.camera = Camera(camera.fx, camera.fy, cx, cy)
        self._u = np.where(seen, map_u, -9)[window].astype(np.float32)
        self._v = np.where(seen, map_v, -9)[window].astype(np.float32)
        self._nearest = np.rint(np.dstack([self._u, self._v])).astype(np.int16)
        self._corner = np.floor(np.dstack([self._u, self._v])).astype(np.int16)

    def depth(self, depth: Array) -> Array:
        low = cv2.erode(depth, _SQUARE, anchor=(0, 0))
        high = cv2.dilate(depth, _SQUARE, anchor=(0, 0))
        smooth = (high < low * np.float32(1 + _EDGE)).view(np.uint8)
        result = cv2.remap(depth, self._nearest, None, cv2.INTER_NEAREST)
        blend = cv2.remap(smooth, self._corner, None, cv2.INTER_NEAREST)
        return np.asarray(cv2.copyTo(self._sample(depth, cv2.INTER_LINEAR), blend, result))

    def intensity(self, intensity: Array) -> Array:
        # Cubic, because a face is some 40 pixels wide and linear would blur it by half of one.
        return np.asarray(np.maximum(self._sample(intensity, cv2.INTER_CUBIC), 0))

    def colour(self, colour: Array) -> Array:
        return np.asarray(cv2.remap(colour, self._u, self._v, cv2.INTER_LINEAR))

    def _sample(self, image: Array, interpolation: int) -> Array:
        border = cv2.BORDER_REPLICATE
        return np.asarray(cv2.remap(image, self._u, self._v, interpolation, borderMode=border))


def _unfolded(map_u: Array, map_v: Array, x: Array, y: Array) -> Array:
    """Past the calibrated field a polynomial turns back, and would show the scene twice."""
    (uy, ux), (vy, vx) = np.gradient(map_u), np.gradient(map_v)
    area, radius = ux * vy - uy * vx, np.hypot(x, y)
    folded = ~(area * area.flat[radius.argmin()] > 0)
    return np.asarray(radius < radius[folded].min(initial=np.inf))


@lru_cache(maxsize=4)
def rectifier_for(lens: Lens) -> Rectifier:
    def distort(x: Array, y: Array) -> Array:
        fx, fy, matrix = lens.camera.fx, lens.camera.fy, lens.matrix
        canvas = np.array([[fx, 0, -x[0, 0] * fx], [0, fy, -y[0, 0] * fy], [0, 0, 1]])
        build = (cv2.fisheye if lens.equidistant else cv2).initUndistortRectifyMap
        coefficients = lens.opencv_coefficients
        return np.array(build(matrix, coefficients, np.eye(3), canvas, x.shape[::-1], cv2.CV_32FC1))

    return Rectifier((lens.height, lens.width), lens.camera, distort)
