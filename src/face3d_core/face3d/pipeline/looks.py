"""The few looks that are kept of a face, chosen without running any network."""

import math
from collections import deque
from dataclasses import dataclass, replace
from weakref import WeakSet

import numpy as np

from face3d.frame import Picture, Sample
from face3d.geometry.rigid import view_angles
from face3d.registration.mean_face import head_box
from face3d.tracking.sighting import Sighting

_SECTOR, _SECTORS = 20.0, 2  # degrees of yaw that count as one view, and views to either side
_LATEST, _APART = 3, 0.3  # looks that are kept whatever their view, and seconds between them
_PERIOD = 0.09  # seconds in which a head turns by less than one view
_BETTER = 0.95  # of a look's cost, for another to take its place


@dataclass(frozen=True, eq=False)
class Look:
    """One face in one frame, as the tracker has it."""

    track: int
    run: int
    sighting: Sighting


class Looks:
    """The clearest look of each view, and the latest few in case a flaw has spoilt those."""

    def __init__(self) -> None:
        self._views: dict[int, tuple[float, Sample]] = {}
        self._latest: deque[Sample] = deque(maxlen=_LATEST)
        self._weighed = self._taken = -math.inf
        self.whole: WeakSet[Sample] = WeakSet()  # every look that might have been kept

    def see(self, clock: float, sighting: Sighting) -> None:
        if not (sighting.nameable and sighting.whole):
            return
        sample = sighting.sample
        self.whole.add(sample)
        if clock - self._weighed < _PERIOD:
            return
        self._weighed = clock
        yaw, pitch = view_angles(sample.pose)
        view = min(max(round(yaw / _SECTOR), -_SECTORS), _SECTORS)
        cost = sample.pixel_size / sighting.coverage * (1 + (pitch / 45) ** 2)
        if view not in self._views or cost < _BETTER * self._views[view][0]:
            self._views[view] = cost, sample
        if clock - self._taken >= _APART:
            self._latest.append(sample)
            self._taken = clock

    def views(self, *more: Sample) -> list[Sample]:
        """With those of `more` that it has seen whole."""
        best = [sample for _, sample in self._views.values()]
        return list(dict.fromkeys([*(each for each in more if each in self.whole), *best]))

    def all(self, *more: Sample) -> list[Sample]:
        return self.views(*more, *self._latest)


def trimmed(sample: Sample) -> Sample:
    """With only the head of the picture beside it, which a sample otherwise holds whole."""
    if (picture := sample.frame.picture) is None:
        return sample
    x, y, width, height = head_box(picture.camera, picture.from_depth @ sample.pose)
    left, top = max(x, 0), max(y, 0)
    pixels = picture.pixels[top : max(y + height, top), left : max(x + width, left)]
    lens = replace(picture.camera, cx=picture.camera.cx - left, cy=picture.camera.cy - top)
    head = Picture(np.array(pixels), lens, picture.from_depth) if pixels.size else None
    return Sample(replace(sample.frame, picture=head), sample.pose)


def size_of(sample: Sample) -> int:
    """In bytes."""
    frame = sample.frame
    beside = frame.picture.pixels if frame.picture else None
    images = frame.depth, frame.intensity, frame.colour, beside
    return sum(image.nbytes for image in images if image is not None)
