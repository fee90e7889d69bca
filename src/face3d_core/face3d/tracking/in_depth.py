"""Finds and follows faces by their depth.

A face is registered in full when it is found, and again when it has turned, come nearer or changed.
In between it is followed by its imprint. Its relief is measured in every frame.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from face3d.detection.finder import Detection, Finder, Proof
from face3d.detection.ruled_out import RuledOut
from face3d.frame import Array, Frame, Sample
from face3d.geometry.rigid import difference
from face3d.registration.align import align
from face3d.registration.appearance import appearance
from face3d.registration.mean_face import MEAN_SHAPE, coverage, refine, sample_at
from face3d.tracking.imprint import POINTS, Imprint
from face3d.tracking.liveness import Relief, measure_relief
from face3d.tracking.second_opinion import pose_by_picture
from face3d.tracking.sighting import Sighting

_NEAREST = 0.12  # metres; a pose that ends nearer has run away
# One face's descriptors in frames that follow each other are at least this alike, by pixel size.
_PIXELS, _LIKENESS = (0.004, 0.005, 0.007), (0.88, 0.8, 0.62)
_MARGINAL, _STEADY = 0.08, 8.0  # a likeness this little above them, with so few degrees of turn
_IN_DOUBT = 0.01  # a change that ends a run, but not a track
# An imprint serves for so many frames, so many degrees of turn, and this log of a change in range.
_OLDEST, _MOST_TURN, _MOST_ZOOM = 60, 12.0, 0.13
_MOST_OPINIONS = 3  # that one search of a video asks of the picture; the rest wait for the next
_OLDEST_UNVERIFIED = 30  # an imprint sticks to anything, so it must be found a face now and then


@dataclass
class DepthSight:
    finder: Finder
    ruled_out: RuledOut = field(default_factory=RuledOut)
    drifts = False

    def find(self, frame: Frame, known: Sequence[Sighting], most: int | None) -> Iterator[Sighting]:
        poses = [sighting.sample.pose for sighting in known]
        ruled_out, opinions = None if most is None else self.ruled_out, 0
        for found in self.finder.find(frame, poses, ruled_out):
            sighting = _by_depth(frame, found)
            if sighting is None or (sighting.relief.blurred and frame.picture is not None):
                opinions += frame.picture is not None or frame.intensity is not None
                if ruled_out and opinions > _MOST_OPINIONS:
                    continue
                sighting = _by_picture(frame, found.pose) or sighting
            if sighting:
                yield sighting
            elif ruled_out and found.origin is not None:
                ruled_out.add(frame, found.origin[None])

    def follow(self, frame: Frame, last: Sighting, start: Array) -> Sighting | None:
        quick = _by_imprint(frame, last, start)
        if quick and _will_do(quick, last):
            return quick
        start = quick.sample.pose if quick else start
        if last.relief.solid or (quick and quick.relief.solid):
            full = _register(frame, start, last.shape)
            if full is None or not _is_whole(full) or not _near(full.sample.pose, start):
                # At the edge of the range, a face is solid in some frames and not in others.
                unsure = quick and not (quick.nameable or quick.relief.flat) and _is_fresh(quick)
                return quick if unsure else None
        elif (full := _by_picture(frame, start)) is None:
            return None
        unchanged = quick is not None and quick.unchanged
        return replace(full, relief=_since(last, frame, full.relief), unchanged=unchanged)

    def change(self, before: Sample, now: Sample) -> float:
        imprint = Imprint.take(before.frame, before.pose)
        change = imprint.laid_on(now.frame, now.pose).change_from(imprint)
        if change.same_face:
            return 0.0
        usual = np.interp(now.pixel_size, _PIXELS, _LIKENESS)
        unlike = float(usual - appearance(before).descriptor @ appearance(now).descriptor)
        if not change.other_shades:
            return unlike
        # The descriptor cannot see colour. Infrared also changes with a turn or a projector's dots.
        picture = now.frame.picture
        in_colour = now.frame.intensity is None and picture and picture.pixels.ndim == 3
        steady = difference(before.pose, now.pose)[1] < _STEADY
        return max(unlike, _IN_DOUBT) if in_colour or (steady and unlike > -_MARGINAL) else unlike


def _is_whole(sighting: Sighting) -> bool:
    return sighting.relief.solid and sighting.whole


def _since(last: Sighting, frame: Frame, relief: Relief) -> Relief:
    return relief.after(last.relief, frame.stamp - last.sample.frame.stamp)


def _near(pose: Array, expected: Array) -> bool:
    shift, angle = difference(pose, expected)
    return shift < 0.04 and angle < 15


def _by_depth(frame: Frame, found: Detection) -> Sighting | None:
    """None if depth and infrared do not show well enough that it is a face."""
    sighting = None if found.needs is Proof.PICTURE else _register(frame, found.pose)
    if sighting is None or sighting.relief.real:
        return sighting
    # With no picture on it, a flat thing is not even a fake face.
    blank = sighting.relief.flat and frame.intensity is None
    return sighting if found.needs is Proof.NONE and not blank else None


def _by_picture(frame: Frame, rough: Array) -> Sighting | None:
    if (pose := pose_by_picture(frame, rough)) is None:
        return None
    relief = measure_relief(frame, pose)
    if relief.blurred:
        return Sighting(sample_at(frame, pose), MEAN_SHAPE, coverage(frame, pose), relief)
    return _register(frame, pose)


def _by_imprint(frame: Frame, last: Sighting, start: Array) -> Sighting | None:
    before = last.imprint or Imprint.take(last.sample.frame, last.sample.pose)
    imprint = before.laid_on(frame, start)
    pose, change = imprint.pose, imprint.change_from(before)
    # A sheet fits anywhere, so it must look the same too.
    holds = change.same_face if last.nameable or last.relief.flat else change.same_place
    if not (holds and _near(pose, start) and pose[2, 3] > _NEAREST):
        return None
    covered = coverage(frame, pose, POINTS)
    sample, relief = sample_at(frame, pose), _since(last, frame, measure_relief(frame, pose))
    return Sighting(sample, last.shape, covered, relief, imprint=imprint, unchanged=last.nameable)


def _will_do(quick: Sighting, last: Sighting) -> bool:
    """Whether the face can go without a full registration. No new verdict on it does."""
    now, before = quick.relief, last.relief
    if now.real != before.real or (now.flat and not before.flat):
        return False
    return _is_fresh(quick) and (_is_whole(quick) or not now.real)


def _is_fresh(quick: Sighting) -> bool:
    imprint = quick.imprint
    assert imprint is not None
    if not quick.nameable:
        return imprint.age <= _OLDEST_UNVERIFIED
    return (
        imprint.age <= _OLDEST
        and abs(math.log(imprint.pose[2, 3] / imprint.origin[2, 3])) < _MOST_ZOOM
        and difference(imprint.pose, imprint.origin)[1] < _MOST_TURN
    )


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
        pose = start  # registration slides about on a sheet
    sample = sample_at(frame, pose)
    return Sighting(sample, fit.shape, fit.coverage, relief) if sample.frame.depth.size else None
