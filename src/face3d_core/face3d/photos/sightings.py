"""The faces in a colour frame, as the tracker takes them."""

import math
from collections.abc import Iterator

import numpy as np

from face3d.frame import Array, Frame
from face3d.liveness import Relief
from face3d.photos.detector import detect_faces
from face3d.photos.landmarks import follow, locate
from face3d.photos.sample import probe_sample
from face3d.photos.settings import PhotoSettings
from face3d.photos.shapes import PhotoFace
from face3d.sighting import Sighting

_UNMEASURED = Relief(0.0, math.inf)


def find_faces(frame: Frame, settings: PhotoSettings, most: int) -> Iterator[Sighting]:
    """Up to `most`, largest first."""
    assert frame.colour is not None
    boxes = [found.box for found in detect_faces(frame.colour, settings)]
    for box in sorted(boxes, key=lambda box: -box[3])[:most]:
        if face := locate(frame, box):
            yield _sighting(face)


def follow_face(frame: Frame, pose: Array) -> Sighting | None:
    face = follow(frame, pose)
    return None if face is None else _sighting(face)


def _sighting(face: PhotoFace) -> Sighting:
    in_view = ((face.points >= 0) & (face.points < face.frame.depth.shape[::-1])).all(axis=1)
    return Sighting(probe_sample(face), np.zeros(0), float(in_view.mean()), _UNMEASURED, face)
