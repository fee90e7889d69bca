"""How large a face is, beside the mean face."""

from functools import cache

import numpy as np

from face3d.frame import Array
from face3d.registration.cloud import downsample, make_cloud, pyramid
from face3d.registration.icp import register
from face3d.registration.mean_face import SURFACE
from face3d.registration.target import Target, make_target

SIZES = np.linspace(0.8, 1.2, 5)
_VOXEL = 0.003
_RADIUS = 0.085  # of the part that is compared, on the mean face


def face_size(cloud: Array) -> float:
    """The scale at which the mean face fits `cloud` (in face coordinates) best; 1 if none does."""
    coarse = downsample(cloud, 3 * _VOXEL)
    distances = np.linalg.norm(coarse[:, :3], axis=1)
    errors = np.empty(len(SIZES))
    for i, size in enumerate(SIZES):
        scaled = coarse[distances < _RADIUS * size] / np.array([size, size, size, 1, 1], np.float32)
        fit = register((scaled, scaled), _mean_face())
        errors[i] = size * fit.geometric_error / max(fit.fitness, 1e-6)
    if not np.isfinite(errors).all():
        return 1.0
    # Leaning on all the good fits, and not on the best alone, keeps the answer steady.
    return float(np.average(SIZES, weights=(max(errors.min(), 1e-9) / (errors + 1e-9)) ** 12))


@cache
def _mean_face() -> Target:
    near = SURFACE[np.linalg.norm(SURFACE[:, :3], axis=1) < _RADIUS + 0.02]
    return make_target(pyramid(make_cloud(near[:, :3]), _VOXEL), _VOXEL)
