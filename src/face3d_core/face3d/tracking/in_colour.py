"""Finds and follows faces in colour frames, which have no depth."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from face3d.config.photos import PhotoSettings
from face3d.frame import Array, Frame, Sample
from face3d.photos.detector import detect_faces
from face3d.photos.found import Found
from face3d.photos.landmarks import follow, locate, posed_on
from face3d.photos.sample import photo_look
from face3d.photos.shapes import PhotoFace
from face3d.tracking.liveness import Relief
from face3d.tracking.pattern import infrared_pattern, likeness
from face3d.tracking.sighting import Sighting

_UNMEASURED = Relief(0.0, math.inf)
_SAME_PATTERN = 0.75  # the least likeness of one face's skin in frames that follow each other
_SURE = 0.85  # a detector's score that needs no second opinion
_BROWS_TO_LIPS = slice(17, 68)  # of the landmarks; a tight crop cuts off the rest


@dataclass
class ColourSight:
    settings: PhotoSettings
    drifts = True  # landmarks can settle on anything

    def find(self, frame: Frame, known: Sequence[Sighting], most: int | None) -> Iterator[Sighting]:
        return find_faces(frame, self.settings, most, any_way_up=most is None)

    def follow(self, frame: Frame, last: Sighting, start: Array) -> Sighting | None:
        face = follow(frame, start)
        return None if face is None else _sighting(face)

    def change(self, before: Sample, now: Sample) -> float:
        # With no depth of their own, two people's descriptors are too much alike.
        return _SAME_PATTERN - likeness(infrared_pattern(before), infrared_pattern(now))


def find_faces(
    frame: Frame, settings: PhotoSettings, most: int | None = None, any_way_up: bool = True
) -> Iterator[Sighting]:
    """Up to `most`, largest first. Only a photo with no upright face is searched on its side."""
    assert frame.colour is not None
    finds = _largest(detect_faces(frame.colour, settings), most)
    faces = [locate(frame, found.box) for found in finds]
    for quarters in (1, 3, 2) if any_way_up and not any(faces) else ():
        if turned := _turned_faces(frame, settings, most, quarters):
            return map(_sighting, turned)
    faces = [face or _by_detector(frame, found) for face, found in zip(faces, finds, strict=True)]
    return map(_sighting, filter(None, faces))


def _largest(finds: list[Found], most: int | None) -> list[Found]:
    return sorted(finds, key=lambda found: -found.box[3])[:most]


def _by_detector(frame: Frame, found: Found) -> PhotoFace | None:
    return (
        posed_on(frame, found.points) if found.points is not None and found.score > _SURE else None
    )


def _turned_faces(
    frame: Frame, settings: PhotoSettings, most: int | None, quarters: int
) -> list[PhotoFace]:
    """Those that are upright once the photo is turned anticlockwise by so many quarters."""
    assert frame.colour is not None
    turned = np.ascontiguousarray(np.rot90(frame.colour, quarters))
    middle, theirs = (complex(*image.shape[1::-1]) / 2 for image in (frame.colour, turned))
    faces = []
    for found in _largest(detect_faces(turned, settings), most):
        centre = middle + (complex(*found.centre) - theirs) * 1j**quarters
        box = centre.real - found.size / 2, centre.imag - found.size / 2, found.size, found.size
        faces.append(locate(frame, box, quarters * math.pi / 2))
    return [face for face in faces if face]


def _sighting(face: PhotoFace) -> Sighting:
    features = face.points[_BROWS_TO_LIPS]
    in_view = ((features >= 0) & (features < face.frame.depth.shape[::-1])).all(axis=1)
    return Sighting(photo_look(face), np.zeros(0), float(in_view.mean()), _UNMEASURED, face)
