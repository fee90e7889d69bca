"""A photo of a face, unrolled so that its skin, brows and lips can be compared with another's."""

import cv2
import numpy as np

from face3d.frame import Array
from face3d.matching.pattern import pattern, smooth
from face3d.photos.landmarks import POINTS
from face3d.photos.light import log_brightness, to_linear
from face3d.photos.shapes import PhotoFace
from face3d.registration.maps import MEAN_POINTS
from face3d.registration.mean_face import UNROLLED
from face3d.registration.rigid import transform

_FINE = 1.5  # cells of the texture to one of the canonical maps
_SURFACE = cv2.resize(MEAN_POINTS, None, fx=_FINE, fy=_FINE)
_NORMALS = cv2.resize(UNROLLED[..., 1:], None, fx=_FINE, fy=_FINE)
_x, _y, _z = np.moveaxis(_SURFACE, 2, 0)
_FACE = (
    (_y < 0.075)
    & (_z > -0.095 + 0.6 * np.maximum(_y - 0.04, 0))
    & (_y > -0.085 - 0.5 * (_z + 0.03))
)
_COARSE = MEAN_POINTS[::4, ::4]
_NEAR = np.exp(-((_COARSE[:, :, None] - POINTS) ** 2).sum(axis=3) / 0.012**2 / 2) + 1e-4


def texture(face: PhotoFace, view: Array) -> tuple[Array, Array, float]:
    """Its `pattern`, a coarser one that outlasts blur and turns, and how blurred it is.

    The mean face is bent to the landmarks, which undoes most of an expression too.
    """
    assert face.frame.colour is not None
    lens, near = face.frame.camera, _NEAR / face.spread**2
    gaps = face.points - lens.project(transform(face.pose, POINTS))
    bend = (near @ gaps / near.sum(axis=2, keepdims=True)).astype(np.float32)
    places = lens.project(transform(face.pose, _SURFACE)) + cv2.resize(bend, _FACE.shape[::-1])
    logs = cv2.GaussianBlur(log_brightness(to_linear(face.frame.colour)), (0, 0), 0.5)
    level = cv2.remap(
        logs, places.astype(np.float32), None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
    )
    seen = (_FACE & (_NORMALS @ view > 0.3)).astype(np.float32)
    fine, whole = (np.sum(np.abs(level - smooth(level, seen, x)) * seen) + 1e-6 for x in (1.0, 5.0))
    halved = smooth(level, seen, 0.7)[::2, ::2], seen[::2, ::2]
    return pattern(level, seen), pattern(*halved), float(np.log(whole / fine))
