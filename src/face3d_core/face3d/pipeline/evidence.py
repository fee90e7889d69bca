"""What has been learnt about who one tracked face is, and when to ask again."""

import math
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future, wait
from dataclasses import replace

from face3d.config.decision import DecisionSettings
from face3d.face import Candidate, Status
from face3d.frame import Sample
from face3d.matching.quality import Flaw
from face3d.pipeline.decision import Verdict, decide

_LOOKS = 5  # that one check takes in
_NEW_SHARE = 0.6  # of a score that comes from the latest check
_NEAR = 4.0  # a score within this of what a name needs may soon be on the other side of it
_NAMELESS, _SURELY_NAMED = 2, 4  # the longest waits between a lone face's checks, in periods
# A nameless face is checked again once it has come near enough to gain the score that it lacks, at
# so much for each log of its pixels' size, but within these shares of its distance.
_GAIN, _NEARER = 25.0, (0.6, 0.93)
_TURNED = 0.1  # or once the cosine of its angle from the front has risen by this
_ENTERED = 1.3  # or once so much more of its head lies within the image
# Seconds for which a frame waits for the first check of a new face. With the search for that face,
# it is still answered before the next frame at 30 Hz.
_PATIENCE = 0.018
Match = Callable[[list[Sample]], list[Candidate]]


class Evidence:
    def __init__(self, nameable: bool = False) -> None:
        self.nameable = nameable  # as every sighting in it was
        self.candidates: list[Candidate] | None = None  # best first; None before the first check
        self.name: str | None = None  # that the face was given last
        self._looks: deque[Sample] = deque(maxlen=_LOOKS)
        self._verdict: Verdict | None = None
        self._grounds: tuple[object, ...] = ()  # that it was reached on
        self._repeats = 0  # checks in a row that have changed neither its status nor its name
        self._lead = -math.inf  # of the best score over what a name needs
        self._flawed = False  # the last check's picture was, which may soon pass
        self._checked = -math.inf  # when the last check began
        self.judged: Sample | None = None  # the look that `candidates` last took in
        self._asked: Sample | None = None  # the one that the last check began with
        self._pending: Future[list[Candidate]] | None = None
        self._comparable = True  # the last check was against the same people as the next will be

    def see(self, look: Sample) -> None:
        self._looks.append(look)

    def due(self, clock: float, period: float, faces: int) -> bool:
        """Whether to check now, among so many `faces`. Those in no doubt wait, and take turns."""
        if self._pending is not None:
            return False
        if self.name is not None:
            periods: float = max(_SURELY_NAMED, 2 * faces) if self._lead > _NEAR else 1
        elif self._lead > -_NEAR or self._flawed:
            periods = min(2 ** (min(self._repeats, 8) - 1), _NAMELESS)
        else:
            periods = max(_NAMELESS, faces / 2)
        return clock - self._checked > periods * period - 1e-3 or self._is_clearer()

    def _is_clearer(self) -> bool:
        """Whether a face that may be named, but is not, now shows much more than it did."""
        if not self.nameable or self.name is not None or self._asked is None:
            return False
        now, then = self._looks[-1], self._asked
        nearer = min(max(math.exp(min(self._lead, 0) / _GAIN), _NEARER[0]), _NEARER[1])
        return (
            now.pixel_size < nearer * then.pixel_size
            or now.view[2] > then.view[2] + _TURNED
            or _area(now) > _ENTERED * _area(then)
        )

    def check(self, clock: float, match: Match, executor: Executor | None) -> None:
        """Match the latest looks: at once, or on `executor` for `collect` to take in."""
        self._checked, self._asked = clock, self._looks[-1]
        if executor is None:
            self.add(match(list(self._looks)))
            return
        self._pending = executor.submit(match, list(self._looks))
        if self.candidates is None:
            wait([self._pending], _PATIENCE)

    def collect(self) -> None:
        if self._pending is not None and self._pending.done():
            finished, self._pending = self._pending, None
            self.add(finished.result())

    def add(self, latest: list[Candidate]) -> None:
        """Blend in a check. Checks of one face share their errors, so they never add up."""
        if self.candidates and self._comparable:
            before = {candidate.name: candidate for candidate in self.candidates}
            latest = [_blend(before.get(new.name), new) for new in latest]
        self._comparable, self.judged, self._repeats = True, self._asked, self._repeats + 1
        self.candidates = sorted(latest, key=lambda candidate: -candidate.score)

    def judge(
        self, people: int, settings: DecisionSettings, hindrance: Callable[[Sample], str | None]
    ) -> Verdict:
        """The status of a face that may be named. It sets `name`."""
        if self.candidates is None:
            return Verdict(Status.UNCERTAIN, "the face has not been checked yet")
        # Between checks it would come out the same in every frame.
        grounds = self.candidates, self.judged, people, settings, self.name
        if self._verdict is None or grounds != self._grounds:
            self._verdict, self._grounds = self._decide(people, settings, hindrance), grounds
        return self._verdict

    def _decide(
        self, people: int, settings: DecisionSettings, hindrance: Callable[[Sample], str | None]
    ) -> Verdict:
        assert self.candidates is not None
        why = hindrance(self.judged) if self.judged else None
        verdict = decide(self.candidates, people, settings, self.name, why)
        name = self.candidates[0].name if verdict.status is Status.RECOGNIZED else None
        if self._verdict is None or (verdict.status, name) != (self._verdict.status, self.name):
            self.name, self._repeats = name, 0
        best = self.candidates[0].score if self.candidates else -math.inf
        self._lead, self._flawed = best - settings.needed(people), isinstance(why, Flaw)
        return verdict

    def gallery_changed(self, follow: Callable[[list[Candidate]], list[Candidate]]) -> None:
        """Check again at once, and until then say nothing that may no longer hold.

        `follow` gives those of some candidates who are still enrolled, under their names of now.
        """
        self._pending, self._checked, self._comparable = None, -math.inf, False
        candidates = self.candidates or []
        if named := follow([each for each in candidates[:1] if each.name == self.name]):
            self.candidates, self.name = follow(candidates), named[0].name
        else:
            self.candidates, self.name = None, None


def _area(look: Sample) -> float:
    return look.frame.depth.size * look.pixel_size**2


def _blend(old: Candidate | None, new: Candidate) -> Candidate:
    # Someone who was not even shortlisted before had nothing in their favour.
    before = min(new.score, 0.0) if old is None else old.score
    # A check that speaks against a person takes full effect at once.
    if new.score < min(before, 0.0):
        return new
    earlier = (1 - _NEW_SHARE) * (before - new.score)
    return replace(new, score=new.score + earlier, cues=new.cues | {"earlier": earlier})
