"""Open3D's ICP, run as its colored registration tutorial runs it. The reference for ours."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import open3d

from face3d.frame import Array

VOXELS = (0.012, 0.006, 0.003)
ITERATIONS = (50, 30, 14)
registration = open3d.pipelines.registration
open3d.utility.set_verbosity_level(open3d.utility.VerbosityLevel.Error)


def prepare(points: Array, grey: Array) -> list[Any]:
    """A cloud at each scale, with normals."""
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points.astype(float)))
    cloud.colors = open3d.utility.Vector3dVector(np.repeat(grey.astype(float)[:, None], 3, axis=1))
    levels = [cloud.voxel_down_sample(voxel) for voxel in VOXELS]
    for level, voxel in zip(levels, VOXELS, strict=True):
        level.estimate_normals(open3d.geometry.KDTreeSearchParamHybrid(2 * voxel, 30))
    return levels


def colored_icp(
    source: list[Any], target: list[Any], iterations: Sequence[int] = ITERATIONS
) -> Any:
    """Raises RuntimeError when no points correspond."""
    estimation = registration.TransformationEstimationForColoredICP()
    return _run(registration.registration_colored_icp, estimation, source, target, iterations)


def point_to_plane(source: list[Any], target: list[Any]) -> Any:
    estimation = registration.TransformationEstimationPointToPlane()
    return _run(registration.registration_icp, estimation, source, target, ITERATIONS)


def _run(
    icp: Any, estimation: Any, source: list[Any], target: list[Any], limits: Sequence[int]
) -> Any:
    pose = np.eye(4)
    for moving, fixed, voxel, limit in zip(source, target, VOXELS, limits, strict=True):
        criteria = registration.ICPConvergenceCriteria(1e-6, 1e-6, limit)
        result = icp(moving, fixed, voxel, pose, estimation, criteria)
        pose = result.transformation
    return result
