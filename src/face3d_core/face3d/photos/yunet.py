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
from face3d.onnx_graph import open_session
from face3d.photos.found import Found, distinct
from face3d.photos.settings import PhotoSettings

_STRIDES = (8, 16, 32)
_OUTPUTS = [f"{kind}_{stride}" for kind in ("cls", "obj", "bbox", "kps") for stride in _STRIDES]
_CANVAS = 640  # pixels a side: the only size that OpenCV's export takes
_STEP = 4  # between scales; the network knows faces of about 10 to 300 pixels
_SMALLEST = 20  # pixels to which the smallest face is shrunk for the search
_SHARED = 96  # pixels by which the tiles of a large picture overlap
_LOOK, _LOOK_FACE = 160, 88  # pixels of a close look, and of the face in it
_WORTH_A_LOOK = 0.4
_MOST_LOOKS = 48


def find_faces(rgb: Array, settings: PhotoSettings) -> list[Found]:
    session = _session(models.require_model(models.YUNET))
    levels = _pyramid(rgb, _SMALLEST / settings.min_face)
    tiles = [(scale, *tile) for scale, image in levels for tile in _tiles(image)]
    finds = _run(session, [tile[-1] for tile in tiles])
    rough = distinct(
        found.moved(1 / scale, left / scale, top / scale)
        for (scale, left, top, _), inside in zip(tiles, finds, strict=True)
        for found in inside
    )
    rough = [found for found in rough if found.size > 0.6 * settings.min_face][:_MOST_LOOKS]
    faces = _looked_at(session, [(1.0, rgb), *levels], rough)
    return distinct(found for found in faces if found.score >= settings.min_score)


@cache
def _session(path: Path) -> Any:
    try:
        session = open_session(path)
    except Exception as error:  # onnxruntime's errors share no base
        raise Face3dError(f"{path} is damaged: run `face3d models fetch yunet`") from error
    if not {output.name for output in session.get_outputs()} >= set(_OUTPUTS):
        raise Face3dError(f"{path} is not YuNet of 2023: run `face3d models fetch yunet`")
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


def _looked_at(session: Any, levels: list[tuple[float, Array]], rough: list[Found]) -> list[Found]:
    """Each face again at one size. That sharpens its points, and drops ears, hands and clothes."""
    views, crops = [], []
    for found in rough:
        zoom = found.size / _LOOK_FACE
        left, top = np.subtract(found.centre, zoom * _LOOK / 2).tolist()
        scale, image = [levels[0], *(level for level in levels if level[0] * zoom >= 1)][-1]
        x, y, side = (round(value * scale) for value in (left, top, zoom * _LOOK))
        crop = np.zeros((side, side, 3), np.uint8)
        part = image[max(y, 0) : max(y + side, 0), max(x, 0) : max(x + side, 0)]
        crop[max(-y, 0) :, max(-x, 0) :][: part.shape[0], : part.shape[1]] = part
        how = cv2.INTER_AREA if side > _LOOK else cv2.INTER_LINEAR
        crops.append(cv2.resize(crop, (_LOOK, _LOOK), interpolation=how))
        views.append((side / scale / _LOOK, x / scale, y / scale))
    faces = []
    for found, view, finds in zip(rough, views, _run(session, crops), strict=True):
        again = (other.moved(*view) for other in finds)
        faces += [other for other in again if other.overlap(found) > 0.5][:1]
    return faces


def _run(session: Any, images: list[Array]) -> list[list[Found]]:
    """The finds in each picture. An export of fixed size takes as many at once as fit."""
    fixed = session.get_inputs()[0].shape[2:] == [_CANVAS, _CANVAS]
    results: list[list[Found]] = [[] for _ in images]
    for places in _packed(images) if fixed else ([(i, 0, 0)] for i in range(len(images))):
        shape = (_CANVAS, _CANVAS) if fixed else map(_padded, images[places[0][0]].shape[:2])
        canvas = np.zeros((1, 3, *shape), np.float32)
        for index, left, top in places:
            height, width = images[index].shape[:2]
            blue_first = images[index].transpose(2, 0, 1)[::-1]
            canvas[0, :, top : top + height, left : left + width] = blue_first
        outputs = session.run(_OUTPUTS, {session.get_inputs()[0].name: canvas})
        for found in _decoded(outputs, canvas.shape[3]):
            for index, left, top in places:
                height, width = images[index].shape[:2]
                if 0 <= found.centre[0] - left < width and 0 <= found.centre[1] - top < height:
                    results[index].append(found.moved(1.0, -left, -top))
    return results


def _padded(length: int) -> int:
    return -(-length // _STRIDES[-1]) * _STRIDES[-1]


def _packed(images: list[Array]) -> Iterator[list[tuple[int, int, int]]]:
    """For each canvas, its pictures' indices and corners. They stand in rows."""
    places: list[tuple[int, int, int]] = []
    left = top = bottom = 0
    for index, image in enumerate(images):
        height, width = map(_padded, image.shape[:2])
        if left + width > _CANVAS:
            left, top = 0, bottom
        if top + height > _CANVAS:
            yield places
            places, left, top, bottom = [], 0, 0, 0
        places.append((index, left, top))
        left, bottom = left + width, max(bottom, top + height)
    if places:
        yield places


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
