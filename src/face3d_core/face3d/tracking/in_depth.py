"""Finds and follows faces by their depth."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from face3d.detection.finder import Finder
from face3d.frame import Array, Frame, Sample
from face3d.geometry.rigid import difference
from face3d.registration.align import align
from face3d.registration.appearance import appearance
from face3d.registration.mean_face import refine, sample_at
from face3d.tracking.liveness import measure_relief
from face3d.tracking.sighting import Sighting

_NEAREST = 0.12  # metres; a pose that ends nearer has run away
# One face's descriptors in frames that follow each other are at least this alike, by pixel size.
_PIXELS, _LIKENESS = (0.004, 0.005, 0.007), (0.88, 0.8, 0.62)


@dataclass
class DepthSight:
    finder: Finder
    drifts = False

    def find(
        self, frame: Frame, known: Sequence[Sighting], most: int | None
    ) -> Iterable[Sighting | None]:
        detections = self.finder.find(frame, [sighting.sample.pose for sighting in known])
        return (_register(frame, detection.pose) for detection in detections)

    def follow(self, frame: Frame, last: Sighting, start: Array) -> Sighting | None:
        """A sheet fits anywhere, so it is found anew."""
        sighting = _register(frame, start, last.shape) if last.relief.solid else None
        if sighting is None or not sighting.relief.solid or sighting.coverage < 0.7:
            return None
        shift, angle = difference(sighting.sample.pose, start)
        return sighting if shift < 0.04 and angle < 15 else None

    def change(self, before: Sample, now: Sample) -> float:
        usual = np.interp(now.pixel_size, _PIXELS, _LIKENESS)
        return float(usual - appearance(before).descriptor @ appearance(now).descriptor)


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
