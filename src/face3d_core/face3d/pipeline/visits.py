"""The visits that are under way and the last ones, with their visitors. All of it is in memory."""

import math
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial

from face3d.config.behaviour import VisitorSettings
from face3d.errors import Face3dError
from face3d.face import Candidate, Face
from face3d.frame import Sample
from face3d.gallery.person import Person
from face3d.methods.fused.matcher import Fused
from face3d.pipeline.looks import Look, trimmed
from face3d.pipeline.names import Names
from face3d.pipeline.run import Run
from face3d.pipeline.stay import Stay
from face3d.pipeline.visitors import Visitors
from face3d.pipeline.work import start

_BUDGET = 96 * 2**20  # bytes of looks; past it the oldest visits and visitors go early


@dataclass(frozen=True, eq=False)
class Visit:
    """One track from its first frame to its last."""

    id: str
    began: float  # the frames' stamps
    ended: float
    in_view: bool
    face: Face  # the most telling one

    @property
    def enrollable(self) -> bool:
        return self.face.verified


@dataclass(frozen=True, eq=False)
class Recollection:
    """The looks of one track, by run. Only those of the run `own` are surely the face meant."""

    face: Face
    own: int
    runs: dict[int, list[Sample]]


class Visits:
    """One thread feeds it frames, while others may ask."""

    def __init__(
        self,
        settings: VisitorSettings,
        method: Callable[[], Fused],
        hindrance: Callable[[Sample], str | None],
        executor: Executor | None,
    ) -> None:
        self._settings, self._hindrance, self._executor = settings, hindrance, executor
        self._visitors = Visitors(method)
        self._live: dict[int, Stay] = {}  # by track
        self._past: list[Stay] = []  # oldest first
        self._visible: set[int] = set()
        self._lock = threading.RLock()
        # Seconds that have passed, now and at the last frame. Unlike stamps, they never go back.
        self._clock = self._framed = 0.0
        self._stamp, self._tidied = math.inf, 0.0

    def configure(self, settings: VisitorSettings) -> None:
        with self._lock:
            self._settings = settings
            self._tidy()

    def begin_frame(self, stamp: float, tracks: Iterable[int], visible: set[int]) -> None:
        """Every visit ends but those of `tracks`, of which some are `visible`."""
        with self._lock:
            passed = stamp - self._stamp if stamp > self._stamp else 0.0
            self._clock = self._framed = max(self._clock, self._framed + passed)
            self._stamp, self._visible = stamp, visible
            if (over := self._live.keys() - tracks) or self._clock - self._tidied >= 1:
                self._end(over)

    def idle(self, seconds: float) -> None:
        """So long has passed since the last frame."""
        with self._lock:
            self._clock = max(self._clock, self._framed + seconds)
            self._tidy()

    def end_all(self) -> None:
        with self._lock:
            self._end(set(self._live))

    def see(self, look: Look, face: Face, judged: Sample | None, still: bool) -> Face:
        """Note `face`, whose last check took in `judged`, and add what is remembered of it."""
        with self._lock:
            stay = self._stay(look, face)
            run = stay.runs[-1]
            checked = judged is not None and judged is not run.judged and look.sighting.nameable
            before = run.visitor, run.person_id
            if checked:
                run.judged = judged
            if face.name is not None:
                self._name(run, face.person_id, face.candidates[0])
            elif checked:
                self._ask(stay, face, still)
            self._collect(stay)
            if run.visitor or run.former_id:
                face = replace(face, visitor=run.visitor, former_id=run.former_id)
            if run.judged is None or not look.sighting.nameable:
                run.show(face, face.sample, False)
            elif checked or before != (run.visitor, run.person_id):
                run.show(face, run.judged, not self._hindrance(run.judged))
            return face

    def recent(self) -> list[Visit]:
        """Newest first."""
        with self._lock:
            live = sorted(self._live.values(), key=lambda stay: stay.seen)
            stays = [*self._past, *live][-self._settings.recent :] if self._settings.memory else []
            return [Visit(s.id, s.began, s.ended, s in live, s.shown.face) for s in stays[::-1]]

    def recall(self, track: int, shown: bool = False) -> Recollection:
        """The face meant is the track's latest, or the one that its visit is `shown` by."""
        with self._lock:
            if (stay := self._of(track)) is None:
                raise Face3dError(f"there is no track {track}, in view or among the last visits")
            own = stay.runs[-1] if track in self._live and not shown else stay.shown
            runs = {run.number: run.looks() for run in stay.runs}
            return Recollection(own.face, own.number, runs)

    def earlier(self, track: int, run: int) -> list[list[Sample]]:
        """The looks of that run's visitor from other tracks. An id is no proof that they match."""
        with self._lock:
            own = self._run(track, run)
            visitor = self._visitors.known.get(own.visitor) if own else None
            return [r.looks() for r in visitor.runs if r.face.track != track] if visitor else []

    def enrolled(self, track: int, run: int, person: Person, sample: int) -> None:
        """That run is now `person`, who has `sample` from it."""
        with self._lock:
            if (own := self._run(track, run)) is not None:
                self._name(own, person.id, Candidate(person.name, 0.0, sample=sample))
                own.show_as(person)

    def visitors(self) -> dict[str, Sample]:
        """A good look at each."""
        with self._lock:
            return {name: each.runs[-1].face.sample for name, each in self._visitors.known.items()}

    def resembles(self, visitor: str, fit: Candidate, surely: bool) -> None:
        """Their visits go if that person is erased. If it is `surely` them, the visitor ends."""
        with self._lock:
            for run in self._runs():
                if run.visitor == visitor:
                    run.fits[fit.name] = fit
            if surely:
                self._visitors.known.pop(visitor, None)

    def gallery_changed(self, before: Names, now: Names) -> None:
        """Follow renames and merges, and forget whatever may show someone who was erased."""
        with self._lock:
            successor = partial(now.successor, before)
            gone = {run for run in set(self._runs()) if not run.follow(successor)}
            if now.lacks_someone_of(before):  # it could be them in a picture, or unchecked
                gone |= {stay.shown for stay in self._past if stay.shown.rank < 1}
            known = self._visitors.known
            ids = {run.visitor for run in gone if run.visitor}
            ids |= {name for name in known if not gone.isdisjoint(known[name].runs)}
            gone |= {run for run in self._runs() if run.visitor in ids}
            self._visitors.known = {name: known[name] for name in known if name not in ids}
            self._past = [stay for stay in self._past if gone.isdisjoint(stay.runs)]
            self._live = {t: s for t, s in self._live.items() if gone.isdisjoint(s.runs)}

    def _end(self, tracks: set[int]) -> None:
        for stay in map(self._live.pop, sorted(tracks)):
            if self._settings.memory and not stay.tells_nothing:
                self._past.append(stay)
                start(self._executor, partial(self._archive, stay.runs[-1]))
        self._tidy()

    def _stay(self, look: Look, face: Face) -> Stay:
        if (stay := self._live.get(look.track)) is None:
            stay = self._live[look.track] = Stay(look.track, face.sample.frame.stamp)
        if (ended := stay.see(look, face, self._clock)) is not None:
            start(self._executor, partial(self._archive, ended))
        run = stay.runs[-1]
        if (visitor := self._visitors.known.get(run.visitor)) is not None:
            visitor.seen = self._clock
        else:  # any that it had was forgotten, or has a name now
            run.visitor = ""
        return stay

    def _name(self, run: Run, person_id: str, fit: Candidate) -> None:
        if run.visitor:
            self.resembles(run.visitor, fit, surely=True)
        run.person_id, run.visitor, run.fits[fit.name] = person_id, "", fit

    def _ask(self, stay: Stay, face: Face, still: bool) -> None:
        """Find out which visitor a face is that its last check left without a name."""
        run, best = stay.runs[-1], next(iter(face.candidates), None)
        assert run.judged is not None
        if best is not None and best.score > 0:
            run.fits[best.name] = best
            # It fits two people well, or the one whom this track was a moment ago.
            if best.score >= face.threshold or best.name in {r.face.name for r in stay.runs}:
                return
        if self._settings.memory and face.verified and not run.person_id and not stay.asked:
            good = run.judged in run.kept.whole and not self._hindrance(run.judged)
            question = self._visitors.question(run, face, good, still)
            stay.asked = None if question is None else start(self._executor, question)

    def _collect(self, stay: Stay) -> None:
        if stay.asked is None or not stay.asked.done():
            return
        asked, stay.asked, run = stay.asked, None, stay.runs[-1]
        if self._settings.memory and not run.person_id:
            others = (s for t, s in self._live.items() if s is not stay and t in self._visible)
            taken = {other.runs[-1].visitor for other in others}
            self._visitors.settle(run, asked.result(), self._clock, taken)
            self._tidy()

    def _archive(self, run: Run) -> None:
        with self._lock:
            shown = run.face.sample
            views = run.kept.views(shown)
        # Outside the lock, since a picture may have to be decoded for it.
        looks = {look: trimmed(look) for look in {shown, *views}}
        with self._lock:
            run.archive(looks[shown], [looks[look] for look in views])

    def _tidy(self) -> None:
        """Forget what is too old or too much."""
        settings, known, self._tidied = self._settings, self._visitors.known, self._clock
        oldest = self._clock - settings.memory if settings.memory else math.inf
        self._past = past = [s for s in self._past if s.seen >= oldest][-settings.recent :]
        ids = sorted((v for v in known if known[v].seen >= oldest), key=lambda v: known[v].seen)
        self._visitors.known = known = {v: known[v] for v in ids[-settings.most :]}
        while (past or known) and sum(run.size for run in set(self._runs())) > _BUDGET:
            first = next(iter(known), None)
            if first is None or (past and past[0].seen <= known[first].seen):
                del past[0]
            else:
                del known[first]

    def _runs(self) -> Iterator[Run]:
        for stay in (*self._past, *self._live.values()):
            yield from stay.runs
        for visitor in self._visitors.known.values():
            yield from visitor.runs

    def _of(self, track: int) -> Stay | None:
        past = (stay for stay in self._past if stay.track == track)
        return self._live.get(track) or next(past, None)

    def _run(self, track: int, number: int) -> Run | None:
        stay = self._of(track)
        return next((run for run in stay.runs if run.number == number), None) if stay else None
