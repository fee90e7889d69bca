"""`pointnet`, `pointnet2` and `pointconv`: a point network's embedding of the registered face."""

import hashlib
from collections.abc import Sequence

import numpy as np

from face3d.frame import Array, Sample
from face3d.matching.nearest import NearestNeighbour
from face3d.methods.deep_features.point_cloud import points_of
from face3d.models import weights
from face3d.models.network import run_network
from face3d.photos.sample import draped
from face3d.registration.appearance import appearance, unit
from face3d.registration.maps import RELIEF, SHADE, WEIGHT, fold, network_input

_BOTH, _SHAPE, _INTENSITY = range(3)
_FEWEST = 0.2  # of the points, that must have been seen


class PointNetwork(NearestNeighbour):
    cue_names = ("descriptor", "shape", "intensity")

    def __init__(self, name: str) -> None:
        digest = hashlib.sha256()
        for file in ("mean_face.npz", f"{name}.onnx"):
            digest.update((weights.FOLDER / file).read_bytes())
        super().__init__(name, digest.hexdigest()[:16])

    def embed(self, sample: Sample) -> Array:
        return self._embed(sample, [_BOTH, _SHAPE, _INTENSITY])

    def probe(self, looks: Sequence[Sample]) -> Array:
        """A photo that is to be recognised has no shape of its own to compare."""
        wanted = [_INTENSITY] if looks[-1].is_photo else [_BOTH, _SHAPE]
        totals = np.sum([self._embed(look, wanted) for look in looks], axis=0)
        return np.array([unit(total) for total in totals])

    def likeness(self, embedding: Array, theirs: Array) -> float:
        """These embeddings hardly depend on the view, so their mean is better than any one."""
        return float(unit(theirs.sum(axis=0)) @ embedding)

    def _embed(self, sample: Sample, wanted: list[int]) -> Array:
        folded = network_input(fold(appearance(draped(sample)).maps))
        maps = np.repeat(folded[None], len(self.cue_names), axis=0)
        maps[_SHAPE, SHADE] = maps[_INTENSITY, RELIEF] = 0
        vectors = run_network(self.name, points_of(maps[wanted]))
        embeddings = np.zeros((len(maps), vectors.shape[1]), np.float32)
        if (folded[WEIGHT] > 0).mean() >= _FEWEST:
            embeddings[wanted] = vectors
        if not folded[SHADE].any():
            embeddings[[_BOTH, _INTENSITY]] = 0
        return embeddings
