"""The chip that `fused` embeds: the face as it was seen, placed as the network learnt faces."""

import cv2
import numpy as np

from face3d.frame import Array, Sample
from face3d.matching.chip import cut_out, exposed, pixels_of, posed_anchors, similarity
from face3d.matching.embedder import Embedder
from face3d.photos.landmarks import face_of
from face3d.registration.size import face_size

_SKIN, _GAMMA = 0.62, 0.7  # of infrared; brighter and flatter chips tell people apart less well
_ROOM = 1.05  # round the mean face's points, since a tight chip costs more than a loose one
_SIZE_TRUST = 0.6  # the measured size of a face is partly noise
# The detectors that placed the training chips put a profile's hidden eye and mouth corner further
# back than they are. This share of a chip makes up for it.
_PROFILE_SHIFT = 0.07


def portrait(sample: Sample, embedder: Embedder) -> Array | None:
    """None without a picture of the face. Turning the face in 3D would only mislead the network."""
    if (image := pixels_of(sample)) is None:
        return None
    if sample.is_photo:
        face = face_of(sample)
        image, points = np.asarray(face.frame.colour), embedder.anchors(face.points)
    else:
        points = posed_anchors(sample, embedder)
        middle = points.mean(axis=0)
        points = middle + (points - middle) * _ROOM * face_size(sample) ** _SIZE_TRUST
    shift = _PROFILE_SHIFT * embedder.size * sample.view[0] ** 3
    warp = similarity(points, embedder.landmarks + np.array([shift, 0]))
    chip = cut_out(image, warp, embedder.size, cv2.INTER_LANCZOS4)
    return chip if sample.is_photo else exposed(chip, _SKIN, _GAMMA)
