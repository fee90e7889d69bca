"""Finds faces with YuNet: a search at a few scales, then a close look at each find."""

import math
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from face3d import models
from face3d.errors import Face3dError
from face3d.frame import Array
from face3d.network import INPUT, open_session
from face3d.onnx_graph import of_any_size
from face3d.photos.found import Found, distinct
from face3d.photos.settings import PhotoSettings

_STRIDES = (8, 16, 32)
_OUTPUTS = [f"{kind}_{stride}" for kind in ("cls", "obj", "bbox", "kps") for stride in _STRIDES]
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
    session = _session(models.require_model(models.YUNET))
    levels = _pyramid(rgb, max(_SMALLEST / settings.min_face, min(_CHEAP / max(rgb.shape), 1.0)))
    rough = distinct(
        found.moved(1 / scale, left / scale, top / scale)
        for scale, image in levels
        for left, top, tile in _tiles(image)
        for found in _run(session, tile)
    )
    rough = [found for found in rough if found.size > 0.6 * settings.min_face][:_MOST_LOOKS]
    faces = (face for found in rough for face in _looked_at(session, [(1.0, rgb), *levels], found))
    kept = distinct(face for face in faces if face.score >= settings.min_score)
    return [face for i, face in enumerate(kept) if not any(_is_hair(face, of) for of in kept[:i])]


def _is_hair(found: Found, of: Found) -> bool:
    """A bun or a ponytail can pass for a poor face."""
    return found.score < _SURE and math.dist(found.centre, of.centre) < _HAIR * of.size


@cache
def _session(path: Path) -> Any:
    try:
        # OpenCV's export states a size of 640x640, though nothing in it depends on that.
        session = open_session(of_any_size(path.read_bytes(), (1, 3, "height", "width")))
        _run(session, np.zeros((32, 32, 3), np.uint8))
    except Exception as error:  # onnxruntime's errors share no base
        raise Face3dError(f"{path} is damaged: run `face3d models fetch yunet`") from error
    return session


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


def _looked_at(session: Any, levels: list[tuple[float, Array]], found: Found) -> list[Found]:
    """The face again, at one size. That sharpens its points, and drops ears, hands and clothes."""
    zoom = found.size / _LOOK_FACE
    left, top = np.subtract(found.centre, zoom * _LOOK / 2).tolist()
    scale, image = [levels[0], *(level for level in levels if level[0] * zoom >= 1)][-1]
    x, y, side = (round(value * scale) for value in (left, top, zoom * _LOOK))
    crop = np.zeros((side, side, 3), np.uint8)
    part = image[max(y, 0) : max(y + side, 0), max(x, 0) : max(x + side, 0)]
    crop[max(-y, 0) :, max(-x, 0) :][: part.shape[0], : part.shape[1]] = part
    how = cv2.INTER_AREA if side > _LOOK else cv2.INTER_LINEAR
    finds = _run(session, cv2.resize(crop, (_LOOK, _LOOK), interpolation=how))
    again = (other.moved(side / scale / _LOOK, x / scale, y / scale) for other in finds)
    return [other for other in again if other.overlap(found) > 0.5][:1]


def _run(session: Any, image: Array) -> list[Found]:
    height, width = image.shape[:2]
    padded = [math.ceil(side / _STRIDES[-1]) * _STRIDES[-1] for side in (height, width)]
    blue_first = np.zeros((1, 3, *padded), np.float32)
    blue_first[0, :, :height, :width] = image.transpose(2, 0, 1)[::-1]
    return _decoded(session.run(_OUTPUTS, {INPUT: blue_first}), padded[1])


def _decoded(outputs: list[Array], width: int) -> list[Found]:
    finds = []
    for i, stride in enumerate(_STRIDES):
        face, thing, boxes, points = (output[0] for output in outputs[i :: len(_STRIDES)])
        scores = np.sqrt((face * thing).clip(0, 1)).ravel()
        for cell in np.flatnonzero(scores >= _WORTH_A_LOOK):
            corner = np.array(divmod(cell, width // stride)[::-1], float)
            size = np.exp(boxes[cell, 2:]) * stride
            x, y = ((corner + boxes[cell, :2]) * stride - size / 2).tolist()
            box = x, y, float(size[0]), float(size[1])
            finds.append(
                Found(box, float(scores[cell]), (points[cell].reshape(5, 2) + corner) * stride)
            )
    return distinct(finds)
