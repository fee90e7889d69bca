"""How one tracked face moves, and whether it wants the robot."""

import math
from collections import deque

import numpy as np

from face3d.config.behaviour import EngagementSettings
from face3d.frame import Array
from face3d.geometry.rigid import view_angles
from face3d.tracking.sighting import Sighting

_SPAN, _SHORTEST = 0.25, 0.1  # seconds over which velocity is measured, and the fewest that tell
_ONSET, _RELEASE = 0.15, 0.7  # seconds for which a change must last
_SLACK = 1.25  # every limit is so much wider for a face that is engaged already
_PITCH = 50.0  # degrees; people look at a low robot with their eyes more than with their head
_STANDING = 0.3  # metres a second; swaying on the spot is slower
_MISS = 0.45  # metres; a path that passes the camera by more does not lead to it


class Engagement:
    def __init__(self) -> None:
        self.engaged = False
        self.velocity: Array = np.zeros(3)  # of the head, in the frame's axes
        self._path: deque[tuple[float, Array]] = deque()
        self._steady = -math.inf  # when the face last did what `engaged` says

    def see(self, clock: float, sighting: Sighting, settings: EngagementSettings) -> None:
        # The head's centre stays in place when it turns, which the nose does not.
        path, centre = self._path, sighting.centre
        path.append((clock, centre))
        while len(path) > 2 and clock - path[1][0] >= _SPAN:
            path.popleft()
        if (span := clock - path[0][0]) > 0:
            self.velocity = (centre - path[0][1]) / span
        wants = span >= _SHORTEST and sighting.relief.real and self._faces_us(sighting, settings)
        if wants == self.engaged:
            self._steady = clock
        elif clock - self._steady > (_RELEASE if self.engaged else _ONSET):
            self.engaged, self._steady = wants, clock

    def _faces_us(self, sighting: Sighting, settings: EngagementSettings) -> bool:
        """All is measured in the face's own axes, so the camera's height and tilt do not matter."""
        pose, slack = sighting.sample.pose, _SLACK if self.engaged else 1.0
        yaw, pitch = view_angles(pose)
        distance = math.hypot(*pose[:3, 3].tolist())
        if (
            max(distance / settings.distance, abs(yaw) / settings.angle, abs(pitch) / _PITCH)
            > slack
        ):
            return False
        left, _, ahead = (self.velocity @ pose[:3, :3]).tolist()
        speed = math.hypot(left, ahead)
        # The angle between where the head goes and where the camera is, as seen from above.
        astray = math.atan2(-left, ahead) - math.radians(yaw)
        miss = distance * (abs(math.sin(astray)) if math.cos(astray) > 0 else math.inf)
        return speed < _STANDING * slack or miss < _MISS * slack
