"""A trial: what the recogniser made of one frame whose truth is known."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from face3d.face import Face, Status
from face3d.frame import Frame
from face3d.geometry.rigid import view_angles
from face3d.io.formats.png import encode_png
from face3d.views.annotated import thumbnail


class Kind(StrEnum):
    ENROLLED = "enrolled"
    STRANGER = "stranger"
    SPOOF = "spoof"


@dataclass(frozen=True, slots=True)
class Trial:
    kind: Kind
    person: str  # who it is, or whose picture; empty if nobody knows
    visit: str  # the same for all trials of one recording or visit
    frame: str = ""
    time: float = 0.0  # seconds since the visit began
    still: bool = field(default=False, kw_only=True)  # it is a visit by itself
    colour: bool = field(default=False, kw_only=True)  # from a photo or a colour camera
    status: Status | None = None  # None if no face was found, and then nothing below is set
    name: str | None = None
    top: str | None = None  # the best candidate, whatever the status
    score: float = -math.inf  # of `top`
    threshold: float = math.nan
    reason: str = "no face found"
    distance: float = math.nan
    yaw: float = math.nan
    pitch: float = math.nan
    picture: bytes = field(default=b"", repr=False, compare=False)  # PNG, of a few trials

    @property
    def who(self) -> str:
        """The same for all trials that are known to be of one person."""
        return self.person or self.visit

    @property
    def named_right(self) -> bool:
        return self.kind is Kind.ENROLLED and self.name == self.person

    @property
    def named_wrong(self) -> bool:
        return self.name is not None and not self.named_right

    @property
    def top_right(self) -> bool:
        return self.kind is Kind.ENROLLED and self.top == self.person

    @property
    def severity(self) -> tuple[int, float]:
        """Orders trials from harmless to worst: a wrong name is worse than any missing one."""
        if self.named_wrong:
            return 4, self.score
        if self.kind is not Kind.ENROLLED:
            return int(self.top is not None and self.status is not Status.FAKE), self.score
        if self.top is not None and not self.top_right:
            return 3, self.score
        return (0 if self.named_right else 2), -self.score


def judge(frame: Frame, face: Face | None, truth: Trial) -> Trial:
    """`truth`, with what was made of `frame`."""
    truth = replace(truth, frame=frame.label, colour=frame.colour is not None)
    if face is None:
        return truth
    best = face.candidates[0] if face.candidates else None
    yaw, pitch = view_angles(face.sample.pose)
    return replace(
        truth,
        status=face.status,
        name=face.name,
        top=best.name if best else None,
        score=float(best.score) if best else -math.inf,
        threshold=float(face.threshold),
        reason=face.reason,
        distance=math.hypot(*face.position),
        yaw=yaw,
        pitch=pitch,
    )


class Illustrator:
    """Gives a picture to each trial that is the worst of its visit so far."""

    def __init__(self) -> None:
        self._worst: dict[str, tuple[int, float]] = {}

    def __call__(self, trial: Trial, frame: Frame, face: Face | None) -> Trial:
        if trial.severity <= self._worst.get(trial.visit, (0, math.inf)):
            return trial
        self._worst[trial.visit] = trial.severity
        return replace(trial, picture=encode_png(thumbnail(frame, face)))


def visits_of(trials: Iterable[Trial]) -> Iterator[list[Trial]]:
    groups: dict[str, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(trial.visit, []).append(trial)
    return iter(groups.values())


def by_visit(trials: Iterable[Trial]) -> list[Trial]:
    """One trial for each visit. A single wrong name makes the whole visit wrong."""

    def summary(visit: Sequence[Trial]) -> Trial:
        named = [t for t in visit if t.named_wrong] or [t for t in visit if t.named_right]
        found = [trial for trial in visit if trial.status is not None]
        if not named and 2 * sum(trial.status is Status.FAKE for trial in found) > len(found):
            found = [trial for trial in found if trial.status is Status.FAKE]
        return max(named or found or visit, key=lambda trial: trial.score)

    return [summary(visit) for visit in visits_of(trials)]
