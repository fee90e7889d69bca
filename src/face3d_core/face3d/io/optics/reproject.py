"""Resamples a picture onto the pixels of the depth that it was taken beside."""

import cv2
import numpy as np

from face3d.frame import Array, Frame, Picture
from face3d.jit import kernel

_USUAL_DEPTH = 1.0  # metres, until a pixel has one


def onto_depth(frame: Frame, picture: Picture) -> Array:
    """Of the picture's own type and channels, and 0 where the picture does not reach."""
    pixels, (fx, fy, cx, cy) = picture.pixels, picture.camera.intrinsics
    finer = round(fx / frame.camera.fx)
    if 1 < finer < min(pixels.shape[:2]):  # plain sampling would alias it
        height, width = (side // finer for side in pixels.shape[:2])
        whole = pixels[: height * finer, : width * finer]
        pixels = cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA)
        fx, fy, cx, cy = fx / finer, fy / finer, (cx + 0.5) / finer - 0.5, (cy + 0.5) / finer - 0.5
    to_pixels = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]) @ picture.from_depth[:3]
    u, v = _places(frame.depth, frame.camera.intrinsics, to_pixels)
    return np.asarray(np.maximum(cv2.remap(pixels, u, v, cv2.INTER_LINEAR), 0))


@kernel
def _places(depth: Array, lens: tuple[float, float, float, float], m: Array) -> tuple[Array, Array]:
    """Where the 3x4 `m` puts each pixel. Eyes and hair have no depth, and borrow a neighbour's."""
    fx, fy, cx, cy = lens
    us, vs = np.full(depth.shape, -9, np.float32), np.full(depth.shape, -9, np.float32)
    z = _USUAL_DEPTH
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            if depth[row, column] > 0:
                z = depth[row, column]
            x, y = (column - cx) / fx * z, (row - cy) / fy * z
            ahead = m[2, 0] * x + m[2, 1] * y + m[2, 2] * z + m[2, 3]
            if ahead > 0.01:
                us[row, column] = (m[0, 0] * x + m[0, 1] * y + m[0, 2] * z + m[0, 3]) / ahead
                vs[row, column] = (m[1, 0] * x + m[1, 1] * y + m[1, 2] * z + m[1, 3]) / ahead
    return us, vs
