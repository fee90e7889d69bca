"""`vgg16` and `resnet50`: the features that an ImageNet network finds in a picture of the face."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from face3d.errors import Face3dError
from face3d.frame import Array, Sample
from face3d.matching.chip import upright_chip
from face3d.matching.nearest import NearestNeighbour
from face3d.models import catalogue
from face3d.models.converted import converted, fingerprint
from face3d.models.imagenet_networks import CONVERTERS, read_tensors
from face3d.models.network import INPUT
from face3d.registration.appearance import unit

FILES = {"vgg16": catalogue.VGG16, "resnet50": catalogue.RESNET50}
SIZE = 96  # more than a ToF camera gives of a face, at a fifth of the cost of ImageNet's 224
_MEAN, _SPREAD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32) * 255
_CONVERSION = 1  # goes up when a converter gives another model


class ImageNetFeatures(NearestNeighbour):
    def __init__(self, name: str) -> None:
        path = catalogue.require_model(FILES[name])
        try:
            key, self._session = _load(name, path.resolve(), path.stat().st_mtime_ns)
            self._dimensions = self.features(np.zeros((SIZE, SIZE), np.float32)).size
        except Exception as error:  # onnxruntime's errors share no other base
            cause = " ".join(str(error).split())
            raise Face3dError(
                f"{path} is not a usable {name} network ({cause}): run `face3d models fetch {name}`"
            ) from error
        super().__init__(name, key)

    def embed(self, sample: Sample) -> Array:
        if (chip := upright_chip(sample, SIZE)) is None:
            return np.zeros((1, self._dimensions), np.float32)
        return unit(self.features(chip).ravel())[None]

    def features(self, chip: Array) -> Array:
        """The last map, channels x rows x columns, of a grey or RGB picture of 0-255."""
        pixels = (np.atleast_3d(chip) - _MEAN) / _SPREAD
        batch = np.ascontiguousarray(pixels.transpose(2, 0, 1)[None], np.float32)
        return np.asarray(self._session.run(None, {INPUT: batch})[0][0])


@lru_cache(maxsize=2)  # pipelines in one process share a network, until its file changes
def _load(name: str, path: Path, _changed: int) -> tuple[str, Any]:
    key = fingerprint(path)
    return key, converted(
        f"{name}-{key}-{_CONVERSION}", lambda: CONVERTERS[name](read_tensors(path))
    )
