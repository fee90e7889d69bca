"""The two sets of five landmarks that 2D face models use, each a mean of some of the usual 68."""

import numpy as np

from face3d.frame import Array

Anchors = tuple[tuple[int, ...], ...]
EYE_CORNERS_AND_NOSE: Anchors = ((45,), (42,), (36,), (39,), (33,))  # dlib's
EYES_NOSE_AND_MOUTH: Anchors = ((36, 39), (42, 45), (30,), (48,), (54,))  # MTCNN's and ArcFace's


def locate(anchors: Anchors, landmarks: Array) -> Array:
    """Where `anchors` lie, given all 68 `landmarks` in 2D or 3D."""
    return np.array([landmarks[list(group)].mean(axis=0) for group in anchors])
