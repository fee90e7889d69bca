"""A visit: one face's stay in a bag, known by its times and path and not by any method's track."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from face3d.config import Config
from face3d.errors import Face3dError
from face3d.evaluation.grouping import clearest, group_by_face, usable
from face3d.evaluation.trials import Kind
from face3d.face import Face, Status
from face3d.frame import Array, Frame, Sample
from face3d.io.formats.png import encode_png
from face3d.pipeline import Pipeline
from face3d.views.annotated import thumbnail

REACH = 0.25  # metres from its path within which a face is a visit's
SLACK = 0.006  # seconds: a labels file rounds its times
_STEP = 0.2  # seconds between the points of a path, at least
_MOST_POINTS = 400  # keeps a path well inside a spreadsheet's cell
_FEWEST_FRAMES = 3  # for a face that was never named
_JUMP = 1.0  # seconds


@dataclass(frozen=True, eq=False)
class Visit:
    id: str
    bag: Path
    origin: float  # the stamp from which its times count
    start: float
    end: float
    path: Array  # rows of time, x, y, z: the nose tip in the sensor's frame
    kind: Kind | None  # None is `skip`; ENROLLED stands for any name, in the gallery or not
    name: str = ""
    group: str = ""  # if several visits share a label, the id of the one that carries it

    def covers(self, stamp: float) -> bool:
        return self.start - SLACK <= stamp - self.origin <= self.end + SLACK

    def gap(self, stamp: float, position: Array) -> float:
        """Metres from where the visitor was at `stamp`."""
        times, *axes = self.path.T
        return math.dist(position, [np.interp(stamp - self.origin, times, axis) for axis in axes])


@dataclass(eq=False)
class SeenVisit:
    """A visit as one run of the recogniser saw it."""

    bag: Path
    origin: float
    points: list[list[float]] = field(default_factory=list)
    statuses: Counter[Status] = field(default_factory=Counter)
    name: str | None = None
    score: float = -math.inf  # the best of any candidate, or of `name` if there is one
    pictures: dict[str, bytes] = field(default_factory=dict)
    recorded: list[str] = field(default_factory=list)  # names that the robot gave at the time
    looks: list[Sample] = field(default_factory=list)
    same_as: int | None = None  # the number of the visit whose label this one takes
    _nearest: float = math.inf

    def add(self, frame: Frame, face: Face) -> None:
        point = [frame.stamp - self.origin, *map(float, face.position)]
        if len(self.points) > 1 and self.points[-1][0] - self.points[-2][0] < _STEP:
            self.points.pop()
        self.points.append(point)
        self.statuses[face.status] += 1
        self.name = face.name or self.name
        self.looks = clearest(self.looks + usable(face))
        score = face.candidates[0].score if face.candidates else -math.inf
        shots = {"first": not self.pictures, "best": score > self.score}
        if (distance := math.hypot(*face.position)) < self._nearest - 0.05:
            self._nearest, shots["nearest"] = distance, True
        self.score = max(score, self.score)
        if any(shots.values()):
            picture = encode_png(thumbnail(frame, face))
            self.pictures |= {key: picture for key, wanted in shots.items() if wanted}

    def visit(self, number: int) -> Visit:
        """Labelled with the recogniser's own opinion."""
        path = np.array(self.points)
        path = path[np.unique(np.linspace(0, len(path) - 1, _MOST_POINTS).round().astype(int))]
        fake, unknown = self.statuses[Status.FAKE], self.statuses[Status.UNKNOWN]
        kind = Kind.SPOOF if fake > unknown else Kind.STRANGER if unknown else None
        kind, name = (Kind.ENROLLED, self.name) if self.name else (kind, "")
        return Visit(str(number), self.bag, self.origin, path[0, 0], path[-1, 0], path, kind, name)


def in_order(frames: Iterable[Frame], bag: Path) -> Iterator[Frame]:
    """Refuses a bag in which one stamp could mean two moments."""
    latest = -math.inf
    for frame in frames:
        if frame.stamp < latest - _JUMP:
            raise Face3dError(
                f"{bag}: its stamps jump back {latest - frame.stamp:.1f} s at frame {frame.label}, "
                "so visits cannot be told apart by time; name its files one by one"
            )
        latest = max(latest, frame.stamp)
        yield frame


def find_visits(pipeline: Pipeline, frames: Iterable[Frame], bag: Path) -> list[SeenVisit]:
    """A visit for each track, and a new one whenever a track changes its name."""
    pipeline.reset()
    current: dict[int, SeenVisit] = {}
    found: list[SeenVisit] = []
    origin = None
    for frame in in_order(frames, bag):
        origin = round(frame.stamp, 3) if origin is None else origin
        for face in pipeline.process(frame):
            seen_visit = current.get(face.track)
            if seen_visit is None or len({face.name, seen_visit.name} - {None}) > 1:
                current[face.track] = seen_visit = SeenVisit(bag, origin)
                found.append(seen_visit)
            seen_visit.add(frame, face)
    return [s for s in found if s.name or s.statuses.total() >= _FEWEST_FRAMES]


def link_returns(seen_visits: Sequence[SeenVisit], config: Config) -> None:
    """Set `same_as`, so that one visit of each face is left to label. They are numbered from 1."""
    visits = {str(n): (s.visit(n), s) for n, s in enumerate(seen_visits, 1)}
    real = {key: s.looks for key, (visit, s) in visits.items() if visit.kind is not Kind.SPOOF}
    groups = group_by_face(real, config)
    carriers: dict[str, str] = {}
    # The label goes on the earliest of those about which the recogniser has most to say.
    for key in sorted(real, key=lambda key: (not visits[key][0].name, not visits[key][0].kind)):
        if (carrier := carriers.setdefault(groups.of[key], key)) != key:
            visits[key][1].same_as = int(carrier)


def assign(stamp: float, positions: Sequence[Array], visits: Sequence[Visit]) -> dict[Visit, int]:
    """Which of a frame's faces is each visit's, nearest pairs first. `visits` cover `stamp`."""
    pairs = [(v.gap(stamp, at), i, v) for v in visits for i, at in enumerate(positions)]
    chosen: dict[Visit, int] = {}
    for gap, index, visit in sorted(pairs, key=lambda pair: pair[0]):
        if gap < REACH and visit not in chosen and index not in chosen.values():
            chosen[visit] = index
    return chosen


class Timetable:
    """The visits under way at each stamp, for stamps that mostly rise."""

    def __init__(self, visits: Iterable[Visit]) -> None:
        self._coming = sorted(visits, key=lambda visit: -(visit.origin + visit.start))
        self._begun: list[Visit] = []

    def at(self, stamp: float) -> list[Visit]:
        while self._coming and self._coming[-1].origin + self._coming[-1].start < stamp + _JUMP:
            self._begun.append(self._coming.pop())
        self._begun = [visit for visit in self._begun if visit.origin + visit.end > stamp - _JUMP]
        return [visit for visit in self._begun if visit.covers(stamp)]
