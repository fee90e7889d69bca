"""Finds faces with YuNet: a search at a few scales, then a close look at each find."""

import math
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from threading import get_ident
from typing import Any

import cv2
import numpy as np

from face3d.config.photos import PhotoSettings
from face3d.errors import Face3dError
from face3d.frame import Array
from face3d.models import catalogue
from face3d.photos.found import Found, distinct

_CANVAS = 640  # pixels a side of a tile, which bounds the memory taken
_CHEAP = 320  # pixels a side that are searched with no shrinking
_STEP = 4  # between scales; the network knows faces of about 10 to 300 pixels
_SMALLEST = 20  # pixels to which the smallest face is shrunk for the search
_SHARED = 96  # pixels by which the tiles of a large picture overlap
_LOOK, _LOOK_FACE = 160, 88  # pixels of a close look, and of the face in it
_WORTH_A_LOOK = 0.4
_MOST_LOOKS = 400
_SURE, _HAIR = 0.8, 1.25  # the score that a find needs within so many heights of a better one


def find_faces(rgb: Array, settings: PhotoSettings) -> list[Found]:
    detector = _detector(catalogue.require_model(catalogue.YUNET), get_ident())
    levels = _pyramid(rgb, max(_SMALLEST / settings.min_face, min(_CHEAP / max(rgb.shape), 1.0)))
    rough = distinct(
        found.moved(1 / scale, left / scale, top / scale)
        for scale, image in levels
        for left, top, tile in _tiles(image)
        for found in _run(detector, tile)
    )
    rough = [found for found in rough if found.size > 0.6 * settings.min_face][:_MOST_LOOKS]
    faces = (face for found in rough for face in _looked_at(detector, [(1.0, rgb), *levels], found))
    kept = distinct(face for face in faces if face.score >= settings.min_score)
    return [face for i, face in enumerate(kept) if not any(_is_hair(face, of) for of in kept[:i])]


def _is_hair(found: Found, of: Found) -> bool:
    """A bun or a ponytail can pass for a poor face."""
    return found.score < _SURE and math.dist(found.centre, of.centre) < _HAIR * of.size


@lru_cache(maxsize=4)
def _detector(path: Path, _thread: int) -> Any:
    """One for each thread, since it holds the size of its last picture."""
    # OpenCV 5 warns of a choice that its own detector makes.
    level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
    try:
        return cv2.FaceDetectorYN.create(str(path), "", (_LOOK, _LOOK), _WORTH_A_LOOK, 1.0)
    except cv2.error as error:
        raise Face3dError(f"{path} is damaged: run `face3d models fetch yunet`") from error
    finally:
        cv2.utils.logging.setLogLevel(level)


def _pyramid(rgb: Array, scale: float) -> list[tuple[float, Array]]:
    """Ever smaller pictures with their scales, until a face that fills one is within reach."""
    levels, factor = [], scale
    while min(rgb.shape[:2]) * factor >= 8:
        rgb = cv2.resize(rgb, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
        levels.append((scale, rgb))
        if min(rgb.shape[:2]) <= _LOOK:
            break
        scale, factor = scale / _STEP, 1 / _STEP
    return levels


def _tiles(image: Array) -> Iterator[tuple[int, int, Array]]:
    def spans(length: int) -> list[tuple[int, int]]:
        count = max(math.ceil((length - _SHARED) / (_CANVAS - _SHARED)), 1)
        step = math.ceil((length - _SHARED) / count)
        return [(i * step, (i + 1) * step + _SHARED) for i in range(count)]

    for top, bottom in spans(image.shape[0]):
        for left, right in spans(image.shape[1]):
            yield left, top, image[top:bottom, left:right]


def _looked_at(detector: Any, levels: list[tuple[float, Array]], found: Found) -> list[Found]:
    """The face again, at one size. That sharpens its points, and drops ears, hands and clothes."""
    zoom = found.size / _LOOK_FACE
    left, top = np.subtract(found.centre, zoom * _LOOK / 2).tolist()
    scale, image = [levels[0], *(level for level in levels if level[0] * zoom >= 1)][-1]
    x, y, side = (round(value * scale) for value in (left, top, zoom * _LOOK))
    crop = np.zeros((side, side, 3), np.uint8)
    part = image[max(y, 0) : max(y + side, 0), max(x, 0) : max(x + side, 0)]
    crop[max(-y, 0) :, max(-x, 0) :][: part.shape[0], : part.shape[1]] = part
    how = cv2.INTER_AREA if side > _LOOK else cv2.INTER_LINEAR
    finds = _run(detector, cv2.resize(crop, (_LOOK, _LOOK), interpolation=how))
    again = (other.moved(side / scale / _LOOK, x / scale, y / scale) for other in finds)
    return [other for other in again if other.overlap(found) > 0.5][:1]


def _run(detector: Any, image: Array) -> list[Found]:
    detector.setInputSize(image.shape[1::-1])
    _, rows = detector.detect(np.ascontiguousarray(image[..., ::-1]))
    rows = np.empty((0, 15)) if rows is None else rows.astype(float)
    return distinct(Found(tuple(r[:4].tolist()), float(r[14]), r[4:14].reshape(5, 2)) for r in rows)
