"""The theses' methods' scores: weighted sums, which `training/calibrate_thesis.py` fits."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from statistics import median

from face3d.face import Candidate
from face3d.frame import Array, Sample
from face3d.matching.people import People
from face3d.models import weights
from face3d.registration.agreement import Agreement
from face3d.registration.size import face_size

FILE, OFFSET = "thesis_scores.json", "offset"
Terms = dict[str, float]
# These say how alike two faces are. All other terms say how hard it was to tell.
_EVIDENCE = ("descriptor", "shape", "intensity", "embedding")
SMALLEST_AREA = 0.003  # weighted square metres; a whole face has about 0.012
_USUAL_SIZE, _ODD_SIZE = 0.08, 50.0  # a log of size; the cost of each unit past it
_MOST_UNTRUSTED = 1.0  # below what a name needs, and below what keeps one


@dataclass(frozen=True, eq=False)
class Conditions:
    """How a face was captured. Two captures that are alike agree better, whoever they show."""

    noise: float
    pixel: float
    view: Array
    is_photo: bool


def registration_terms(fit: Agreement, model: Conditions, probe: Conditions) -> Terms | None:
    """The terms for two registered faces. None if they overlap too little to be compared."""
    if fit.area < SMALLEST_AREA:
        return None
    shade = {}
    if fit.correlation is not None:
        shade = {"intensity": math.atanh(min(max(fit.correlation, -0.98), 0.98))}
    terms = shade | angle_term(float(model.view @ probe.view))
    terms["resolution"] = log_within(max(model.pixel, probe.pixel), 0.0012, 0.005, 0.0025)
    if probe.is_photo:  # its depth is the mean face's, which would favour whoever is most average
        return terms if shade else None
    return terms | {
        "shape": -log_within(fit.geometric_error, 0.0004, 0.02, 0.0015),
        "noise": log_within(math.hypot(model.noise, probe.noise), 0.0003, 0.003, 0.0015),
    }


def angle_term(cosine: float) -> Terms:
    """For two views with this cosine between them."""
    return {"angle": min(math.acos(min(max(cosine, -1.0), 1.0)), 0.8)}


def embedding_terms(cue: str, cosine: float, pixel: float) -> Terms:
    """The terms for two embeddings, of which the coarser had pixels of `pixel` metres."""
    return {
        cue: -log_within(1.0 - cosine, 0.004, 2.0, 0.05),
        "resolution": log_within(pixel, 0.002, 0.008, 0.0025),
    }


def table_for(method: str, terms: Terms, of_photo: bool) -> str:
    """A face in a photo, and a comparison of shape alone, have weights of their own."""
    if of_photo:
        return f"{method}, photos"
    return f"{method}, shape alone" if "shape" in terms and "intensity" not in terms else method


def cues(method: str, terms: Terms, of_photo: bool) -> dict[str, float]:
    """The parts of the score, which is their sum: what was compared, and how hard that was."""
    factors = _tables()[table_for(method, terms, of_photo)]
    parts = {name: factors[name] * terms[name] for name in _EVIDENCE if name in terms}
    rest = sum(factors[name] * value for name, value in terms.items() if name not in parts)
    return parts | {"conditions": factors[OFFSET] + rest}


def log_size(samples: Sequence[Sample]) -> float:
    """Of a face, against the mean one; 0 if it was never measured."""
    sizes = [face_size(sample) for sample in samples if not sample.is_photo]
    return math.log(median(sizes)) if sizes else 0.0


def best_first(found: list[Candidate], look: Sample, people: People) -> list[Candidate]:
    """A wrong focal length stretches all faces alike. Everyone pays for it, so the order stays."""
    found = sorted(found, key=lambda candidate: -candidate.score)
    theirs = float(people.template(found[0].name)["size"]) if found else 0.0
    odd = math.sqrt(max(log_size([look]) * theirs, 0.0)) if abs(theirs) > _USUAL_SIZE else 0.0
    if (loss := _ODD_SIZE * (_USUAL_SIZE - odd)) >= 0:
        return found
    return [replace(c, score=c.score + loss, cues=c.cues | {"size": loss}) for c in found]


def ranking_only(parts: dict[str, float]) -> dict[str, float]:
    """For a photo against a depth frame, which no table is fitted on.

    Scores keep their order, but stay too low for a name.
    """
    over = max(sum(parts.values()), 0.0)
    return parts | {"uncalibrated": _MOST_UNTRUSTED * over / (1 + over) - over}


def log_within(value: float, low: float, high: float, unit: float) -> float:
    """Terms stop where the calibration's data does, so that nothing is judged by extrapolation."""
    return math.log(min(max(value, low), high) / unit)


@cache
def _tables() -> dict[str, dict[str, float]]:
    return dict(json.loads((weights.FOLDER / FILE).read_text(encoding="utf-8")))
