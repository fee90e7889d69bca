"""Where a camera's lenses lie, from the messages of /tf_static."""

from typing import Any

import cv2
import numpy as np

from face3d.frame import Array

_MOST_FRAMES, _DEEPEST = 10_000, 100


class StaticTransforms:
    """One thread may add to it while another looks things up."""

    def __init__(self) -> None:
        self._parents: dict[str, tuple[str, Array]] = {}
        self.revision = object()  # another one after each change

    def add(self, message: Any) -> None:
        """A TFMessage. What is no rigid motion is left out."""
        for link in message.transforms:
            self.link(link.header.frame_id, link.child_frame_id, matrix_of(link.transform))

    def link(self, parent: str, child: str, to_parent: Array) -> None:
        child = child.lstrip("/")  # as ROS 1 wrote them
        room = child in self._parents or len(self._parents) < _MOST_FRAMES
        if room and child and np.isfinite(to_parent).all():
            self._parents[child] = parent.lstrip("/"), to_parent
            self.revision = object()

    def between(self, source: str, target: str) -> Array | None:
        """4x4 that takes points in `source` to `target`; None if nothing links the two."""
        if not (source and target):
            return None
        if source == target:
            return np.eye(4)
        (root, up), (other_root, down) = self._to_root(source), self._to_root(target)
        return inverse(down) @ up if root == other_root else None

    def _to_root(self, name: str) -> tuple[str, Array]:
        name, pose = name.lstrip("/"), np.eye(4)
        for _ in range(_DEEPEST):  # a damaged tree may loop
            if name not in self._parents:
                break
            name, step = self._parents[name]
            pose = step @ pose
        return name, pose


def inverse(pose: Array) -> Array:
    back = np.eye(4)
    back[:3, :3], back[:3, 3] = pose[:3, :3].T, -pose[:3, 3] @ pose[:3, :3]
    return back


def matrix_of(transform: Any) -> Array:
    """Of a geometry_msgs/Transform. It holds NaN if that is no rigid motion on a robot's scale."""
    shift, turn = transform.translation, transform.rotation
    quaternion = np.array([turn.x, turn.y, turn.z, turn.w], float)
    pose = np.eye(4)
    pose[:3, 3] = shift.x, shift.y, shift.z
    if not (0.4 < abs(quaternion).max() < 2 and abs(pose).max() < 1e8):
        return np.full((4, 4), np.nan)
    x, y, z, w = quaternion / np.linalg.norm(quaternion)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    pose[:3, :3] += 2 * w * cross + 2 * cross @ cross
    return pose


def transform_fields(pose: Array) -> tuple[list[float], list[float]]:
    """The translation x, y, z and the quaternion x, y, z, w of a 4x4."""
    axis = cv2.Rodrigues(np.array(pose[:3, :3], float))[0].ravel()
    half = float(np.linalg.norm(axis)) / 2
    return pose[:3, 3].tolist(), [*(axis * np.sinc(half / np.pi) / 2).tolist(), float(np.cos(half))]
