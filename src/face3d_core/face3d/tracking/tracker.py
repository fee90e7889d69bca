"""Follows faces from frame to frame by time and 3D position."""

import math
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from face3d.config.photos import PhotoSettings
from face3d.config.tracking import TrackingSettings
from face3d.detection.finder import Finder
from face3d.frame import Array, Frame, Sample
from face3d.tracking.in_colour import ColourSight
from face3d.tracking.in_depth import DepthSight
from face3d.tracking.sighting import Sight, Sighting

_FRAME = 1 / 30  # seconds that pass between frames with one stamp
_STALL = 0.15  # seconds without a frame in which one face could take another's place
_SAME_PLACE = 0.1  # metres between two poses of one head
_WALK = 2.0  # metres a second that an unseen face may have moved
_OTHER_FACE = 0.25  # by so much less alike than one face is


@dataclass(eq=False)
class Track:
    """One face for as long as it stays in view and looks like itself."""

    id: int
    run: int  # changes at a gap, and at any doubt that it is the same face; no evidence outlives it
    sight: Sight
    sighting: Sighting
    seen: float  # on the tracker's clock
    velocity: Array = field(default_factory=lambda: np.zeros(3))
    look: Sample | None = None  # the last one that was of a real face


class Tracker:
    def __init__(
        self, finder: Finder, settings: TrackingSettings, photos: PhotoSettings | None = None
    ) -> None:
        self._settings = settings
        self._finder, self._in_colour = finder, ColourSight(photos or PhotoSettings())
        self._ids, self._runs = count(1), count(1)
        self.reset()

    def reset(self) -> None:
        self.tracks: list[Track] = []
        self._in_depth = DepthSight(self._finder)
        self.clock = 0.0  # seconds since the reset
        self._stamp: float | None = None
        self._unbroken = 0.0  # a track that was last seen before this has a gap
        self._period = _FRAME  # between the last two frames
        self._searched = -math.inf

    def update(self, frame: Frame, still: bool = False) -> list[Track]:
        """The tracks that are in `frame`, nearest first. A `still` is searched without limits."""
        self._advance(frame.stamp)
        # A hair short of the period, so that rounding in the stamps never adds a frame.
        due = self.clock - self._searched > self._settings.search_period - 1e-3
        followed: dict[Track, Sighting] = {}
        sight: Sight = self._in_depth if frame.colour is None else self._in_colour
        for track in [] if due and sight.drifts else self.tracks:
            sighting = self._follow(track, frame) if track.sight is sight else None
            if sighting and all(_apart(sighting, other) for other in followed.values()):
                followed[track] = sighting
        found = []
        if due or len(followed) < len(self.tracks):
            self._searched = self.clock
            found = self._search(sight, frame, list(followed.values()), still)
        visible = [self._extend(track, sighting, sight) for track, sighting in followed.items()]
        for sighting in found:
            visible.append(self._extend(self._lost_near(sighting), sighting, sight))
        return sorted(visible, key=lambda track: math.hypot(*track.sighting.sample.pose[:3, 3]))

    def _advance(self, stamp: float) -> None:
        if self._stamp is not None and not stamp >= self._stamp:
            self.reset()
        if self._stamp is not None:
            period = min(stamp - self._stamp, 3600.0) or _FRAME
            stalled = period > max(_STALL, 3 * self._period)
            self._unbroken = self.clock + period * stalled
            self.clock, self._period = self.clock + period, period
        self._stamp = stamp
        self.tracks = [t for t in self.tracks if self.clock - t.seen <= self._settings.max_gap]

    def _follow(self, track: Track, frame: Frame) -> Sighting | None:
        start = track.sighting.sample.pose.copy()
        start[:3, 3] += track.velocity * (self.clock - track.seen)
        return track.sight.follow(frame, track.sighting, start)

    def _search(
        self, sight: Sight, frame: Frame, known: list[Sighting], still: bool
    ) -> list[Sighting]:
        found: list[Sighting] = []
        most = None if still else self._settings.max_faces
        for sighting in sight.find(frame, known, most):
            if len(known) + len(found) == most:
                break
            if sighting and all(_apart(sighting, other) for other in (*known, *found)):
                found.append(sighting)
        return found

    def _lost_near(self, sighting: Sighting) -> Track | None:
        def distance(track: Track) -> float:
            return math.dist(track.sighting.centre, sighting.centre)

        lost = [t for t in self.tracks if t.seen < self.clock]
        near = [t for t in lost if distance(t) < _SAME_PLACE + _WALK * (self.clock - t.seen)]
        return min(near, key=distance, default=None)

    def _extend(self, track: Track | None, sighting: Sighting, sight: Sight) -> Track:
        """Go on with `track`, or begin another in its place if this is not the same face."""
        look = sighting.sample if sighting.nameable else None
        change = 0.0 if track is None else _change(track, sighting, sight)
        if track is not None and change > _OTHER_FACE:
            self.tracks.remove(track)
            track = None
        if track is None:
            track = Track(next(self._ids), next(self._runs), sight, sighting, self.clock)
            self.tracks.append(track)
        else:
            if change > 0 or track.seen < self._unbroken:
                track.run = next(self._runs)
            speed = (sighting.centre - track.sighting.centre) / (self.clock - track.seen)
            track.velocity = np.clip(0.4 * track.velocity + 0.6 * speed, -_WALK, _WALK)
        track.sighting, track.seen, track.look = sighting, self.clock, look or track.look
        return track


def _apart(a: Sighting, b: Sighting) -> bool:
    return math.dist(a.centre, b.centre) > _SAME_PLACE


def _change(track: Track, sighting: Sighting, sight: Sight) -> float:
    """Above 0 if it may be another face."""
    if sight is not track.sight:
        return math.inf
    if not sighting.nameable:
        return math.inf if sighting.relief.flat and track.look is not None else 0.0
    if sighting.unchanged:
        return 0.0
    if track.look is None:
        return math.inf if track.sighting.relief.flat else 0.0
    return sight.change(track.look, sighting.sample)
