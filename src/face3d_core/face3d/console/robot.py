"""What Live and Recent need of the running nodes. `face3d_console` provides it, over ROS."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Protocol

from face3d.face import Candidate


class State(StrEnum):
    CONNECTING = "connecting"
    ABSENT = "absent"  # no recogniser is running
    PAUSED = "paused"
    BLIND = "blind"  # it runs, but gets no frames
    WATCHING = "watching"


@dataclass(frozen=True)
class FaceInView:
    id: str  # never another face's, even after the recogniser restarts
    status: str
    name: str
    reason: str
    box: tuple[float, float, float, float]  # left, top, width, height, as shares of the picture


@dataclass(frozen=True)
class View:
    state: State
    trouble: str = ""  # in the nodes' own words
    gallery: str = ""  # the recogniser's file
    rate: float = 0.0  # frames a second
    number: int = 0  # of the picture
    picture: bytes = b""  # JPEG; empty if there is no new one
    faces: Sequence[FaceInView] = ()


@dataclass(frozen=True)
class Naming:
    """Under what name a face is to be stored."""

    name: str
    spoken: str = ""
    expires: str = ""  # as users type it; empty leaves it as it is
    force: bool = False


@dataclass(frozen=True)
class Stored:
    samples: int
    warning: str


@dataclass(frozen=True)
class RecentVisit:
    id: str
    began: datetime
    ended: datetime
    status: str
    name: str
    person_id: str
    visitor: str
    picture: bytes  # PNG


@dataclass(frozen=True)
class Why:
    visit: RecentVisit
    reason: str
    threshold: float
    candidates: Sequence[Candidate]  # the first has its cues and sample
    sample_picture: bytes  # PNG; empty if nobody was compared
    residual: float | None  # metres; None if the clouds do not overlap
    residual_picture: bytes


class Robot(Protocol):
    """Any thread may call these. They block, and raise a `Face3dError` for a refusal."""

    def view(self, after: int) -> View:
        """Waits a moment for a picture other than number `after`. Nothing is made unasked."""

    def set_paused(self, paused: bool) -> None: ...

    def set_threshold(self, threshold: float) -> None: ...

    def enrol(self, face: str, naming: Naming) -> Stored:
        """From the looks that the face has had so far."""

    def guide(self, face: str, naming: Naming, tell: Callable[[float, str], None]) -> Stored:
        """`tell` gets the progress and a hint, again and again. If it raises, nothing is stored."""

    def visits(self) -> list[RecentVisit]:
        """Newest first."""

    def explain(self, visit: str) -> Why: ...

    def enrol_visit(self, visit: str, naming: Naming) -> Stored: ...
