"""What `colored_icp` and `projection_25d` share: a person's models, the shortlist and the score."""

import hashlib
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from face3d.config.thesis import ThesisSettings
from face3d.face import Candidate, Template
from face3d.frame import Array, Sample
from face3d.matching.people import People
from face3d.matching.thesis_samples import chosen_places
from face3d.matching.thesis_score import (
    Conditions,
    Terms,
    best_first,
    cues,
    log_size,
    ranking_only,
    registration_terms,
)
from face3d.models import weights
from face3d.photos.sample import draped
from face3d.registration.agreement import Agreement
from face3d.registration.appearance import appearance, unit
from face3d.registration.icp import register
from face3d.registration.pairwise import Prepared

_USUAL_SHADE = 0.8  # stands in where there is no intensity to compare
_VERSION = 4  # of the templates


@dataclass(frozen=True)
class Trial:
    """A face against one model of one person."""

    sample: int  # the model's place among the person's samples
    similarity: float
    terms: Terms


class Look(Prepared):
    """A prepared face that knows how it was captured."""

    def __init__(self, sample: Sample, settings: ThesisSettings) -> None:
        super().__init__(draped(sample), settings)
        scan = self.scan
        self.conditions = Conditions(scan.noise, scan.pixel, scan.view, sample.is_photo)


class RegistrationMethod(ABC):
    name: str

    def __init__(self, settings: ThesisSettings, geometric_weight: float) -> None:
        self.settings, self.geometric_weight = settings, geometric_weight
        digest = hashlib.sha256((weights.FOLDER / "descriptor.onnx").read_bytes())
        digest.update(settings.model_dump_json(exclude={"elimination", "shortlist"}).encode())
        self.key = f"{self.name}-{_VERSION}-{digest.hexdigest()[:16]}"

    @abstractmethod
    def store(self, models: Sequence[Prepared], poses: Sequence[Array]) -> Template:
        """What `search` needs of a person's models. `poses` register them to the first."""

    @abstractmethod
    def search(self, probe: Look, templates: Mapping[str, Template]) -> dict[str, list[Trial]]:
        """For each person, the comparisons with `probe` that had enough overlap."""

    def picture(self, look: Sample) -> Sample:
        return look

    def template(self, samples: Sequence[Sample]) -> Template:
        """Someone's photos are used only if they have no measured face."""
        places = chosen_places(samples)
        places = [place for place in places if not samples[place].is_photo] or places
        faces = [Prepared(samples[place], self.settings) for place in places]
        fits = [[register(a.levels, b.target, self.geometric_weight) for a in faces] for b in faces]
        likeness = np.array([[similarity(fit) * fit.fitness for fit in row] for row in fits])
        chosen = representatives(likeness, self.settings.models)
        scans = [faces[i].scan for i in chosen]
        return self.store([faces[i] for i in chosen], [fits[chosen[0]][i].pose for i in chosen]) | {
            "descriptor": unit(np.sum([appearance(samples[i]).descriptor for i in places], axis=0)),
            "samples": np.array([places[i] for i in chosen]),
            "conditions": np.array([[scan.noise, scan.pixel, *scan.view] for scan in scans]),
            "size": np.array(log_size([samples[place] for place in places])),
            "photos": np.array([samples[places[i]].is_photo for i in chosen]),
        }

    def match(self, looks: Sequence[Sample], people: People) -> list[Candidate]:
        """Only the newest look counts, as in the thesis; the pipeline blends checks over time."""
        names = people.names
        if len(names) > self.settings.shortlist:
            descriptor = appearance(draped(looks[-1])).descriptor
            names = people.shortlist(descriptor, self.settings.shortlist)
        templates = {name: people.template(name) for name in names}
        found = self.search(Look(looks[-1], self.settings), templates)
        fits = [self._candidate(n, closest(t), looks[-1], people) for n, t in found.items() if t]
        return best_first(fits, looks[-1], people)

    def _candidate(self, name: str, trial: Trial, look: Sample, people: People) -> Candidate:
        parts = cues(self.name, trial.terms, look.is_photo)
        if people.template(name)["photos"][0] != look.is_photo:
            parts = ranking_only(parts)
        return Candidate(name, sum(parts.values()), parts, people.sample_ids(name)[trial.sample])


def trial(fit: Agreement, template: Template, model: int, probe: Conditions) -> Trial | None:
    noise, pixel, *view = template["conditions"][model]
    theirs = Conditions(noise, pixel, np.array(view), bool(template["photos"][model]))
    if (terms := registration_terms(fit, theirs, probe)) is None:
        return None
    return Trial(int(template["samples"][model]), similarity(fit, "shape" in terms), terms)


def closest(trials: Sequence[Trial]) -> Trial:
    """Not the best score: that would seek out the comparison with most allowance for conditions."""
    return max(trials, key=lambda one: one.similarity)


def similarity(fit: Agreement, by_shape: bool = True) -> float:
    """The thesis's match score, from 0 to 1."""
    shade = _USUAL_SHADE if fit.correlation is None else (1.0 + fit.correlation) / 2
    return shade * math.exp(-fit.geometric_error / 0.01) if by_shape else shade


def representatives(likeness: Array, count: int) -> list[int]:
    """The samples that stand best for the rest; `likeness[i, j]` is how well i stands for j.

    The first, the canonical face, has the best average. Each next one adds most to those before
    it: the best averages alone would be five copies of the front view.
    """
    chosen: list[int] = []
    covered = np.zeros(len(likeness))
    for _ in range(min(count, len(likeness))):
        totals = np.maximum(likeness, covered).sum(axis=1)
        totals[chosen] = -1.0
        chosen.append(int(totals.argmax()))
        covered = np.maximum(covered, likeness[chosen[-1]])
    return chosen
