"""Collects looks at one person from ear to ear, and stores the best of them."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Self

from face3d.enrolment.album import Album, photo_samples
from face3d.enrolment.chosen import shown_same
from face3d.enrolment.hints import Hint, Obstructed, main_obstacle, obstacle, shortcoming
from face3d.enrolment.identity import Judge, one_person, same_person, store, turned_away
from face3d.enrolment.rating import Grade, rate
from face3d.errors import Face3dError
from face3d.face import Status
from face3d.frame import Frame, Sample, by_kind
from face3d.geometry.rigid import view_angles
from face3d.pipeline import Pipeline
from face3d.pipeline.looks import Look
from face3d.pipeline.visits import Recollection
from face3d.registration.appearance import appearance
from face3d.registration.maps import WEIGHT
from face3d.tracking.liveness import measure_relief
from face3d.tracking.tracker import Tracker

logger = logging.getLogger(__name__)

_SECTOR = 20.0  # degrees of yaw or pitch that count as one view
_FULL_TURN = 40.0  # degrees to either side
_AHEAD = 15.0  # degrees
_FURTHEST_FRONT = 60.0  # degrees; some look must be turned less
_NOBODY = (Hint.NO_FACE, Hint.TWO_FACES)
_MOST_RUNS = 100
_MOST_SAMPLES = 20
_MOST_FAKE = 0.1  # of the frames; a real face is misjudged far less often


class Enrolment:
    """Takes either frames, by `add`, or a running pipeline's looks, by `recall` and `follow`."""

    def __init__(self, pipeline: Pipeline, stills: bool = False, track: int = 0) -> None:
        """`track` is the pipeline's track to enrol; 0 is the one person in view."""
        self._pipeline, self._stills = pipeline, stills
        self._tracker = Tracker(pipeline.finder, pipeline.config.tracking)
        self._looks: defaultdict[int, list[Sample]] = defaultdict(list)  # by run of a track
        self._frames: Counter[int] = Counter()
        self._tracks: dict[int, int] = {}  # by run, where it is one of the pipeline's
        self._obstacles: Counter[Hint] = Counter()
        self._album: Album | None = None
        self._chosen: Recollection | None = pipeline.visits.recall(track) if track else None
        self.track = track  # after a commit, the one that was stored
        self.notes: list[str] = []  # what the user should know of the last commit
        self._ahead, self._left, self._right = False, 0.0, 0.0

    @classmethod
    def of_visit(cls, pipeline: Pipeline, visit_id: str) -> Self:
        """Of the face that a recent visit is shown by, ready to be committed."""
        visit, enrolment = pipeline.visit(visit_id), cls(pipeline)
        if visit.face.status is Status.FAKE:
            raise Obstructed("cannot enrol", Hint.FAKE)
        if not visit.enrollable:
            raise Face3dError("cannot enrol: depth did not show that this was a real face")
        enrolment._chosen = pipeline.visits.recall(visit.face.track, shown=True)
        enrolment.recall()
        return enrolment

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
        return self._take([Look(track.id, track.run, track.sighting) for track in tracks])

    def follow(self, looks: Sequence[Look]) -> Hint:
        """Take the next frame of a running pipeline, as its `in_view`."""
        if self._chosen is not None:
            looks = [look for look in looks if look.track == self._chosen.face.track]
            if not looks:
                self._obstacles[Hint.LOST] += 1
                return Hint.LOST
        hint = self._take(looks)
        if looks and looks[0].run in self._looks:
            self._tracks[looks[0].run] = looks[0].track
        return hint

    def recall(self) -> None:
        """Take the looks that the track has had already."""
        if self._chosen is None:
            looks = self._pipeline.in_view
            if (hint := obstacle([look.sighting for look in looks])) in _NOBODY:
                raise Obstructed("no usable face to enrol", hint)
            self._chosen = self._pipeline.visits.recall(looks[0].track)
        if not any(self._chosen.runs.values()):
            face = self._chosen.face
            hint = Hint.FAKE if face.status is Status.FAKE else shortcoming(face.sample)
            self._obstacles[hint or Hint.HIDDEN] += 1
        for run, samples in self._chosen.runs.items():
            for sample in samples:
                if (hint := shortcoming(sample)) is not None:
                    self._obstacles[hint] += 1
                else:
                    self._keep(run, sample)

    def commit(
        self,
        name: str,
        replace: bool = False,
        force: bool = False,
        spoken: str | None = None,
        expires: datetime | None = None,
    ) -> int:
        """Store the person, and return with how many samples."""
        judge, album = Judge(self._pipeline), self._album
        tracked = album is None or self._frames or self._obstacles
        run, looks = self._sure_looks(judge) if tracked else (0, [])
        samples, photos = by_kind(looks)
        for photo in photos:
            album = album or Album(self._pipeline.config)
            album.add(photo.frame)
        if album is not None:
            samples += photo_samples(album.faces(judge.method))
        if min(map(turned_away, samples)) > _FURTHEST_FRONT:
            raise Obstructed("the face was never seen from the front", Hint.LOOK_AHEAD)
        count, notes = store(judge, name, samples, replace, force, spoken, expires)
        gallery = self._pipeline.gallery
        if (person := gallery.person(name)) and (ids := gallery.sample_ids(name)):
            self._pipeline.visits.enrolled(self.track, run, person, ids[-1])
        self.notes = _finished(self._pipeline, name, notes)
        return count

    def _take(self, looks: Sequence[Look]) -> Hint:
        if (hint := obstacle([look.sighting for look in looks])) is not None:
            self._obstacles[hint] += 1
            return hint
        return self._keep(looks[0].run, looks[0].sighting.sample)

    def _keep(self, run: int, sample: Sample) -> Hint:
        if run in self._looks or len(self._looks) < _MOST_RUNS:
            self._frames[run] += 1
            self._looks[run] = _best_of(dict.fromkeys([*self._looks[run], sample]))
        return self._next_hint(sample)

    def _sure_looks(self, judge: Judge) -> tuple[int, list[Sample]]:
        """The run of the face that is meant, and the best looks that surely show it."""
        if self._obstacles[Hint.FAKE] > _MOST_FAKE * self._frames.total():
            raise Obstructed("cannot enrol", Hint.FAKE)
        if not self._frames:
            raise Obstructed("no usable face to enrol", main_obstacle(self._obstacles))
        if self._chosen is None:
            groups, sizes = list(self._looks.values()), [self._frames[run] for run in self._looks]
            proof = sure = one_person(judge.method, groups, sizes)
            own = next(r for r, _ in self._frames.most_common() if self._looks[r][0] in sure)
            self.track, doubtful = self._tracks.get(own, 0), []
        else:
            own, self.track = self._chosen.own, self._chosen.face.track
            sure = self._looks.get(own, [])
            proof = sure or self._chosen.runs[own] or [self._chosen.face.sample]
            doubtful = [looks for run, looks in self._looks.items() if run != own]
        for looks in self._pipeline.visits.earlier(self.track, own):
            if usable := [look for look in looks if not shortcoming(look)]:
                doubtful.append(usable)
        if not (looks := sure + shown_same(judge, proof, doubtful)):
            raise Face3dError("another face may have taken the chosen one's place; try again")
        return own, _best_of(dict.fromkeys(looks))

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
    spoken: str | None = None,
    expires: datetime | None = None,
    person_id: str | None = None,
) -> int:
    """Store samples from a file, under the checks that an enrolment has."""
    if any(measure_relief(sample.frame, sample.pose).flat for sample in by_kind(samples)[0]):
        raise Obstructed("cannot enrol", Hint.FAKE)
    if not samples:
        raise Obstructed("no usable face to enrol", Hint.NO_FACE)
    judge, (measured, photos) = Judge(pipeline), by_kind(samples)
    sure = set(same_person(judge.method, photos))
    if measured:
        sure.update(one_person(judge.method, [[s] for s in measured], [1] * len(measured)))
    kept = [sample for sample in samples if sample in sure]
    count, notes = store(judge, name, kept, replace, force, spoken, expires, person_id)
    _finished(pipeline, name, notes)
    return count


