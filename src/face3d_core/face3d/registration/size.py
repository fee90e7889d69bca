"""How large a face is, beside the mean face."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from face3d.frame import Array, Sample
from face3d.geometry.rigid import make_pose
from face3d.registration.mean_face import CORE, refine

_SMALLEST, _LARGEST = 0.7, 1.35
_ROUNDS = 3  # the shape modes take up only part of a change of size at once


def _growth_by_mode() -> Array:
    """The part of each shape mode that a change of scale explains, once pose is allowed for."""
    points, normals, modes = CORE[:, :3], CORE[:, 3:6], CORE[:, 7:]
    outwards = np.column_stack(
        [np.sum(points * normals, axis=1), normals, np.cross(points, normals)]
    )
    return np.asarray(np.linalg.lstsq(outwards, modes, rcond=None)[0][0])


_GROWTH = _growth_by_mode()


_known: WeakKeyDictionary[Sample, float] = WeakKeyDictionary()


def face_size(sample: Sample) -> float:
    """1 for the mean face."""
    if sample not in _known:
        _known[sample] = _measure(sample)
    return _known[sample]


def _measure(sample: Sample) -> float:
    size = 1.0
    for _ in range(_ROUNDS):
        shrunk = scaled(sample, 1 / size)
        growth = _GROWTH @ refine(shrunk.frame, shrunk.pose).shape
        size = float(np.clip(size * (1 + growth), _SMALLEST, _LARGEST))
        if abs(growth) < 0.02:
            break
    return size


def scaled(sample: Sample, factor: float) -> Sample:
    """The same picture, of a head that is `factor` times as large and as far away."""
    frame = replace(sample.frame, depth=sample.frame.depth * np.float32(factor))
    return Sample(frame, make_pose(sample.pose[:3, :3], sample.pose[:3, 3] * factor))
