"""Collects looks at one person from ear to ear, and stores the best of them."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from face3d.enrolment.album import Album, photo_samples
from face3d.enrolment.hints import Hint, main_obstacle, obstacle
from face3d.enrolment.identity import Judge, one_person, same_person, store, turned_away
from face3d.errors import Face3dError
from face3d.frame import Frame, Sample, by_kind
from face3d.geometry.rigid import view_angles
from face3d.pipeline import Pipeline
from face3d.registration.appearance import appearance
from face3d.registration.maps import WEIGHT
from face3d.tracking.liveness import measure_relief
from face3d.tracking.tracker import Tracker

logger = logging.getLogger(__name__)

_SECTOR = 20.0  # degrees of yaw or pitch that count as one view
_FULL_TURN = 40.0  # degrees to either side
_AHEAD = 15.0  # degrees
_FURTHEST_FRONT = 60.0  # degrees; some look must be turned less
_FEWEST_SAMPLES, _NARROWEST = 3, 20.0  # fewer, or within so many degrees, are a thin enrolment
_MOST_RUNS = 100
_MOST_SAMPLES = 20
_MOST_FAKE = 0.1  # of the frames; a real face is misjudged far less often


class Enrolment:
    def __init__(self, pipeline: Pipeline, stills: bool = False) -> None:
        self._pipeline, self._stills = pipeline, stills
        self._tracker = Tracker(pipeline.finder, pipeline.config.tracking)
        self._looks: defaultdict[int, list[Sample]] = defaultdict(list)  # by run of a track
        self._frames: Counter[int] = Counter()
        self._obstacles: Counter[Hint] = Counter()
        self._album: Album | None = None
        self.notes: list[str] = []  # what the user should know of the last commit
        self._ahead, self._left, self._right = False, 0.0, 0.0

    @property
    def count(self) -> int:
        """How many frames have been usable."""
        return self._frames.total() + (self._album.count if self._album else 0)

    @property
    def progress(self) -> float:
        """From 0 to 1, through a look ahead and a turn to each side."""
        return (self._ahead + self._left + self._right) / 3

    def add(self, frame: Frame) -> Hint:
        if frame.colour is not None:
            self._album = self._album or Album(self._pipeline.config)
            taken = self._album.add(frame)
            return taken if isinstance(taken, Hint) else self._next_hint(taken)
        if self._stills:
            self._tracker.reset()
        tracks = self._tracker.update(frame)
        if (hint := obstacle([track.sighting for track in tracks])) is not None:
            self._obstacles[hint] += 1
            return hint
        run, sample = tracks[0].run, tracks[0].sighting.sample
        if run in self._looks or len(self._looks) < _MOST_RUNS:
            self._frames[run] += 1
            self._looks[run] = _best_of([*self._looks[run], sample])
        return self._next_hint(sample)

    def commit(self, name: str, replace: bool = False, force: bool = False) -> int:
        """Store the person, and return with how many samples."""
        judge = Judge(self._pipeline)
        measured = self._album is None or self._frames or self._obstacles
        samples = self._measured(judge) if measured else []
        if self._album is not None:
            samples += photo_samples(self._album.faces(judge.method))
        if min(map(turned_away, samples)) > _FURTHEST_FRONT:
            raise Face3dError(f"the face was never seen from the front: {Hint.LOOK_AHEAD}")
        self.notes = _stored(self._pipeline, judge, name, samples, replace, force)
        return len(samples)

    def _measured(self, judge: Judge) -> list[Sample]:
        if self._obstacles[Hint.FAKE] > _MOST_FAKE * self._frames.total():
            raise Face3dError(f"cannot enrol: {Hint.FAKE}")
        if not self._frames:
            raise Face3dError(f"no usable face to enrol: {main_obstacle(self._obstacles)}")
        groups, sizes = list(self._looks.values()), [self._frames[run] for run in self._looks]
        return _best_of(one_person(judge.method, groups, sizes))

    def _next_hint(self, sample: Sample) -> Hint:
        yaw = view_angles(sample.pose)[0]
        self._ahead |= abs(yaw) < _AHEAD
        self._left = min(max(self._left, yaw / _FULL_TURN), 1.0)
        self._right = min(max(self._right, -yaw / _FULL_TURN), 1.0)
        if not self._ahead:
            return Hint.LOOK_AHEAD
        return (
            Hint.TURN_LEFT if self._left < 1 else Hint.TURN_RIGHT if self._right < 1 else Hint.DONE
        )


def enrol_samples(
    pipeline: Pipeline,
    name: str,
    samples: Sequence[Sample],
    replace: bool = False,
    force: bool = False,
) -> int:
    """Store samples from a file, under the checks that an enrolment has."""
    if any(measure_relief(sample.frame, sample.pose).flat for sample in by_kind(samples)[0]):
        raise Face3dError(f"cannot enrol: {Hint.FAKE}")
    if not samples:
        raise Face3dError(f"no usable face to enrol: {Hint.NO_FACE}")
    judge, (measured, photos) = Judge(pipeline), by_kind(samples)
    sure = set(same_person(judge.method, photos))
    if measured:
        sure.update(one_person(judge.method, [[s] for s in measured], [1] * len(measured)))
    _stored(pipeline, judge, name, [sample for sample in samples if sample in sure], replace, force)
    return len(sure)


def _stored(
    pipeline: Pipeline,
    judge: Judge,
    name: str,
    samples: Sequence[Sample],
    replace: bool,
    force: bool,
) -> list[str]:
    """Store them, and warn of what the user should know."""
    notes = store(judge, name, samples, replace, force)
    poses = [each.pose for each in pipeline.gallery.sample_info(name)]
    yaws = [view_angles(pose)[0] for pose in poses]
    if len(poses) < _FEWEST_SAMPLES or max(yaws) - min(yaws) < _NARROWEST:
        notes.append(f"{name}'s enrolment is thin; add a head turn, or photos from either side")
    _ = pipeline.people  # makes their template now, which would else delay their first name
    for note in notes:
        logger.warning("%s", note)
    return notes


def _best_of(samples: Iterable[Sample]) -> list[Sample]:
    """The clearest few looks of each view, and most of the front one."""
    taken: Counter[tuple[int, int]] = Counter()
    ranked = []
    for sample in sorted(samples, key=lambda s: s.pixel_size / appearance(s).maps[WEIGHT].mean()):
        yaw, pitch = view_angles(sample.pose)
        view = round(yaw / _SECTOR), round(pitch / _SECTOR / 1.5)
        taken[view] += 1
        if taken[view] <= (6 if view == (0, 0) else 2):
            ranked.append((taken[view], turned_away(sample), sample))
    return [sample for *_, sample in sorted(ranked, key=lambda row: row[:2])[:_MOST_SAMPLES]]
