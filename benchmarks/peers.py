"""The two peers, written as their users write them. Neither tracks, so each frame costs in full."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import dlib
import numpy as np

from benchmarks import open3d_icp
from face3d.errors import Face3dError
from face3d.frame import Array, Frame
from face3d.models import catalogue

_LANDMARKS_68 = "shape_predictor_68_face_landmarks.dat"  # not for commercial use; never fetched
_NOSE_TIP = 30


def grey(frame: Frame) -> Array:
    white = np.percentile(frame.intensity, 99.5)
    return np.clip(frame.intensity * (255 / white), 0, 255).astype(np.uint8)


class Peer(ABC):
    """`upsample` is how often dlib doubles the image: once finds faces of 40 pixels, twice 20."""

    name: str

    def __init__(self, landmarks: Path) -> None:
        self.upsample = 1
        self._detector = dlib.get_frontal_face_detector()
        self._predictor = dlib.shape_predictor(str(landmarks))
        self._gallery: dict[str, Any] = {}

    def enrol(self, name: str, frames: Iterable[Frame]) -> None:
        """From the first face in `frames`."""
        self._gallery[name] = next(face for frame in frames for face in self._faces(frame))

    def recognise(self, frame: Frame) -> list[str]:
        """The best-fitting person for each face."""
        return [
            max(self._gallery, key=lambda name, face=face: self._score(face, self._gallery[name]))
            for face in self._faces(frame)
        ]

    def _faces(self, frame: Frame) -> list[Any]:
        image = grey(frame)
        shapes = [self._predictor(image, box) for box in self._detector(image, self.upsample)]
        described = (self._describe(frame, image, shape) for shape in shapes)
        return [face for face in described if face is not None]

    @abstractmethod
    def _describe(self, frame: Frame, image: Array, shape: Any) -> Any: ...

    @abstractmethod
    def _score(self, face: Any, known: Any) -> float: ...


class ThesisPeer(Peer):
    """HOG, 68 landmarks, a sphere round the nose, and Open3D's colored ICP with every person.

    It keeps one model a person and prepares it once, which the thesis's own search only adds to.
    """

    name = "the thesis pipeline"

    def __init__(self) -> None:
        if (path := catalogue.find_model(_LANDMARKS_68)) is None:
            raise Face3dError(f"the thesis pipeline needs dlib's {_LANDMARKS_68}")
        super().__init__(path)

    def _describe(self, frame: Frame, image: Array, shape: Any) -> Any:
        points, tip = frame.points(), shape.part(_NOSE_TIP)
        nose = points[np.clip(tip.y, 0, len(image) - 1), np.clip(tip.x, 0, image.shape[1] - 1)]
        face = (np.linalg.norm(points - nose, axis=-1) < 0.09) & (frame.depth > 0)
        if face.sum() < 50:
            return None
        return open3d_icp.prepare(points[face] - points[face].mean(axis=0), image[face] / 255)

    def _score(self, face: Any, known: Any) -> float:
        try:
            return open3d_icp.colored_icp(face, known).fitness
        except RuntimeError:  # no correspondences
            return 0.0


class DlibPeer(Peer):
    """HOG, five landmarks and dlib's own embedding, as the face_recognition package calls them."""

    name = "dlib's embedding"

    def __init__(self) -> None:
        super().__init__(catalogue.require_model(catalogue.DLIB_LANDMARKS))
        location = str(catalogue.require_model(catalogue.DLIB_EMBEDDING))
        self._network = dlib.face_recognition_model_v1(location)

    def _describe(self, frame: Frame, image: Array, shape: Any) -> Any:
        return np.array(self._network.compute_face_descriptor(np.dstack([image] * 3), shape))

    def _score(self, face: Any, known: Any) -> float:
        return -float(np.linalg.norm(face - known))
