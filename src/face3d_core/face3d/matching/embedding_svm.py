"""The thesis's 2D method: an embedding of the intensity image, and an SVM with a floor.

An SVM only says which of the enrolled people a face is most like, so in a small gallery it names
every stranger. Here the score comes from the distance between embeddings, and the SVM must agree.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from face3d import models
from face3d.face import Candidate
from face3d.frame import Array, Sample
from face3d.matching import svm
from face3d.matching.appearance import unit
from face3d.matching.chip import aligned_chip
from face3d.matching.embedder import load_embedder
from face3d.matching.embedding_settings import EmbeddingSettings
from face3d.matching.matcher import Template
from face3d.matching.people import People
from face3d.matching.registration_method import MOST_SAMPLES, spread_over
from face3d.matching.score_tables import Terms
from face3d.matching.thesis_score import cues, embedding_terms

logger = logging.getLogger(__name__)

_SHORTLIST = 32
_CLASSES = 5  # the nearest people, among whom the SVM chooses
_VERSION = 1  # of the templates
# Networks that could not be calibrated: the cosine that scores 0, and the score's slope. They are
# far stricter than the usual thresholds for photos, because people look more alike in infrared.
_UNCALIBRATED = {"facenet": (0.79, 60.0), "sface": (0.61, 40.0), "arcface": (0.61, 40.0)}


class EmbeddingSvm:
    name = "embedding_svm"

    def __init__(self, settings: EmbeddingSettings) -> None:
        if settings.network == "dlib" and not settings.file:
            models.require_model(models.DLIB_EMBEDDING)
        embedder = load_embedder(settings)
        assert embedder is not None
        if settings.network in _UNCALIBRATED:
            logger.warning(
                "%s's scores are not calibrated: run `face3d calibrate`", settings.network
            )
        self._embedder, self._floor = embedder, settings.floor
        self.key = f"{self.name}-{_VERSION}-{embedder.key}"

    def embed(self, sample: Sample) -> Array | None:
        """A unit vector, or None for a sample with no picture."""
        chip = aligned_chip(sample, self._embedder)
        return None if chip is None else unit(self._embedder(chip[None])[0])

    def template(self, samples: Sequence[Sample]) -> Template:
        found = {
            place: self.embed(samples[place]) for place in spread_over(len(samples), MOST_SAMPLES)
        }
        usable = {place: vector for place, vector in found.items() if vector is not None}
        embeddings = np.array([*usable.values()], np.float32).reshape(-1, self._embedder.dimensions)
        return {
            "descriptor": unit(embeddings.sum(axis=0)),
            "embeddings": embeddings,
            "samples": np.array([*usable], np.int64),
            "pixels": np.array([samples[place].pixel_size for place in usable]),
        }

    def match(self, looks: Sequence[Sample], people: People) -> list[Candidate]:
        """Only the newest look counts, as in the thesis; the pipeline blends checks over time."""
        embedding = self.embed(looks[-1])
        if embedding is None:
            return []
        found = (
            self._candidate(name, embedding, looks[-1].pixel_size, people)
            for name in people.shortlist(embedding, _SHORTLIST)
        )
        candidates = sorted(filter(None, found), key=lambda one: -one.score)[:_CLASSES]
        classes = [people.template(candidate.name)["embeddings"] for candidate in candidates]
        if len(classes) < 2 or svm.confidences(classes, embedding)[0] >= self._floor:
            return candidates
        # Everyone loses the same, so the order stays and nobody is left with the score for a name.
        loss = min(candidates[1].score, 0.0) - candidates[0].score
        return [replace(c, score=c.score + loss, cues=c.cues | {"svm": loss}) for c in candidates]

    def _candidate(
        self, name: str, embedding: Array, pixel: float, people: People
    ) -> Candidate | None:
        template = people.template(name)
        if not len(template["embeddings"]):
            return None
        nearest, cosine, terms = compare(embedding, pixel, template)
        if self._embedder.network in _UNCALIBRATED:
            middle, slope = _UNCALIBRATED[self._embedder.network]
            parts = {"embedding": slope * (cosine - middle)}
        else:
            parts = cues(self.name, terms)
        sample = people.sample_ids(name)[template["samples"][nearest]]
        return Candidate(name, sum(parts.values()), parts, sample)


def compare(embedding: Array, pixel: float, template: Template) -> tuple[int, float, Terms]:
    """The nearest of a person's embeddings, its cosine, and the terms of its score."""
    cosines = template["embeddings"] @ embedding
    nearest = int(cosines.argmax())
    cosine, coarser = float(cosines[nearest]), max(pixel, float(template["pixels"][nearest]))
    return nearest, cosine, embedding_terms(cosine, coarser)
