"""The thesis's 2D method: an embedding of the intensity image, and an SVM with a floor.

An SVM only says which of the enrolled people a face is most like, so in a small gallery it names
every stranger. Here the score comes from the distance between embeddings, and the SVM must agree.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from face3d.config.embedding import EmbeddingSettings
from face3d.face import Candidate
from face3d.frame import Array, Sample
from face3d.matching.chip import aligned_chip
from face3d.matching.embedder import load_embedder
from face3d.matching.nearest import NearestNeighbour, Neighbour
from face3d.matching.people import People
from face3d.methods.icp_and_svm import svm
from face3d.registration.appearance import unit

logger = logging.getLogger(__name__)

_CLASSES = 5  # the nearest people, among whom the SVM chooses
# Networks that could not be calibrated: the cosine that scores 0, and the score's slope. They are
# far stricter than the usual thresholds for photos, because people look more alike in infrared.
_UNCALIBRATED = {"facenet": (0.79, 60.0)} | dict.fromkeys(
    ("mbf", "mfn", "sface", "arcface"), (0.61, 40.0)
)


class EmbeddingSvm(NearestNeighbour):
    def __init__(self, settings: EmbeddingSettings) -> None:
        embedder = load_embedder(settings)
        if embedder.network in _UNCALIBRATED:
            logger.warning(
                "%s's scores are not calibrated: run `face3d calibrate`", embedder.network
            )
        self._embedder, self._floor = embedder, settings.floor
        super().__init__("embedding_svm", embedder.key)

    def embed(self, sample: Sample) -> Array:
        if (chip := aligned_chip(sample, self._embedder)) is None:
            return np.zeros((1, self._embedder.dimensions), np.float32)
        return unit(self._embedder(chip[None]))

    def match(self, looks: Sequence[Sample], people: People) -> list[Candidate]:
        probe = self.probe(looks)
        candidates = self.candidates(probe, looks[-1], people)[:_CLASSES]
        known = (people.template(candidate.name)["embeddings"][:, 0] for candidate in candidates)
        classes = [embeddings[embeddings.any(axis=1)] for embeddings in known]
        if len(classes) < 2 or svm.confidences(classes, probe[0])[0] >= self._floor:
            return candidates
        # Everyone loses the same, so the order stays and nobody is left with the score for a name.
        loss = min(candidates[1].score, 0.0) - candidates[0].score
        return [replace(c, score=c.score + loss, cues=c.cues | {"svm": loss}) for c in candidates]

    def weigh(self, nearest: Neighbour, look: Sample) -> dict[str, float]:
        if self._embedder.network not in _UNCALIBRATED:
            return super().weigh(nearest, look)
        middle, slope = _UNCALIBRATED[self._embedder.network]
        return {"embedding": slope * (nearest.cosine - middle)}
