"""Where the camera is in the frame in which the robot wants its faces."""

import math
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from face3d.face import Face
from face3d.frame import Array
from face3d.io.ros.pairing import stamp_of
from face3d_common.messages import STATIC_TF
from face3d_common.scope import Scope
from face3d_recognition.frame_input import Arrival
from face3d_recognition.placing.transform_tree import TransformTree

_SPAN = 0.2  # seconds over which the camera's own speed is taken
_OTHER_CLOCK = 60.0  # a stamp this many seconds off the robot's time is from the camera's own clock


@dataclass(frozen=True, eq=False)
class Viewpoint:
    """The frame of a result, and how the camera's optical frame lies and moves in it."""

    header: Any
    pose: Array = field(default_factory=lambda: np.eye(4))
    change: Array = field(default_factory=lambda: np.zeros((4, 4)))  # of `pose`, in a second

    def velocity(self, face: Face) -> Array:
        """Someone who stands still does so in this frame too, however the robot turns its head."""
        return np.asarray(self.pose[:3, :3] @ face.velocity + (self.change @ face.pose)[:3, 3])


class TargetFrame:
    def __init__(self, scope: Scope, name: str) -> None:
        self._node, self._name = scope.node, name.lstrip("/")
        self._tree, self._camera = TransformTree(), ""
        self.problem: str | None = None
        scope.subscribe(TFMessage, "/tf_static", partial(self._add, True), STATIC_TF)

    def activate(self, scope: Scope) -> None:
        """/tf can cost more than recognition does, so it is left once the mount proves fixed."""
        moving = Scope(self._node)
        scope.cleanup.callback(moving.close)
        moving.subscribe(TFMessage, "/tf", partial(self._add, False), 100)

        def leave_if_fixed() -> None:
            if self._tree.between(self._camera, self._name, math.inf) is not None:
                moving.close()
                timer.cancel()

        timer = scope.every(1.0, leave_if_fixed)

    def viewpoint(self, arrival: Arrival) -> Viewpoint:
        """In the camera's own frame, as its header then says, while TF cannot place the camera."""
        header, self._camera = arrival.header, arrival.header.frame_id
        stamp, now = stamp_of(arrival), self._node.get_clock().now().nanoseconds / 1e9
        if now and abs(stamp - now) > _OTHER_CLOCK:
            stamp = now
        locate = partial(self._tree.between, header.frame_id, self._name)
        if (pose := locate(stamp)) is None:
            self.problem = (
                f"TF does not link {header.frame_id or 'a camera with no frame_id'} to "
                f"{self._name}, so poses are in the camera's frame"
            )
            return Viewpoint(header)
        self.problem, before = None, locate(stamp - _SPAN)
        change = (pose - (pose if before is None else before)) / _SPAN
        return Viewpoint(Header(stamp=header.stamp, frame_id=self._name), pose, change)

    def _add(self, static: bool, message: Any) -> None:
        for link in message.transforms:
            self._tree.add(link, static)
