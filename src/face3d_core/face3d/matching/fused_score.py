"""The terms of the `fused` method's score, for each amount of evidence that there can be."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from face3d.face import Candidate
from face3d.frame import Array
from face3d.matching.score_tables import Terms, log_within
from face3d.matching.signature import (
    DESCRIPTOR,
    EMBEDDING,
    HAS_DESCRIPTOR,
    HAS_EMBEDDING,
    HAS_SHAPE,
    SHAPE,
    SQUARE,
)
from face3d.registration.agreement import Agreement

FILE = "fused_scores.json"
_APART = 2.5  # the usual squared distance between two people's embeddings
_PRIOR = 3.0  # how many enrolled people the usual values count for
_FAR_AHEAD = 9.0  # about one stranger in 10,000 has such a lead in a large simulated gallery
_VARIED_LOOKS, _VARIED_ANGLE = 4, math.radians(15)  # an enrolment that shape alone can rely on


def fused_terms(
    probe: Array, person: Array, others: Array, angle: float, register: Callable[[], Agreement]
) -> tuple[str, Terms]:
    """The table of weights that applies, and its terms.

    The first three are signatures; `others` is the sum of everyone else's. `angle` lies between the
    probe's view and the person's nearest sample, which `register` aligns it with.
    """
    if probe[HAS_EMBEDDING] and person[HAS_EMBEDDING]:
        return "embedding", embedding_terms(probe, person, others, angle)
    # Without the embedding, colored ICP is worth its time.
    fit, lit = register(), bool(probe[HAS_DESCRIPTOR] and person[HAS_DESCRIPTOR])
    part, count = (DESCRIPTOR, others[HAS_DESCRIPTOR]) if lit else (SHAPE, others[HAS_SHAPE])
    return "intensity" if lit else "shape", _angle_term(angle) | {
        "descriptor" if lit else "shape": -math.log(
            (1.02 - float(probe[part] @ person[part])) / 0.5
        ),
        "registration": -log_within(fit.geometric_error, 0.0005, 0.006, 0.002),
        **({"intensity": (fit.correlation or 0.0) - 0.5} if lit else {}),
        "crowd": max(float(probe[part] @ others[part]) / (_PRIOR + float(count)), 0.2),
        "lone": _PRIOR / (_PRIOR + float(count)),
    }


def embedding_terms(probe: Array, person: Array, others: Array, angle: float) -> Terms:
    gap = probe[EMBEDDING] - person[EMBEDDING]
    own, theirs = _remoteness(probe, others), _remoteness(person, others)
    return _angle_term(angle) | {
        "descriptor": float(probe[DESCRIPTOR] @ person[DESCRIPTOR]) - 0.5,
        "shape": float(probe[SHAPE] @ person[SHAPE]) - 0.5,
        "embedding": -log_within(float(gap @ gap), 0.05, 20.0, _APART),
        # Where everyone looks alike, a likeness says less. The opposite earns nothing: the one
        # person of a group in a gallery of others would lend their name to that whole group.
        "crowd": min(own, 0.0),
        # A hard look is further from everyone, this person included.
        "strain": min(max(own - theirs, -0.3), 0.3),
        "lone": _PRIOR / (_PRIOR + float(others[HAS_EMBEDDING])),
    }


def trust(table: str, views: Array) -> float:
    """The share of a favourable score that counts, for a person enrolled from these views.

    In depth alone, one look can fit a look-alike better than it fits its own person. Such pairs
    are too rare to calibrate on, so the score is halved.
    """
    if table != "shape":
        return 1.0
    widest = math.acos(min(max(float(np.min(views @ views.T)), -1.0), 1.0))
    return 0.5 + 0.5 * min((len(views) - 1) / (_VARIED_LOOKS - 1), widest / _VARIED_ANGLE, 1.0)


def _angle_term(angle: float) -> Terms:
    """A first few degrees between the views cost more likeness than the last few do."""
    return {"angle": math.sin(1.3 * min(angle, 1.2))}


def mark_standing_out(shortlist: list[Candidate]) -> list[Candidate]:
    """Marks whoever is far more like the face than the rest are, whatever the conditions.

    A stranger's best fit in a large gallery has others close behind it.
    """
    if len(shortlist) < 2 or not all("embedding" in each.cues for each in shortlist):
        return shortlist
    likeness = [each.score - each.cues["conditions"] for each in shortlist]
    needed = sorted(likeness)[-2] + _FAR_AHEAD
    pairs = zip(shortlist, likeness, strict=True)
    return [replace(each, stands_out=own >= needed) for each, own in pairs]


def _remoteness(signature: Array, others: Array) -> float:
    """The log of an embedding's mean squared distance to the others', against the usual one."""
    count = others[HAS_EMBEDDING]
    total = (
        count * signature[SQUARE] - 2 * signature[EMBEDDING] @ others[EMBEDDING] + others[SQUARE]
    )
    return math.log((float(total) / _APART + _PRIOR) / (float(count) + _PRIOR))