def _finished(pipeline: Pipeline, name: str, notes: list[str]) -> list[str]:
    """Warn of what the user should know about someone who was just stored."""
    if (rating := rate(pipeline.gallery.sample_info(name))).grade is Grade.WEAK:
        notes += [f"{name}: {advice}" for advice in rating.advice]
    _ = pipeline.people  # makes their template now, which would else delay their first name
    for note in notes:
        logger.warning("%s", note)
    return notes


def _best_of(samples: Iterable[Sample]) -> list[Sample]:
    """The clearest few looks of each view, and most of the front one."""
    taken: Counter[tuple[int, int]] = Counter()
    ranked = []
    for sample in sorted(samples, key=_coarseness):
        yaw, pitch = view_angles(sample.pose)
        view = round(yaw / _SECTOR), round(pitch / _SECTOR / 1.5)
        taken[view] += 1
        if taken[view] <= (6 if view == (0, 0) else 2):
            ranked.append((taken[view], turned_away(sample), sample))
    return [sample for *_, sample in sorted(ranked, key=lambda row: row[:2])[:_MOST_SAMPLES]]


def _coarseness(sample: Sample) -> float:
    return sample.pixel_size / (
        1.0 if sample.is_photo else float(appearance(sample).maps[WEIGHT].mean())
    )
