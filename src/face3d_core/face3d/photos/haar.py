"""Finds faces with the frontal and the profile Haar cascade, as the second thesis does."""

from functools import cache

import cv2
import numpy as np
from scipy.sparse.csgraph import connected_components

from face3d.config.photos import PhotoSettings
from face3d.frame import Array
from face3d.models import catalogue
from face3d.photos.found import Found, distinct
from face3d.photos.haar_cascade import Cascade

_GROWTH = 1.1  # from one size of face to the next
_LONGEST = 480  # pixels to which a picture is shrunk at least, which bounds the time
_AGREEING = 4  # windows that make a face
_ALIKE = 0.2  # of their side, by which those may differ

_cascade = cache(Cascade.load)


def find_faces(rgb: Array, settings: PhotoSettings) -> list[Found]:
    frontal = _cascade(catalogue.require_model(catalogue.HAAR_FRONTAL))
    profile = _cascade(catalogue.require_model(catalogue.HAAR_PROFILE))
    first = min(frontal.side / settings.min_face, _LONGEST / max(rgb.shape[:2]))
    if min(rgb.shape[:2]) * first < frontal.side:
        return []
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    small = cv2.resize(grey, None, fx=first, fy=first, interpolation=cv2.INTER_AREA)
    # The profile cascade knows only one side.
    ahead, mirrored = _squares(frontal, small), _squares(profile, cv2.flip(small, 1))
    mirrored[:, 0] = small.shape[1] - mirrored[:, 0] - mirrored[:, 2]
    finds = [*_grouped(ahead), *_grouped(_squares(profile, small)), *_grouped(mirrored)]
    return distinct(found.moved(1 / first) for found in finds)


def _squares(cascade: Cascade, grey: Array) -> Array:
    """Nx3: x, y and side of the windows of every size that pass."""
    squares, zoom = [np.empty((0, 3))], 1.0
    while min(grey.shape) >= cascade.side * zoom:
        level = cv2.resize(grey, None, fx=1 / zoom, fy=1 / zoom, interpolation=cv2.INTER_AREA)
        corners = cascade.windows(level, 1 if max(level.shape) <= _LONGEST / 2 else 2)
        squares.append(np.column_stack([corners, np.full(len(corners), cascade.side)]) * zoom)
        zoom *= _GROWTH
    return np.concatenate(squares)


def _grouped(squares: Array) -> list[Found]:
    edges = np.column_stack([squares[:, :2], squares[:, :2] + squares[:, 2:]])
    reach = _ALIKE * np.minimum.outer(squares[:, 2], squares[:, 2])
    count, groups = connected_components(np.abs(edges[:, None] - edges).max(axis=2) <= reach)
    finds = []
    for members in (squares[groups == group] for group in range(count)):
        if len(members) >= _AGREEING:
            x, y, side = members.mean(axis=0).tolist()
            finds.append(Found((x, y, side, side), len(members) / (len(members) + _AGREEING)))
    return finds
