"""The first thesis's pipeline, as its users would write it. It does not track."""

from collections.abc import Iterable
from typing import Any

import dlib
import numpy as np

from benchmarks import open3d_icp
from face3d.errors import Face3dError
from face3d.frame import Frame
from face3d.models import catalogue

_LANDMARKS_68 = "shape_predictor_68_face_landmarks.dat"  # not for commercial use; never fetched
_NOSE_TIP = 30
_ENLARGEMENTS = 1  # with which dlib finds faces of 40 pixels, and misses far ones


class ThesisPeer:
    """HOG, 68 landmarks, a sphere round the nose, and Open3D's colored ICP with every person.

    It keeps one model a person and prepares it once, which the thesis's own search only adds to.
    """

    name = "the thesis pipeline"

    def __init__(self) -> None:
        if (path := catalogue.find_model(_LANDMARKS_68)) is None:
            raise Face3dError(f"the thesis pipeline needs dlib's {_LANDMARKS_68}")
        self._detector = dlib.get_frontal_face_detector()
        self._predictor = dlib.shape_predictor(str(path))
        self._gallery: dict[str, Any] = {}

    def enrol(self, name: str, frames: Iterable[Frame]) -> None:
        """From the first face in `frames`."""
        self._gallery[name] = next(face for frame in frames for face in self._faces(frame))

    def recognise(self, frame: Frame) -> list[str]:
        """The best-fitting person for each face."""
        return [
            max(self._gallery, key=lambda name, face=face: _fitness(face, self._gallery[name]))
            for face in self._faces(frame)
        ]

    def _faces(self, frame: Frame) -> list[Any]:
        white = np.percentile(frame.intensity, 99.5)
        image, faces = np.clip(frame.intensity * (255 / white), 0, 255).astype(np.uint8), []
        for box in self._detector(image, _ENLARGEMENTS):
            points, tip = frame.points(), self._predictor(image, box).part(_NOSE_TIP)
            nose = points[np.clip(tip.y, 0, len(image) - 1), np.clip(tip.x, 0, image.shape[1] - 1)]
            near = (np.linalg.norm(points - nose, axis=-1) < 0.09) & (frame.depth > 0)
            if near.sum() >= 50:
                cloud = points[near] - points[near].mean(axis=0)
                faces.append(open3d_icp.prepare(cloud, image[near] / 255))
        return faces


def _fitness(face: Any, known: Any) -> float:
    try:
        return open3d_icp.colored_icp(face, known).fitness
    except RuntimeError:  # no correspondences
        return 0.0
