"""The thesis's detector: dlib's HOG on the intensity image, then its five landmarks."""

import logging
import threading

import dlib
import numpy as np

from face3d.detection.image_finder import FaceBox, ImageFinder
from face3d.errors import Face3dError
from face3d.frame import Array
from face3d.geometry.anchors import EYE_CORNERS_AND_NOSE
from face3d.models import catalogue

logger = logging.getLogger(__name__)

_DOUBTFUL = -0.6  # dlib's own threshold is 0


class DlibFinder(ImageFinder):
    smallest = 72
    anchors = EYE_CORNERS_AND_NOSE

    def __init__(self) -> None:
        self._detector = dlib.get_frontal_face_detector()
        self._scanning = threading.Lock()  # the detector keeps state, and releases the GIL
        path = catalogue.find_model(catalogue.DLIB_LANDMARKS)
        if path is None:
            logger.info("no %s, so poses start from the face's box", catalogue.DLIB_LANDMARKS)
        try:
            self._predictor = None if path is None else dlib.shape_predictor(str(path))
        except RuntimeError as error:
            raise Face3dError(f"{path} is damaged: run `face3d models fetch dlib`") from error

    def look(self, picture: Array) -> list[FaceBox]:
        with self._scanning:
            boxes, scores, _ = self._detector.run(picture, 0, _DOUBTFUL)
        return [
            FaceBox(
                np.array([box.left(), box.top(), box.right(), box.bottom()], float),
                self._landmarks(picture, box),
                score,
                sure=score >= 0,
            )
            for box, score in zip(boxes, scores, strict=True)
        ]

    def _landmarks(self, picture: Array, box: dlib.rectangle) -> Array | None:
        if self._predictor is None:
            return None
        return np.array([(p.x, p.y) for p in self._predictor(picture, box).parts()], float)
