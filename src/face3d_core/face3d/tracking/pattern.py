"""The fine pattern of an unrolled face, whatever its light and contrast."""

from weakref import WeakKeyDictionary

import cv2
import numpy as np

from face3d.frame import Array, Sample
from face3d.jit import kernel
from face3d.photos.sample import draped
from face3d.registration.maps import MEAN_POINTS, SHADE, WEIGHT, average, project

_PATCH = 12  # cells
_FRONT = (np.abs(MEAN_POINTS[..., 0]) < 0.065) & (np.abs(MEAN_POINTS[..., 1] + 0.0025) < 0.0825)
_known: WeakKeyDictionary[Sample, Array] = WeakKeyDictionary()


def infrared_pattern(sample: Sample) -> Array:
    if sample not in _known:
        maps = average(project(draped(sample))[None])
        seen = (_FRONT & (maps[WEIGHT] > 0.2)).astype(np.float32)
        _known[sample] = pattern(smooth(maps[SHADE], seen, 0.5), seen)
    return _known[sample]


def pattern(level: Array, seen: Array) -> Array:
    """The finest detail of a log brightness, as int8; 0 where `seen` is.

    Coarser detail is much the same in every face.
    """
    detail = level - smooth(level, seen, 1.2)
    contrast = np.sqrt(smooth(detail**2, seen, 1.5)) + 0.005
    return np.asarray(127 * np.tanh(detail / contrast / 1.5) * seen, np.int8)


def smooth(image: Array, seen: Array, cells: float) -> Array:
    total, weight = (cv2.GaussianBlur(x, (0, 0), cells) for x in (image * seen, seen))
    return np.asarray(total / (weight + 1e-6))


@kernel
def likeness(a: Array, b: Array) -> float:
    """The mean correlation of the patches that both show, at their best shifts."""
    total, count, shift = 0.0, 0, 2
    for top in range(shift, a.shape[0] - _PATCH - shift, _PATCH // 2):
        for left in range(shift, a.shape[1] - _PATCH - shift, _PATCH // 2):
            patch = a[top : top + _PATCH, left : left + _PATCH]
            other = b[top : top + _PATCH, left : left + _PATCH]
            if min(_filled(patch), _filled(other)) < 0.8 * _PATCH**2:
                continue
            best, own = -1.0, _product(patch, patch)
            for y in range(top - shift, top + shift + 1):
                for x in range(left - shift, left + shift + 1):
                    other = b[y : y + _PATCH, x : x + _PATCH]
                    best = max(
                        best, _product(patch, other) / np.sqrt(own * _product(other, other) + 1)
                    )
            total, count = total + best, count + 1
    return total / max(count, 1)


@kernel
def _product(a: Array, b: Array) -> float:
    total = np.int32(0)
    for y in range(_PATCH):
        for x in range(_PATCH):
            total += np.int32(a[y, x]) * np.int32(b[y, x])
    return float(total)


@kernel
def _filled(patch: Array) -> int:
    count = 0
    for y in range(_PATCH):
        for x in range(_PATCH):
            count += patch[y, x] != 0
    return count
