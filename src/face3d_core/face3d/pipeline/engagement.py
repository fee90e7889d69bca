"""How one tracked face moves, and whether it wants the robot."""

import math
from collections import deque

import numpy as np

from face3d.config.behaviour import EngagementSettings
from face3d.frame import Array
from face3d.geometry.rigid import view_angles
from face3d.tracking.sighting import Sighting

# Seconds over which motion is measured: the fewest that tell anything, those of the velocity, and
# those of a stride, in which a walker's sway from side to side cancels.
_SHORTEST, _MOMENT, _STRIDE = 0.1, 0.25, 1.1
_ONSET, _RELEASE = 0.12, 0.7  # seconds for which a change must last
_PERIOD = 0.06  # seconds between judgements
_SLACK = 1.25  # every limit is so much wider for a face that is engaged already
_PITCH = 50.0  # degrees; people look at a low robot with their eyes more than with their head
_STANDING = 0.3  # metres a second; swaying on the spot is slower
# Metres by which a course may pass the camera and still lead to it: that of the last stride, or
# that of the moment for someone who has just turned.
_MISS, _MISS_NOW = 0.45, 0.2


class _Motion:
    """The mean velocity over the last `span` seconds."""

    def __init__(self, span: float) -> None:
        self._span = span
        self._path: deque[tuple[float, Array]] = deque()

    def add(self, clock: float, position: Array) -> None:
        self._path.append((clock, position))
        while len(self._path) > 2 and clock - self._path[1][0] >= self._span:
            self._path.popleft()

    @property
    def seconds(self) -> float:
        return self._path[-1][0] - self._path[0][0]

    @property
    def velocity(self) -> Array:
        return np.asarray((self._path[-1][1] - self._path[0][1]) / (self.seconds or math.inf))


class Engagement:
    def __init__(self) -> None:
        self.engaged = False
        self.velocity: Array = np.zeros(3)  # of the head, in the frame's axes
        self._moment, self._stride = _Motion(_MOMENT), _Motion(_STRIDE)
        self._judged = -math.inf
        self._since = math.inf  # when the face began to do other than `engaged` says

    def see(self, clock: float, sighting: Sighting, settings: EngagementSettings) -> None:
        centre = sighting.centre  # which stays in place when the head turns, unlike the nose
        self._moment.add(clock, centre)
        self._stride.add(clock, centre)
        self.velocity = self._moment.velocity
        if clock - self._judged < _PERIOD:
            return
        self._judged, known = clock, sighting.relief.real and self._moment.seconds >= _SHORTEST
        wants = known and self._wants_us(sighting.sample.pose, settings)
        self._since = math.inf if wants == self.engaged else min(self._since, clock)
        if clock - self._since > (_RELEASE if self.engaged else _ONSET):
            self.engaged, self._since = wants, math.inf

    def _wants_us(self, pose: Array, settings: EngagementSettings) -> bool:
        """All is measured in the face's own axes, so the camera's height and tilt do not matter."""
        (yaw, pitch), distance = view_angles(pose), math.hypot(*pose[:3, 3].tolist())
        slack = _SLACK if self.engaged else 1.0
        shares = distance / settings.distance, abs(yaw) / settings.angle, abs(pitch) / _PITCH
        if max(shares) > slack:
            return False
        now = self.velocity @ pose[:3, :3]
        return (
            math.hypot(now[0], now[2]) < _STANDING * slack
            or _miss(now, yaw, distance) < _MISS_NOW * slack
            or _miss(self._stride.velocity @ pose[:3, :3], yaw, distance) < _MISS * slack
        )


def _miss(velocity: Array, yaw: float, distance: float) -> float:
    """By how much a face will pass the camera, as seen from above. `velocity` is in its axes."""
    astray = math.atan2(-velocity[0], velocity[2]) - math.radians(yaw)
    return distance * abs(math.sin(astray)) if math.cos(astray) > 0 else math.inf
