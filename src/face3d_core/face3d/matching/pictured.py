"""The face in the picture that was taken beside its depth, and which of the two shows it better."""

import math
from collections.abc import Iterable
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from face3d.frame import Frame, Picture, Sample
from face3d.geometry.rigid import difference, transform
from face3d.matching.quality import UNUSABLE, poorness
from face3d.photos.landmarks import face_of, follow
from face3d.photos.sample import draped, photo_look
from face3d.registration.mean_face import HEAD_CENTRE, head_box

BESIDE = " (colour)"  # ends the label of a stored picture that was taken beside stored depth
_FINE = 0.003  # metres a pixel; finer ones tell no more about who it is
_FACE, _CLEAR, _MOST_HIDDEN = 0.07, 0.08, 0.2  # metres round the nose, and before it; a share
# By how much the face in a picture may differ from the one in depth: in metres across the view, in
# the log of its size, and in degrees.
_MOST_SHIFT, _MOST_ZOOM, _MOST_TURN = 0.035, 0.35, 35.0
_seen: WeakKeyDictionary[Sample, Sample | None] = WeakKeyDictionary()


def clearest(sample: Sample) -> Sample:
    """The look that says who it is: `sample` itself, or the same face in its picture."""
    if sample.frame.picture is None:
        return sample
    own = math.inf if sample.frame.intensity is None else _cost(sample)
    other = in_picture(sample) if own > 0.1 else None  # a picture is costly to decode
    return other if other is not None and _cost(other) < own else sample


def in_picture(sample: Sample) -> Sample | None:
    """None unless the picture shows a face, and it is the one that depth has found."""
    if sample.frame.picture is not None and sample not in _seen:
        _seen[sample] = _find(sample, sample.frame.picture)
    return _seen.get(sample)


def storable(samples: Iterable[Sample]) -> list[Sample]:
    """Colour is stored as a photo beside the depth, so that one enrolment serves every camera."""
    measured, photos = [], []
    for sample in samples:
        other = in_picture(sample)
        if other is not None and other.is_photo and poorness(other) <= UNUSABLE:
            photo = draped(photo_look(face_of(other)))
            photos.append(
                Sample(replace(photo.frame, label=photo.frame.label + BESIDE), photo.pose)
            )
            if poorness(sample) > UNUSABLE:
                sample = Sample(replace(sample.frame, intensity=None), sample.pose)
        if sample.frame.picture is not None:
            sample = Sample(replace(sample.frame, picture=None), sample.pose)
        measured.append(draped(sample))
    return measured + photos


def _cost(look: Sample) -> float:
    return poorness(look) + max(math.log(look.pixel_size / _FINE), 0.0)


def _find(sample: Sample, picture: Picture) -> Sample | None:
    pose = picture.from_depth @ sample.pose
    if pose[2, 3] <= 0 or _is_hidden(sample, picture):
        return None
    pixels, frame = picture.pixels, sample.frame
    # A view of one number, since a whole picture's depth would be made only to be cropped.
    no_depth = np.broadcast_to(np.float32(0), pixels.shape[:2])
    whole = Frame(no_depth, None, picture.camera, frame.stamp, frame.label)
    if pixels.ndim == 2:
        crop = replace(whole, intensity=pixels).crop(head_box(picture.camera, pose))
        return Sample(crop, pose) if crop.depth.size else None
    face = follow(replace(whole, colour=pixels), pose)
    if face is None:
        return None
    expected, found = (transform(each, HEAD_CENTRE / 2) for each in (pose, face.pose))
    zoom = found[2] / expected[2]
    same = (
        math.dist(expected, found / zoom) < _MOST_SHIFT
        and abs(math.log(zoom)) < _MOST_ZOOM
        and difference(pose, face.pose)[1] < _MOST_TURN
    )
    return Sample(face.frame, face.pose) if same else None


def _is_hidden(sample: Sample, picture: Picture) -> bool:
    """Whether something, such as a print, stands before the face for the picture's lens."""
    frame = sample.frame
    points = transform(picture.from_depth, frame.points()[frame.depth > 0])
    points, nose = points[points[:, 2] > 0], transform(picture.from_depth, sample.pose[:3, 3])
    gaps = points[:, :2] * (nose[2] / points[:, 2:]) - nose[:2]
    before = points[(np.hypot(*gaps.T) < _FACE) & (points[:, 2] < nose[2] - _CLEAR)]
    return len(before) * sample.pixel_size**2 > _MOST_HIDDEN * math.pi * _FACE**2
