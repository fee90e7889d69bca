"""A robot's TF tree over the last seconds. ROS's own, tf2, has no wheel."""

import math
import threading
from bisect import bisect_left, insort
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

import cv2
import numpy as np

from face3d.frame import Array
from face3d.io.ros.pairing import stamp_of
from face3d.io.ros.transforms import inverse, matrix_of

_HISTORY = 2.0  # seconds that are kept of a link that moves
_STALE = 0.5  # seconds for which its newest pose stands in for one that has not come yet
_MOST_FRAMES, _MOST_POSES = 1000, 2000
_STAMP = itemgetter(0)


@dataclass
class _Link:
    parent: str
    static: bool
    poses: list[tuple[float, Any]] = field(default_factory=list)  # stamp and Transform, in order

    def add(self, stamp: float, transform: Any) -> None:
        if self.static or (self.poses and stamp < self.poses[-1][0] - _HISTORY):  # a bag looped
            self.poses.clear()
        insort(self.poses, (stamp, transform), key=_STAMP)
        oldest = bisect_left(self.poses, self.poses[-1][0] - _HISTORY, key=_STAMP)
        del self.poses[: max(oldest, len(self.poses) - _MOST_POSES)]

    def at(self, stamp: float) -> Array:
        """It holds NaN if the pose is not known for that time."""
        after = bisect_left(self.poses, stamp, key=_STAMP)
        (then, first), *later = self.poses[max(after - 1, 0) : after + 1]
        start = matrix_of(first)
        if not later:
            return start if self.static or abs(stamp - then) < _STALE else start * math.nan
        step, share = inverse(start) @ matrix_of(later[0][1]), (stamp - then) / (later[0][0] - then)
        step[:3, :3] = cv2.Rodrigues(share * cv2.Rodrigues(step[:3, :3])[0])[0]
        step[:3, 3] *= share
        return np.asarray(start @ step)


class TransformTree:
    """One thread may add to it while another looks things up."""

    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}  # by child, the one heard of longest ago first
        self._lock = threading.Lock()

    def add(self, given: Any, static: bool) -> None:
        """A TransformStamped."""
        child, parent = given.child_frame_id.lstrip("/"), given.header.frame_id.lstrip("/")
        with self._lock:
            link = self._links.pop(child, None)
            if link is None or (link.parent, link.static) != (parent, static):
                link = _Link(parent, static)
            link.add(stamp_of(given), given.transform)
            self._links[child] = link
            if len(self._links) > _MOST_FRAMES:  # frames come and go, as those of faces do
                moving = (name for name, each in self._links.items() if not each.static)
                del self._links[next(moving, child)]

    def between(self, source: str, target: str, stamp: float) -> Array | None:
        """4x4 that takes points in `source` to `target`; None if TF does not say, for that time."""
        with self._lock:
            up, down = self._ancestry(source), self._ancestry(target)
            if (shared := next((name for name in up if name in down), None)) is None:
                return None
            pose = inverse(self._to(shared, down, stamp)) @ self._to(shared, up, stamp)
        return pose if np.isfinite(pose).all() else None

    def _ancestry(self, name: str) -> list[str]:
        names = [name.lstrip("/")]
        while (link := self._links.get(names[-1])) and link.parent not in names:
            names.append(link.parent)
        return names

    def _to(self, ancestor: str, ancestry: list[str], stamp: float) -> Array:
        pose = np.eye(4)
        for name in ancestry[: ancestry.index(ancestor)]:
            pose = self._links[name].at(stamp) @ pose
        return pose
