"""MTCNN (Zhang et al., 2016): one network proposes faces at every scale, and two more sift them."""

from typing import Any

import cv2
import numpy as np

from face3d.detection.image_finder import FaceBox, ImageFinder
from face3d.frame import Array
from face3d.geometry.anchors import EYES_NOSE_AND_MOUTH
from face3d.models import catalogue
from face3d.models.mtcnn_networks import load_network
from face3d.registration.resample import smoothly_resized

_WINDOW, _STRIDE = 12, 2  # of the first network
_SHRINK = 0.709  # from one scale to the next
_NEEDED = (0.6, 0.7, 0.7)  # probability at each stage
_SURE = 0.95
_MOST_BOXES = 128  # that go on to the next stage


class MtcnnFinder(ImageFinder):
    smallest = 24
    anchors = EYES_NOSE_AND_MOUTH

    def __init__(self) -> None:
        self._propose, self._refine, self._output = (load_network(name) for name in catalogue.MTCNN)

    def look(self, picture: Array) -> list[FaceBox]:
        image = picture.astype(np.float32)
        boxes = self._proposals(image)
        if not len(boxes):
            return []
        scores, corrections = _judge(self._refine, image, boxes, 24)
        kept = _strongest(boxes, scores, _NEEDED[1], 0.7)
        boxes = _square(_corrected(boxes[kept], corrections[kept]))
        if not len(boxes):
            return []
        scores, corrections, marks = _judge(self._output, image, boxes, 48)
        landmarks = boxes[:, None, :2] + boxes[:, None, 2:] * marks.reshape(-1, 2, 5).swapaxes(1, 2)
        boxes = _square(_corrected(boxes, corrections))
        corners = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])
        return [
            FaceBox(corners[i], landmarks[i], float(scores[i]), bool(scores[i] >= _SURE))
            for i in _strongest(boxes, scores, _NEEDED[2], 0.4)
        ]

    def _proposals(self, image: Array) -> Array:
        """Square boxes, each x, y, width and height."""
        height, width = image.shape
        found, scale = [np.empty((0, 9))], _WINDOW / self.smallest
        while min(height, width) * scale >= _WINDOW:
            small = smoothly_resized(image, (round(width * scale), round(height * scale)))
            (faces,), (corrections,) = self._propose.run(None, {"input": small[None, None]})
            v, u = np.nonzero(faces[1] >= _NEEDED[0])
            boxes = (
                np.column_stack([_STRIDE * u, _STRIDE * v, np.full((len(u), 2), _WINDOW)]) / scale
            )
            rows = np.column_stack([boxes, corrections[:, v, u].T, faces[1, v, u]])
            found.append(rows[_strongest(boxes, rows[:, 8], _NEEDED[0], 0.5)])
            scale *= _SHRINK
        rows = np.vstack(found)
        rows = rows[_strongest(rows[:, :4], rows[:, 8], _NEEDED[0], 0.7)]
        return _square(_corrected(rows[:, :4], rows[:, 4:8]))


def _judge(network: Any, image: Array, boxes: Array, side: int) -> list[Array]:
    """Each box's probability of being a face, and the network's other outputs."""
    crops = []
    for x, y, width, _ in boxes:
        size = max(round(width), 1)
        crop = cv2.getRectSubPix(image, (size, size), (x + (width - 1) / 2, y + (width - 1) / 2))
        crops.append(smoothly_resized(crop, (side, side)))
    faces, *rest = network.run(None, {"input": np.array(crops)[:, None]})
    return [faces[:, 1], *rest]


def _corrected(boxes: Array, corrections: Array) -> Array:
    """A correction moves the two corners, in shares of the box's size."""
    first, second, size = corrections[:, :2], corrections[:, 2:], boxes[:, 2:]
    return np.hstack([boxes[:, :2] + first * size, size * (1 + second - first)])


def _square(boxes: Array) -> Array:
    side = boxes[:, 2:].max(axis=1, keepdims=True)
    return np.hstack([boxes[:, :2] + (boxes[:, 2:] - side) / 2, side, side])


def _strongest(boxes: Array, scores: Array, needed: float, overlap: float) -> Array:
    """Indices of the boxes that no stronger one overlaps by more than `overlap`, best first."""
    kept = cv2.dnn.NMSBoxes(boxes.tolist(), scores.tolist(), needed, overlap)
    return np.array(kept, np.int64).ravel()[:_MOST_BOXES]
