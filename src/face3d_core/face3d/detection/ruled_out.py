"""Places that were found to hold no face. While they stay as they are, they need no second look."""

from dataclasses import dataclass

import numpy as np

from face3d.frame import Array, Frame
from face3d.jit import kernel

_SIDE, _PITCH = 10, 0.024  # points along each side of a glance, and metres between them
_SAME_PLACE = 0.1  # metres
_MOST_CHANGED = 8  # of a glance's points
_SEARCHES = 10  # after which a place is looked at again in any case


@dataclass(frozen=True, eq=False)
class _Place:
    centre: Array
    glance: Array
    until: int


class RuledOut:
    """What one camera's searches remember. It is for one thread."""

    def __init__(self) -> None:
        self._places: list[_Place] = []
        self._searches = 0

    def others(self, frame: Frame, centres: Array) -> Array:
        """Begin a search. These are the `centres` that need a look."""
        self._searches += 1
        self._places = [
            place
            for place in self._places
            if place.until > self._searches
            and _changed(place.glance, _glance_at(frame, place.centre)) <= _MOST_CHANGED
        ]
        if not self._places:
            return centres
        gaps = centres[:, None] - np.array([place.centre for place in self._places])
        return np.asarray(centres[(gaps**2).sum(axis=2).min(axis=1) > _SAME_PLACE**2])

    def add(self, frame: Frame, centres: Array) -> None:
        until = self._searches + _SEARCHES
        self._places += [_Place(centre, _glance_at(frame, centre), until) for centre in centres]


def _glance_at(frame: Frame, centre: Array) -> Array:
    shade = np.empty((0, 0), np.float32) if frame.intensity is None else frame.intensity
    return _glance(frame.depth, shade, frame.camera.intrinsics, centre)


@kernel
def _glance(
    depth: Array, intensity: Array, lens: tuple[float, float, float, float], centre: Array
) -> Array:
    """Depth and intensity on a coarse grid round `centre`. All that is far behind is alike."""
    seen, behind = np.zeros((2, _SIDE * _SIDE)), centre[2] + 0.2
    for k in range(_SIDE * _SIDE):
        x = centre[0] + (k % _SIDE - (_SIDE - 1) / 2) * _PITCH
        y = centre[1] + (k // _SIDE - (_SIDE - 1) / 2) * _PITCH
        u, v = x / centre[2] * lens[0] + lens[2] + 0.5, y / centre[2] * lens[1] + lens[3] + 0.5
        inside = 0 <= u < depth.shape[1] and 0 <= v < depth.shape[0]
        z = depth[int(v), int(u)] if inside else 0.0
        seen[0, k] = z if 0 < z < behind else behind
        if intensity.size and 0 < z < behind:
            seen[1, k] = intensity[int(v), int(u)]
    return seen


@kernel
def _changed(before: Array, now: Array) -> int:
    """How many points differ by more than a camera's noise."""
    count = 0
    for k in range(before.shape[1]):
        moved = abs(now[0, k] - before[0, k]) > 0.01 + 0.006 * before[0, k] ** 2
        count += moved or abs(now[1, k] - before[1, k]) > 0.15 * (now[1, k] + before[1, k])
    return count
