"""What a remembered face looked like, and why it got its status."""

from dataclasses import dataclass

import cv2
import numpy as np

from face3d.face import Candidate, Face
from face3d.frame import Array, Sample
from face3d.gallery.store import Gallery
from face3d.registration.mean_face import face_box
from face3d.views.annotated import picture_of
from face3d.views.registered import registered, residual_picture

_MARGIN = 1.5  # a thumbnail's side, against that of the face


@dataclass(frozen=True, eq=False)
class Explanation:
    """Pictures are in blue, green, red order."""

    candidate: Candidate  # the best one
    matched: Array  # a thumbnail of their sample that fitted best
    residual: Array  # the two clouds, registered
    rms: float | None  # metres between those; None if they do not overlap


def thumbnail(sample: Sample, side: int = 160) -> Array:
    """A square picture of the face, in blue, green, red order."""
    frame = sample.frame
    x, y, width, height = box = face_box(frame, sample.pose)
    span = max(round(_MARGIN * max(width, height)), 1)
    middle = x + (width - 1) / 2, y + (height - 1) / 2
    square = cv2.getRectSubPix(picture_of(frame, frame.crop(box)), (span, span), middle)
    how = cv2.INTER_AREA if span > side else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(square, (side, side), interpolation=how))


def explain(gallery: Gallery, face: Face) -> Explanation | None:
    """None if the face has no candidate, or their sample has been erased."""
    if not face.candidates:
        return None
    best = face.candidates[0]
    if (sample := next(iter(gallery.samples(best.name, best.sample).values()), None)) is None:
        return None
    view = registered(face.sample, sample)
    known = view.residuals[~np.isnan(view.residuals)]
    rms = float(np.sqrt(np.mean(known**2))) if known.size else None
    return Explanation(best, thumbnail(sample), residual_picture(view), rms)
