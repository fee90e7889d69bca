"""The terms of the scores of the thesis's three methods."""

import math
from dataclasses import dataclass

from face3d.frame import Array
from face3d.matching.score_tables import Terms, log_within, weigh
from face3d.registration.agreement import Agreement

FILE = "thesis_scores.json"
SMALLEST_AREA = 0.003  # weighted square metres; a whole face has about 0.012


@dataclass(frozen=True, eq=False)
class Conditions:
    """How a face was captured. Two captures that are alike agree better, whoever they show."""

    noise: float
    pixel: float
    view: Array


def registration_terms(fit: Agreement, model: Conditions, probe: Conditions) -> Terms | None:
    """The terms for two registered faces. None if they overlap too little to be compared."""
    if fit.area < SMALLEST_AREA:
        return None
    terms = {
        "shape": -log_within(fit.geometric_error, 0.0004, 0.02, 0.0015),
        "angle": min(math.acos(min(max(float(model.view @ probe.view), -1.0), 1.0)), 0.8),
        "noise": log_within(math.hypot(model.noise, probe.noise), 0.0003, 0.003, 0.0015),
        "resolution": log_within(max(model.pixel, probe.pixel), 0.0012, 0.005, 0.0025),
    }
    if fit.correlation is not None:
        terms["intensity"] = math.atanh(min(max(fit.correlation, -0.98), 0.98))
    return terms


def embedding_terms(cosine: float, pixel: float) -> Terms:
    """The terms for two embeddings, of which the coarser had pixels of `pixel` metres."""
    return {
        "embedding": -log_within(1.0 - cosine, 0.004, 2.0, 0.05),
        "resolution": log_within(pixel, 0.002, 0.008, 0.0025),
    }


def table_for(method: str, terms: Terms) -> str:
    """A comparison of shape alone has weights of its own."""
    return f"{method}, shape alone" if "shape" in terms and "intensity" not in terms else method


def cues(method: str, terms: Terms) -> dict[str, float]:
    """The parts of the score, which is their sum: what was compared, and how hard that was."""
    return weigh(FILE, table_for(method, terms), terms)
