"""The fine pattern of a face's skin, brows and lips, unrolled so that photos can be compared."""

import cv2
import numpy as np

from face3d.frame import Array
from face3d.jit import kernel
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
_PATCH, _SHIFT = 12, 2  # cells


def texture(face: PhotoFace, view: Array) -> tuple[Array, float]:
    """Detail in brightness as int8, 0 where it is hidden; and how blurred the face is.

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

    def smooth(image: Array, cells: float) -> Array:
        return np.asarray(
            cv2.GaussianBlur(image * seen, (0, 0), cells)
            / (cv2.GaussianBlur(seen, (0, 0), cells) + 1e-6)
        )

    detail = level - smooth(level, 2.5)
    fine, whole = (
        np.abs(level - smooth(level, 1.0)) * seen,
        np.abs(level - smooth(level, 5.0)) * seen,
    )
    blur = float(np.log((whole.sum() + 1e-6) / (fine.sum() + 1e-6)))
    detail = np.tanh(detail / (np.sqrt(smooth(detail**2, 3.0)) + 0.01) / 1.5)
    return (127 * detail * seen).astype(np.int8), blur


@kernel
def texture_likeness(a: Array, b: Array) -> tuple[float, float]:
    """The mean correlation of the patches that both show, at their best shifts; and how many."""
    total, count = 0.0, 0
    for top in range(_SHIFT, a.shape[0] - _PATCH - _SHIFT, _PATCH // 2):
        for left in range(_SHIFT, a.shape[1] - _PATCH - _SHIFT, _PATCH // 2):
            patch = a[top : top + _PATCH, left : left + _PATCH]
            other = b[top : top + _PATCH, left : left + _PATCH]
            if min(np.count_nonzero(patch), np.count_nonzero(other)) < 0.8 * _PATCH**2:
                continue
            best, own = -1.0, _product(patch, patch)
            for y in range(top - _SHIFT, top + _SHIFT + 1):
                for x in range(left - _SHIFT, left + _SHIFT + 1):
                    other = b[y : y + _PATCH, x : x + _PATCH]
                    best = max(
                        best, _product(patch, other) / np.sqrt(own * _product(other, other) + 1)
                    )
            total, count = total + best, count + 1
    return total / max(count, 1), float(count)


@kernel
def _product(a: Array, b: Array) -> float:
    total = 0
    for y in range(_PATCH):
        for x in range(_PATCH):
            total += np.int32(a[y, x]) * np.int32(b[y, x])
    return float(total)
