"""Follows faces from frame to frame by time and 3D position."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from face3d.detection.finder import Finder
from face3d.frame import Array, Frame
from face3d.liveness import measure_relief
from face3d.matching.appearance import Appearance, appearance
from face3d.matching.pattern import infrared_pattern, likeness
from face3d.photos.settings import PhotoSettings
from face3d.registration.align import align
from face3d.registration.mean_face import refine, sample_at
from face3d.registration.rigid import difference
from face3d.sighting import Sighting
from face3d.tracking_settings import TrackingSettings

_FRAME = 1 / 30  # seconds that pass between frames with one stamp
_STALL = 0.15  # seconds without a frame in which one face could take another's place
_SAME_PLACE = 0.1  # metres between two poses of one head
_WALK = 2.0  # metres a second that an unseen face may have moved
_NEAREST = 0.12  # metres; a pose that ends nearer has run away
# One face's descriptors in frames that follow each other are at least this alike, by pixel size.
_PIXELS, _LIKENESS = (0.004, 0.005, 0.007), (0.88, 0.8, 0.62)
_SAME_PATTERN = 0.75  # the same, for their skin in colour
_OTHER_FACE = 0.25  # less alike than that


@dataclass(eq=False)
class Track:
    """One face for as long as it stays in view and looks like itself."""

    id: int
    run: int  # changes at a gap, and at any doubt that it is the same face; no evidence outlives it
    sighting: Sighting
    seen: float  # on the tracker's clock
    velocity: Array = field(default_factory=lambda: np.zeros(3))
    look: Appearance | None = None  # the last one that was of a real face


class Tracker:
    def __init__(
        self, finder: Finder, settings: TrackingSettings, photos: PhotoSettings | None = None
    ) -> None:
        self._finder, self._settings, self._photos = finder, settings, photos or PhotoSettings()
        self._ids, self._runs = count(1), count(1)
        self.reset()

    def reset(self) -> None:
        self.tracks: list[Track] = []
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
        # Landmarks can settle on anything, so in colour each search has to find every face anew.
        for track in [] if due and frame.colour is not None else self.tracks:
            sighting = self._follow(track, frame)
            if sighting and all(_apart(sighting, other) for other in followed.values()):
                followed[track] = sighting
        found = []
        if due or len(followed) < len(self.tracks):
            self._searched = self.clock
            found = self._search(frame, list(followed.values()), still)
        visible = [self._extend(track, sighting) for track, sighting in followed.items()]
        for sighting in found:
            visible.append(self._extend(self._lost_near(sighting), sighting))
        return sorted(
            visible, key=lambda track: float(np.linalg.norm(track.sighting.sample.pose[:3, 3]))
        )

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
        """Only a solid face is followed. A sheet fits anywhere, so it is found anew."""
        last = track.sighting
        followable = last.relief.solid or last.sample.is_photo
        if not followable or last.sample.is_photo != (frame.colour is not None):
            return None
        start = last.sample.pose.copy()
        start[:3, 3] += track.velocity * (self.clock - track.seen)
        if last.sample.is_photo:
            from face3d.photos.sightings import follow_face

            return follow_face(frame, start)
        sighting = _register(frame, start, last.shape)
        if sighting is None or not sighting.relief.solid or sighting.coverage < 0.7:
            return None
        shift, angle = difference(sighting.sample.pose, start)
        return sighting if shift < 0.04 and angle < 15 else None

    def _search(self, frame: Frame, known: list[Sighting], still: bool) -> list[Sighting]:
        found: list[Sighting] = []
        most = None if still else self._settings.max_faces
        for sighting in self._sightings(frame, known, most):
            if len(known) + len(found) == most:
                break
            if sighting and all(_apart(sighting, other) for other in (*known, *found)):
                found.append(sighting)
        return found

    def _sightings(
        self, frame: Frame, known: list[Sighting], most: int | None
    ) -> Iterable[Sighting | None]:
        if frame.colour is not None:
            from face3d.photos.sightings import find_faces

            return find_faces(frame, self._photos, most, any_way_up=most is None)
        detections = self._finder.find(frame, [sighting.sample.pose for sighting in known])
        return (_register(frame, detection.pose) for detection in detections)

    def _lost_near(self, sighting: Sighting) -> Track | None:
        def distance(track: Track) -> float:
            return math.dist(track.sighting.centre, sighting.centre)

        lost = [t for t in self.tracks if t.seen < self.clock]
        near = [t for t in lost if distance(t) < _SAME_PLACE + _WALK * (self.clock - t.seen)]
        return min(near, key=distance, default=None)

    def _extend(self, track: Track | None, sighting: Sighting) -> Track:
        """Go on with `track`, or begin another in its place if this is not the same face."""
        look = appearance(sighting.sample) if sighting.nameable else None
        change = 0.0 if track is None else _change(track, sighting, look)
        if track is not None and change > _OTHER_FACE:
            self.tracks.remove(track)
            track = None
        if track is None:
            track = Track(next(self._ids), next(self._runs), sighting, self.clock)
            self.tracks.append(track)
        else:
            if change > 0 or track.seen < self._unbroken:
                track.run = next(self._runs)
            speed = (sighting.centre - track.sighting.centre) / (self.clock - track.seen)
            track.velocity = np.clip(0.4 * track.velocity + 0.6 * speed, -_WALK, _WALK)
        track.sighting, track.seen, track.look = sighting, self.clock, look or track.look
        return track


def _register(frame: Frame, start: Array, shape: Array | None = None) -> Sighting | None:
    fit = refine(frame, start, shape)
    pose = align(frame, fit.pose, rounds=3 if shape is None else 1)
    shift, angle = difference(pose, start)
    if not (shift < 0.06 and angle < 45):
        pose = start
    if not min(pose[2, 3], start[2, 3]) > _NEAREST:
        return None
    relief = measure_relief(frame, pose)
    if relief.flat:
        if frame.intensity is None:
            return None  # with no picture on it, a flat thing is not even a fake face
        pose = start  # registration slides about on a sheet
    sample = sample_at(frame, pose)
    return Sighting(sample, fit.shape, fit.coverage, relief) if sample.frame.depth.size else None


def _apart(a: Sighting, b: Sighting) -> bool:
    return math.dist(a.centre, b.centre) > _SAME_PLACE


def _change(track: Track, sighting: Sighting, look: Appearance | None) -> float:
    """How far the likeness to the last look falls short of what is usual for one face."""
    if sighting.sample.is_photo != track.sighting.sample.is_photo:
        return math.inf
    if look is None:
        return math.inf if sighting.relief.flat and track.look is not None else 0.0
    if track.look is None:
        return math.inf if track.sighting.relief.flat else 0.0
    if sighting.sample.is_photo:
        # On the mean face's depth, two people's descriptors are too much alike.
        before, now = (infrared_pattern([each.sample]) for each in (track.sighting, sighting))
        return _SAME_PATTERN - likeness(before, now)[0]
    usual = np.interp(sighting.sample.pixel_size, _PIXELS, _LIKENESS)
    return float(usual - track.look.descriptor @ look.descriptor)
