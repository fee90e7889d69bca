"""The 2D pipeline that users of InsightFace or Frigate run: YuNet, five points, a MobileFaceNet."""

import cv2
import numpy as np

from face3d.frame import Array, Frame
from face3d.models import catalogue
from face3d.models.network import open_session
from training.paths import DATA

_POINTS = np.array([[38.29, 51.7], [73.53, 51.5], [56.03, 71.74], [41.55, 92.37], [70.73, 92.2]])


def picture(frame: Frame) -> Array:
    """Blue first, as OpenCV has it."""
    if frame.colour is not None or frame.intensity is None:
        rgb = frame.colour if frame.picture is None else frame.picture.pixels
        return np.ascontiguousarray(rgb[..., ::-1])
    shades = np.clip(frame.intensity / np.percentile(frame.intensity, 99.5), 0, 1) ** 0.6
    return cv2.cvtColor((255 * shades).astype(np.uint8), cv2.COLOR_GRAY2BGR)


class ModernPeer:
    """It has the same network as `fused`, in a plain conversion."""

    name = "the modern 2D pipeline"

    def __init__(self) -> None:
        cv2.setNumThreads(1)
        yunet = str(catalogue.require_model(catalogue.YUNET))
        self._detector = cv2.FaceDetectorYN.create(yunet, "", (320, 320), 0.5)
        self._network = open_session(DATA / "esp_face" / "mbf_reference.onnx")
        self.names: list[str] = []
        self._means = np.zeros((0, 512), np.float32)

    def enrol(self, name: str, frames: list[Frame]) -> None:
        if found := [faces[0] for frame in frames if (faces := self._embed(frame))]:
            mean = np.mean(found, axis=0)
            self.names.append(name)
            self._means = np.vstack([self._means, mean / np.linalg.norm(mean)])

    def cosines(self, frame: Frame) -> list[Array]:
        """For each face, largest first, its cosine to everyone's mean."""
        return [self._means @ face for face in self._embed(frame)]

    def recognise(self, frame: Frame) -> list[str]:
        return [self.names[row.argmax()] for row in self.cosines(frame)]

    def _embed(self, frame: Frame) -> list[Array]:
        image, faces = picture(frame), []
        self._detector.setInputSize(image.shape[1::-1])
        found = self._detector.detect(image)[1]
        for row in sorted([] if found is None else found, key=lambda row: -row[2] * row[3]):
            points = row[4:14].reshape(5, 2)
            # So wide a tolerance makes it a least-squares fit of all five points.
            warp = cv2.estimateAffinePartial2D(points, _POINTS, ransacReprojThreshold=1000)[0]
            chip = cv2.warpAffine(image, warp, (112, 112))
            blob = cv2.dnn.blobFromImage(chip, 1 / 127.5, mean=(127.5,) * 3)
            embedding = self._network.run(None, {self._network.get_inputs()[0].name: blob})[0][0]
            faces.append(embedding / np.linalg.norm(embedding))
        return faces
