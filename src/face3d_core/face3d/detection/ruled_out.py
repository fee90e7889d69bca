"""Places that were found to hold no face. While they stay as they are, they need no second look."""

import numpy as np

from face3d.frame import Array, Frame
from face3d.jit import kernel

_SIDE, _PITCH = 10, 0.024  # points along each side of a glance, and metres between them
_SAME_PLACE, _BEHIND = 0.1, 0.2  # metres
_MOST_CHANGED = 8  # of a glance's points
_SEARCHES = 10  # after which a place is looked at again in any case


class RuledOut:
    """What one camera's searches remember. It is for one thread."""

    def __init__(self) -> None:
        self._searches = 0
        # For each place: where it is, how it looked, and the search that ruled it out.
        self._centres, self._glances = np.empty((0, 3)), np.empty((0, 2, _SIDE**2))
        self._since = np.empty(0, int)

    def others(self, frame: Frame, centres: Array) -> Array:
        """Begin a search. These are the `centres` that need a look."""
        self._searches += 1
        kept = _unchanged(self._glances, _glances_at(frame, self._centres))
        kept &= self._searches - self._since < _SEARCHES
        self._centres, self._glances = self._centres[kept], self._glances[kept]
        self._since = self._since[kept]
        gaps = ((centres[:, None] - self._centres) ** 2).sum(axis=2)
        return np.asarray(centres[(gaps > _SAME_PLACE**2).all(axis=1)])

    def add(self, frame: Frame, centres: Array) -> None:
        if len(centres):
            self._centres = np.concatenate([self._centres, centres])
            self._glances = np.concatenate([self._glances, _glances_at(frame, centres)])
            self._since = np.append(self._since, [self._searches] * len(centres))


def _glances_at(frame: Frame, centres: Array) -> Array:
    shade = np.empty((0, 0), np.float32) if frame.intensity is None else frame.intensity
    return _glances(frame.depth, shade, frame.camera.intrinsics, centres)


@kernel
def _glances(
    depth: Array, intensity: Array, lens: tuple[float, float, float, float], centres: Array
) -> Array:
    """Depth and intensity on a coarse grid round each centre. All that is far behind is alike."""
    seen = np.zeros((len(centres), 2, _SIDE * _SIDE))
    for i in range(len(centres)):
        x, y, away = centres[i, 0], centres[i, 1], centres[i, 2]
        for k in range(_SIDE * _SIDE):
            u = (x + (k % _SIDE - (_SIDE - 1) / 2) * _PITCH) / away * lens[0] + lens[2] + 0.5
            v = (y + (k // _SIDE - (_SIDE - 1) / 2) * _PITCH) / away * lens[1] + lens[3] + 0.5
            inside = 0 <= u < depth.shape[1] and 0 <= v < depth.shape[0]
            z = depth[int(v), int(u)] if inside else 0.0
            seen[i, 0, k] = z if 0 < z < away + _BEHIND else away + _BEHIND
            if intensity.size and 0 < z < away + _BEHIND:
                seen[i, 1, k] = intensity[int(v), int(u)]
    return seen


@kernel
def _unchanged(before: Array, now: Array) -> Array:
    """For each place, whether few points differ by more than a camera's noise."""
    same = np.empty(len(before), np.bool_)
    for i in range(len(before)):
        count = 0
        for k in range(before.shape[2]):
            z, old, new = before[i, 0, k], before[i, 1, k], now[i, 1, k]
            moved = abs(now[i, 0, k] - z) > 0.01 + 0.006 * z * z
            count += moved or abs(new - old) > 0.15 * (new + old)
        same[i] = count <= _MOST_CHANGED
    return same
