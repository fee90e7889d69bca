"""The order in which a frame becomes named faces."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import cache, partial

import numpy as np

from face3d.config import LIVE, Config
from face3d.config.embedding import EmbeddingSettings
from face3d.errors import Face3dError
from face3d.face import Candidate, Face, Status
from face3d.frame import Frame, Sample
from face3d.gallery.store import Gallery
from face3d.geometry.rigid import make_pose
from face3d.matching.people import People, PersonGone
from face3d.matching.quality import POOR, hindrance, poorness
from face3d.matching.roster import Roster
from face3d.memory import release_start_up
from face3d.methods.fused.matcher import Fused
from face3d.methods.registry import make_finder, make_matcher
from face3d.pipeline.decision import Verdict
from face3d.pipeline.engagement import Engagement
from face3d.pipeline.evidence import Evidence
from face3d.pipeline.looks import Look
from face3d.pipeline.names import Names, followed
from face3d.pipeline.visits import Visit, Visits
from face3d.pipeline.warm_up import drawn_look
from face3d.pipeline.work import start
from face3d.registration.mean_face import face_box
from face3d.tracking.tracker import Track, Tracker

_CANDIDATES = 5  # that a result lists
_NOT_READY = "the gallery is being prepared for this network"
_STOPPED = 3.0  # seconds without a frame after which nobody is in view
_NO_HOLLOWS = "the face has no hollows beside its nose, as under a picture or a mask"
_TOO_LITTLE_DEPTH = "there is too little depth to tell a face from a picture"


class Pipeline:
    """With an `executor`, faces are checked against the gallery there, off the frame loop."""

    def __init__(self, gallery: Gallery, config: Config, executor: Executor | None = None) -> None:
        self.gallery, self.config, self._executor = gallery, config, executor
        self.finder, self.matcher = make_finder(config), make_matcher(config)
        self._tracker = Tracker(self.finder, config.tracking, config.photos)
        self._evidence: dict[int, Evidence] = {}  # by run
        self._engagement: dict[int, Engagement] = {}  # by track
        self._names = Names(gallery)
        self._roster = Roster(gallery, self.matcher)
        # Visitors are told apart by the most accurate method, whichever gives the names.
        fused = self.matcher if isinstance(self.matcher, Fused) else None
        method = cache(lambda: fused or Fused(EmbeddingSettings()))
        self.visits = Visits(config.visitors, method, self.hindrance, executor)
        self.in_view: tuple[Look, ...] = ()  # in the last frame, nearest first

    @property
    def people(self) -> People:
        """Those who are enrolled now."""
        return self._roster.people

    def process(self, frame: Frame) -> list[Face]:
        """The faces in the next frame of a video, nearest first."""
        return self._process(frame, still=False)

    def process_still(self, frame: Frame) -> list[Face]:
        """The faces in a frame that has nothing to do with the one before."""
        self.reset()
        return self._process(frame, still=True)

    def _process(self, frame: Frame, still: bool) -> list[Face]:
        self._notice_gallery_changes()
        visible, tracks = self._tracker.update(frame, still), self._tracker.tracks
        self._evidence = {t.run: self._evidence.get(t.run) or Evidence() for t in tracks}
        self._engagement = {t.id: self._engagement.get(t.id) or Engagement() for t in tracks}
        self.visits.begin_frame(frame.stamp, self._engagement, {track.id for track in visible})
        for track in visible:
            self._observe(track)
        for evidence in self._evidence.values():
            evidence.collect()
        looks = tuple(Look(track.id, track.run, track.sighting) for track in visible)
        faces = [
            self.visits.see(look, self._face(frame, look), self._evidence[look.run].judged, still)
            for look in looks
        ]
        self.in_view = looks
        return faces

    def reset(self) -> None:
        """End every track. Visitors and recent visits stay."""
        self._tracker.reset()
        self._evidence, self._engagement, self.in_view = {}, {}, ()
        self.visits.end_all()

    def idle(self, seconds: float) -> None:
        """Say how long it is since the last frame, so that what must be forgotten is."""
        self._notice_gallery_changes()
        if seconds > max(_STOPPED, self.config.tracking.max_gap):
            self.reset()
        self.visits.idle(seconds)

    def configure(self, config: Config) -> None:
        """Change settings between frames, from any thread. Tracks and visitors stay."""
        for group in Config.model_fields.keys() - LIVE:
            if getattr(config, group) != getattr(self.config, group):
                raise Face3dError(f"{group} cannot change while the pipeline runs")
        self.config = config
        self.visits.configure(config.visitors)

    def recent(self) -> list[Visit]:
        """The last visits, newest first, with those that are under way."""
        if (names := self._names).revision != self.gallery.revision:
            # Someone who was just erased must not be shown until the next frame notices it.
            self.visits.gallery_changed(names, Names(self.gallery))
        return self.visits.recent()

    def visit(self, visit_id: str) -> Visit:
        if (found := next((each for each in self.recent() if each.id == visit_id), None)) is None:
            raise Face3dError("that visit is no longer remembered")
        return found

    def match(self, looks: Sequence[Sample], name: str | None = None) -> list[Candidate]:
        """Who these looks at one face may be, best first; or how well they fit `name`."""
        poor = poorness(self.matcher.picture(looks[-1]))
        return self.ranked(lambda people: self.matcher.match(looks, people), poor, name)

    def ranked(
        self, score: Callable[[People], list[Candidate]], poor: float, name: str | None = None
    ) -> list[Candidate]:
        """What `score` gives for everyone or for `name`, for a face whose poorness is `poor`."""
        while True:
            people = self.people
            if name is not None and name not in people.names:
                return []
            try:
                found = score(people if name is None else people.only(name)) if people else []
                if poor > POOR:
                    found = [_void(c) if people.poorness(c) > POOR else c for c in found]
                return sorted(found, key=lambda candidate: -candidate.score)
            except PersonGone:
                if self.gallery.revision == people.revision:
                    raise

    def compare(self, sample: Sample, name: str) -> Candidate | None:
        return next(iter(self.match([sample], name)), None)

    def hindrance(self, look: Sample) -> str | None:
        return hindrance(self.matcher.picture(look))

    def warm_up(self) -> None:
        """Load and compile all that a face will need, so that the first one is not kept waiting."""
        look = drawn_look(colour=self.config.sensor.input == "color")
        tracker = Tracker(self.finder, self.config.tracking, self.config.photos)
        for _ in ("find", "follow"):
            tracker.update(look.frame)
        with Gallery.in_memory() as gallery:
            gallery.add("mean", [look])
            self.matcher.match([look], People(gallery, self.matcher))
        self._roster.prepare(self._executor)
        release_start_up()

    def _notice_gallery_changes(self) -> None:
        if self.gallery.revision == self._names.revision:
            return
        before, self._names = self._names, Names(self.gallery)
        successor = partial(self._names.successor, before)
        for evidence in self._evidence.values():
            evidence.gallery_changed(partial(followed, successor=successor))
        self.visits.gallery_changed(before, self._names)
        if not self._roster.waiting:
            start(self._executor, self._review_visitors)

    def _review_visitors(self) -> None:
        """One may have been enrolled by other means, such as from photos."""
        needed = self.config.decision.needed(len(self.people))  # this frees old templates too
        for visitor, look in self.visits.visitors().items():
            if (found := self.match([look])) and found[0].score > 0:
                self.visits.resembles(visitor, found[0], surely=found[0].score >= needed)

    def _observe(self, track: Track) -> None:
        # Looks that may be of a picture give candidates, but never count towards a name.
        evidence, sighting, clock = self._evidence[track.run], track.sighting, self._tracker.clock
        self._engagement[track.id].see(clock, sighting, self.config.engagement)
        if sighting.nameable and not evidence.nameable:
            evidence = self._evidence[track.run] = Evidence(nameable=True)
        if sighting.nameable == evidence.nameable:
            evidence.see(sighting.sample)
            period, faces = self.config.tracking.check_period, len(self._evidence)
            if not self._roster.waiting and evidence.due(clock, period, faces):
                evidence.check(clock, self.match, self._executor)

    def _face(self, frame: Frame, look: Look) -> Face:
        evidence, engagement = self._evidence[look.run], self._engagement[look.track]
        sample, relief = look.sighting.sample, look.sighting.relief
        people, settings = self._names.people, self.config.decision
        if relief.flat:
            verdict = Verdict(Status.FAKE, "the face is as flat as a sheet or a screen")
        elif not look.sighting.nameable:
            verdict = Verdict(Status.UNCERTAIN, _NO_HOLLOWS if relief.solid else _TOO_LITTLE_DEPTH)
        elif self._roster.waiting:
            verdict = Verdict(Status.UNCERTAIN, _NOT_READY)
        else:
            verdict = evidence.judge(len(people), settings, self.hindrance)
        named = verdict.status is Status.RECOGNIZED
        person = people.get(evidence.name or "") if named else None
        if named and person is None:
            verdict = Verdict(Status.UNCERTAIN, "the gallery has just changed")
        return Face(
            track=look.track,
            status=verdict.status,
            name=person.name if person else None,
            confidence=verdict.confidence,
            verified=relief.real,
            candidates=tuple((evidence.candidates or [])[:_CANDIDATES]),
            box=face_box(frame, sample.pose),
            pose=make_pose(frame.to_sensor, np.zeros(3)) @ sample.pose,
            sample=sample,
            threshold=settings.needed(len(people)),
            reason=verdict.reason,
            person_id=person.id if person else "",
            spoken=person.said if person else "",
            velocity=frame.to_sensor @ engagement.velocity,
            engaged=engagement.engaged,
        )


def _void(candidate: Candidate) -> Candidate:
    """Two poor looks are alike in their flaws, which speaks for nobody."""
    loss = -max(candidate.score, 0.0)
    return replace(candidate, score=candidate.score + loss, cues=candidate.cues | {"quality": loss})
