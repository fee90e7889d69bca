"""From scores to a status."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import Field

from face3d.face import Candidate, Status
from face3d.settings import Settings

_MOST_RIVALS = 300  # that count against a candidate who stands out from the whole gallery


class DecisionSettings(Settings):
    threshold: float = Field(
        2.5,
        ge=-20.0,
        le=100.0,
        description="Log-likelihood ratio that a name needs with one person enrolled.",
    )
    margin: float = Field(
        3.0, ge=0.0, le=100.0, description="Lead that a name needs over the next candidate."
    )

    def needed(self, people: int) -> float:
        """The threshold for a gallery: each further person is one more chance of a wrong name."""
        return self.threshold + math.log(max(people, 1))


def rivals(candidates: Sequence[Candidate], people: int) -> int:
    """The size of gallery that the best candidate is judged for."""
    return min(people, _MOST_RIVALS) if candidates and candidates[0].stands_out else people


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
) -> Verdict:
    """The status of a real face. The name it `held` already needs only half the score to stay."""
    if not people:
        return Verdict(Status.UNKNOWN, "nobody is enrolled")
    if not candidates:
        return Verdict(Status.UNCERTAIN, "too little of the face could be compared")
    people = rivals(candidates, people)
    best, needed = candidates[0], settings.needed(people)
    # Before looking, a face is as likely to be a stranger's as to be anyone's in the gallery.
    odds = [math.log(people), *(candidate.score for candidate in candidates)]
    confidence = 1.0 / sum(math.exp(min(other - best.score, 50.0)) for other in odds)
    if best.name == held:
        needed = min(needed, needed / 2)
    if best.score < min(needed, 0.0):
        return Verdict(Status.UNKNOWN, "the face fits nobody who is enrolled", confidence)
    if best.score < needed:
        return Verdict(Status.UNCERTAIN, f"a name needs a score of {needed:.1f}", confidence)
    if len(candidates) > 1 and best.score - candidates[1].score < settings.margin:
        return Verdict(
            Status.UNCERTAIN, f"a name needs a lead of {settings.margin:.1f}", confidence
        )
    return Verdict(Status.RECOGNIZED, "one person fits, and well enough", confidence)
