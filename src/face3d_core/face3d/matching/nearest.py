"""Nearest neighbour among embeddings, which all the theses' methods with a network share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from face3d.face import Candidate, Template
from face3d.frame import Array, Sample
from face3d.matching.people import People
from face3d.matching.thesis_samples import chosen_places
from face3d.matching.thesis_score import (
    Terms,
    angle_term,
    best_first,
    cues,
    embedding_terms,
    log_size,
    ranking_only,
)
from face3d.registration.appearance import unit

_SHORTLIST = 32
_VERSION = 4  # of the templates


@dataclass(frozen=True)
class Neighbour:
    """The sample of one person that is nearest to a face."""

    sample: int  # its place among the person's samples
    is_photo: bool
    cosine: float
    terms: Terms


class NearestNeighbour(ABC):
    # A face may have several embeddings. The first of these that both faces have is compared.
    cue_names: tuple[str, ...] = ("embedding",)

    def __init__(self, name: str, weights_key: str) -> None:
        self.name, self.key = name, f"{name}-{_VERSION}-{weights_key}"

    @abstractmethod
    def embed(self, sample: Sample) -> Array:
        """A unit vector for each cue, or zeros where the sample lacks it."""

    def probe(self, looks: Sequence[Sample]) -> Array:
        """Only the newest look counts, as in the theses; the pipeline blends checks over time."""
        return self.embed(looks[-1])

    def picture(self, look: Sample) -> Sample:
        return look

    def template(self, samples: Sequence[Sample]) -> Template:
        places = chosen_places(samples)
        embeddings = np.array([self.embed(samples[place]) for place in places], np.float32)
        return {
            "descriptor": np.concatenate([unit(total) for total in embeddings.sum(axis=0)]),
            "embeddings": embeddings,
            "samples": np.array(places),
            "photos": np.array([samples[place].is_photo for place in places]),
            "pixels": np.array([samples[place].pixel_size for place in places]),
            "size": np.array(log_size([samples[place] for place in places])),
            "views": np.array([samples[place].view for place in places]),
        }

    def match(self, looks: Sequence[Sample], people: People) -> list[Candidate]:
        return self.candidates(self.probe(looks), looks[-1], people)

    def candidates(self, probe: Array, look: Sample, people: People) -> list[Candidate]:
        """Best first."""
        names, found = [], []
        for cue in np.flatnonzero(probe.any(axis=1)):
            query = np.zeros_like(probe)
            query[cue] = probe[cue]
            names += people.shortlist(query.ravel(), _SHORTLIST)
        for name in dict.fromkeys(names):
            if (nearest := self.nearest(probe, look, people.template(name))) is None:
                continue
            parts = self.weigh(nearest, look)
            if nearest.is_photo != look.is_photo:
                parts = ranking_only(parts)
            sample = people.sample_ids(name)[nearest.sample]
            found.append(Candidate(name, sum(parts.values()), parts, sample))
        return best_first(found, look, people)

    def nearest(self, probe: Array, look: Sample, template: Template) -> Neighbour | None:
        """Among the person's samples from the same kind of camera as `look`, if there are any."""
        # Samples x cues.
        shared = np.asarray(template["embeddings"].any(axis=2) & probe.any(axis=1))
        if (alike := shared & (template["photos"] == look.is_photo)[:, None]).any():
            shared = alike
        if not shared.any():
            return None
        cue = int(shared.nonzero()[1].min())
        rows = np.flatnonzero(shared[:, cue])
        theirs = template["embeddings"][rows, cue]
        row = rows[(theirs @ probe[cue]).argmax()]
        cosine = self.likeness(probe[cue], theirs)
        terms = embedding_terms(
            self.cue_names[cue], cosine, max(look.pixel_size, float(template["pixels"][row]))
        )
        # A face is much like its mirror image, so the other side is no harder a view.
        either = np.array([look.view, look.view * (-1, 1, 1)])
        terms |= angle_term(float((template["views"][rows] @ either.T).max()))
        return Neighbour(
            int(template["samples"][row]), bool(template["photos"][row]), cosine, terms
        )

    def likeness(self, embedding: Array, theirs: Array) -> float:
        return float((theirs @ embedding).max())

    def weigh(self, nearest: Neighbour, look: Sample) -> dict[str, float]:
        return cues(self.name, nearest.terms, look.is_photo)
