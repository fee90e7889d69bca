"""Finds and follows faces by their depth.

A face is registered in full when it is found, and again when it has turned, come nearer or changed.
In between it is followed by its imprint. Its relief is measured in every frame.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from face3d.detection.finder import Finder
from face3d.detection.ruled_out import RuledOut
from face3d.frame import Array, Frame, Sample
from face3d.geometry.rigid import difference
from face3d.registration.align import align
from face3d.registration.appearance import appearance
from face3d.registration.mean_face import coverage, refine, sample_at
from face3d.tracking.imprint import Imprint
from face3d.tracking.liveness import measure_relief
from face3d.tracking.sighting import Sighting

_NEAREST = 0.12  # metres; a pose that ends nearer has run away
_LEAST_COVERAGE = 0.7
# One face's descriptors in frames that follow each other are at least this alike, by pixel size.
_PIXELS, _LIKENESS = (0.004, 0.005, 0.007), (0.88, 0.8, 0.62)
_IN_DOUBT = 0.01  # a change that ends a run, but not a track
# An imprint serves for so many frames, so many degrees of turn, and this log of a change in range.
_OLDEST, _MOST_TURN, _MOST_ZOOM = 30, 12.0, 0.13
_OLDEST_UNVERIFIED = 15  # an imprint sticks to anything, so the finder must agree now and then


@dataclass
class DepthSight:
    finder: Finder
    ruled_out: RuledOut = field(default_factory=RuledOut)
    drifts = False

    def find(
        self, frame: Frame, known: Sequence[Sighting], most: int | None
    ) -> Iterable[Sighting | None]:
        poses = [sighting.sample.pose for sighting in known]
        detections = self.finder.find(frame, poses, None if most is None else self.ruled_out)
        return (_register(frame, detection.pose) for detection in detections)

    def follow(self, frame: Frame, last: Sighting, start: Array) -> Sighting | None:
        """A sheet fits anywhere, so it is found anew."""
        if last.relief.flat:
            return None
        before = last.imprint or Imprint.take(last.sample.frame, last.sample.pose)
        imprint = before.laid_on(frame, start)
        change = imprint.change_from(before)
        holds = (change.same_face if last.nameable else change.same_place) and _near(
            imprint.pose, start
        )
        if holds and (sighting := _by_imprint(frame, last, imprint)):
            return sighting
        start = imprint.pose if holds else start
        sighting = _register(frame, start, last.shape) if last.relief.solid else None
        if sighting is None or not sighting.relief.solid or sighting.coverage < _LEAST_COVERAGE:
            return None
        if not _near(sighting.sample.pose, start):
            return None
        return replace(sighting, unchanged=holds and last.nameable)

    def change(self, before: Sample, now: Sample) -> float:
        least = -math.inf
        if now.frame.intensity is None and now.frame.picture is not None:
            # The descriptor would see depth alone, which tells much less than the picture.
            imprint = Imprint.take(before.frame, before.pose)
            change = imprint.laid_on(now.frame, now.pose).change_from(imprint)
            if change.same_face:
                return 0.0
            least = _IN_DOUBT if change.other_shades else least
        usual = np.interp(now.pixel_size, _PIXELS, _LIKENESS)
        return max(float(usual - appearance(before).descriptor @ appearance(now).descriptor), least)


def _near(pose: Array, expected: Array) -> bool:
    shift, angle = difference(pose, expected)
    return shift < 0.04 and angle < 15


def _by_imprint(frame: Frame, last: Sighting, imprint: Imprint) -> Sighting | None:
    """None if the imprint is out of date, or if the face is no longer as real as it was."""
    pose, origin = imprint.pose, imprint.origin
    if (
        imprint.age > (_OLDEST if last.nameable else _OLDEST_UNVERIFIED)
        or not pose[2, 3] > _NEAREST
        or abs(math.log(pose[2, 3] / origin[2, 3])) > _MOST_ZOOM
        or difference(pose, origin)[1] > _MOST_TURN
    ):
        return None
    relief, covered = measure_relief(frame, pose), coverage(frame, pose)
    if relief.flat or relief.real != last.relief.real:
        return None
    if relief.real and covered < _LEAST_COVERAGE:
        return None
    sample = sample_at(frame, pose)
    return Sighting(sample, last.shape, covered, relief, imprint=imprint, unchanged=relief.real)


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
