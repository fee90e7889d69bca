"""The default method: several cues, each weighed by how much of the face it saw."""

import hashlib
from collections.abc import Sequence

import numpy as np

from face3d import weights
from face3d.face import Candidate
from face3d.frame import Sample
from face3d.matching.appearance import appearance, unit
from face3d.matching.embedding_settings import EmbeddingSettings
from face3d.matching.matcher import Template
from face3d.matching.people import People


class Fused:
    def __init__(self, settings: EmbeddingSettings) -> None:
        digest = hashlib.sha256((weights.FOLDER / "descriptor.onnx").read_bytes())
        self.key = f"fused-{digest.hexdigest()[:16]}"

    def template(self, samples: Sequence[Sample]) -> Template:
        return {"descriptor": unit(np.sum([appearance(s).descriptor for s in samples], axis=0))}

    def match(self, looks: Sequence[Sample], people: People) -> list[Candidate]:
        descriptor = self.template(looks)["descriptor"]
        candidates = []
        for name in people.shortlist(descriptor, 5):
            score = 40 * (float(people.template(name)["descriptor"] @ descriptor) - 0.62)
            candidates.append(
                Candidate(name, score, {"descriptor": score}, people.sample_ids(name)[0])
            )
        return candidates
