"""What has been learnt about who one tracked face is."""

import math
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace

from face3d.face import Candidate
from face3d.frame import Sample

_LOOKS = 5  # that one check takes in
_NEW_SHARE = 0.6  # of a score that comes from the latest check


class Evidence:
    def __init__(self, nameable: bool = False) -> None:
        self.nameable = nameable  # as every sighting in it was
        self.looks: deque[Sample] = deque(maxlen=_LOOKS)
        self.candidates: list[Candidate] | None = None  # best first; None before the first check
        self.name: str | None = None  # that the face was given last
        self.settled = False  # it was last found to be recognized or unknown
        self.checked = -math.inf  # when the last check began
        self.pixel_size = math.inf  # of its newest look
        self.pending: Future[list[Candidate]] | None = None
        self._comparable = True  # the last check was against the same people as the next will be

    def add(self, latest: list[Candidate]) -> None:
        """Blend in a check. Checks of one face share their errors, so they never add up."""
        if self.candidates and self._comparable:
            before = {candidate.name: candidate for candidate in self.candidates}
            latest = [_blend(before.get(new.name), new) for new in latest]
        self._comparable = True
        self.candidates = sorted(latest, key=lambda candidate: -candidate.score)

    def gallery_changed(self, touched: Callable[[str], bool]) -> None:
        """Check again at once, and until then say nothing that may no longer hold."""
        self.pending, self.checked, self._comparable = None, -math.inf, False
        if self.name is None or touched(self.name):
            self.candidates, self.name = None, None
        elif self.candidates:
            self.candidates = [c for c in self.candidates if not touched(c.name)]


def _blend(old: Candidate | None, new: Candidate) -> Candidate:
    # Someone who was not even shortlisted before had nothing in their favour.
    before = min(new.score, 0.0) if old is None else old.score
    # A check that speaks against a person takes full effect at once.
    if new.score < min(before, 0.0):
        return new
    earlier = (1 - _NEW_SHARE) * (before - new.score)
    return replace(new, score=new.score + earlier, cues=new.cues | {"earlier": earlier})
