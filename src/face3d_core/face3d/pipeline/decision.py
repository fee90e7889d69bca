"""From scores to a status."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from face3d.config.decision import DecisionSettings
from face3d.face import Candidate, Status

_CHANCE = 3.0  # this far below the log of a gallery's size lies a stranger's usual best score


@dataclass(frozen=True)
class Verdict:
    status: Status
    reason: str
    confidence: float = 0.0


def decide(
    candidates: Sequence[Candidate],
    people: int,
    settings: DecisionSettings,
    held: str | None = None,
    hindrance: str | None = None,
) -> Verdict:
    """The status of a real face. The name it `held` already needs only half the score to stay.

    A look with a `hindrance` may earn a name, but its failure to fit anyone proves nothing.
    """
    if not people:
        return Verdict(Status.UNKNOWN, "nobody is enrolled")
    if not candidates:
        return Verdict(Status.UNCERTAIN, hindrance or "too little of the face could be compared")
    best, needed = candidates[0], settings.needed(people)
    # Before looking, a face is as likely to be a stranger's as to be anyone's in the gallery.
    odds = [math.log(people), *(candidate.score for candidate in candidates)]
    confidence = 1.0 / sum(math.exp(min(other - best.score, 50.0)) for other in odds)
    if best.name == held:
        needed = min(needed, needed / 2)
    if best.score < needed and hindrance:
        return Verdict(Status.UNCERTAIN, hindrance, confidence)
    if best.score < min(needed, max(math.log(people) - _CHANCE, 0.0)):
        return Verdict(Status.UNKNOWN, "the face fits nobody who is enrolled", confidence)
    if best.score < needed:
        return Verdict(Status.UNCERTAIN, f"a name needs a score of {needed:.1f}", confidence)
    if len(candidates) > 1 and best.score - candidates[1].score < settings.margin:
        return Verdict(
            Status.UNCERTAIN, f"a name needs a lead of {settings.margin:.1f}", confidence
        )
    return Verdict(Status.RECOGNIZED, "one person fits, and well enough", confidence)
