"""The order in which a frame becomes named faces."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import replace

import numpy as np

from face3d.config import Config
from face3d.face import Candidate, Face, Status
from face3d.frame import Frame, Sample
from face3d.gallery.store import Gallery
from face3d.geometry.rigid import make_pose
from face3d.matching.people import People, PersonGone
from face3d.matching.quality import POOR, hindrance, poorness
from face3d.matching.roster import Roster
from face3d.memory import trim_heap
from face3d.methods.registry import make_finder, make_matcher
from face3d.pipeline.decision import Verdict
from face3d.pipeline.evidence import Evidence
from face3d.pipeline.warm_up import drawn_look
from face3d.registration.mean_face import face_box
from face3d.tracking.tracker import Track, Tracker

_CANDIDATES = 5  # that a result lists
_NOT_READY = "the gallery is being prepared for this network"
_NO_HOLLOWS = "the face has no hollows beside its nose, as under a picture or a mask"
_TOO_LITTLE_DEPTH = "there is too little depth to tell a face from a picture"


class Pipeline:
    """With an `executor`, faces are checked against the gallery there, off the frame loop."""

    def __init__(self, gallery: Gallery, config: Config, executor: Executor | None = None) -> None:
        self.gallery, self.config, self._executor = gallery, config, executor
        self.finder, self.matcher = make_finder(config), make_matcher(config)
        self._tracker = Tracker(self.finder, config.tracking, config.photos)
        self._evidence: dict[int, Evidence] = {}  # by run
        self._revision, self._stamps = gallery.revision, gallery.stamps()
        self._roster = Roster(gallery, self.matcher)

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
        visible = self._tracker.update(frame, still)
        self._evidence = {
            t.run: self._evidence.get(t.run) or Evidence() for t in self._tracker.tracks
        }
        for track in visible:
            self._observe(track)
        for evidence in self._evidence.values():
            evidence.collect()
        return [self._face(frame, track, self._evidence[track.run]) for track in visible]

    def reset(self) -> None:
        self._tracker.reset()
        self._evidence = {}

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
        Tracker(self.finder, self.config.tracking, self.config.photos).update(look.frame)
        with Gallery.in_memory() as gallery:
            gallery.add("mean", [look])
            self.matcher.match([look], People(gallery, self.matcher))
        self._roster.prepare(self._executor)
        trim_heap()

    def _notice_gallery_changes(self) -> None:
        if (revision := self.gallery.revision) != self._revision:
            before, self._revision, self._stamps = self._stamps, revision, self.gallery.stamps()
            for evidence in self._evidence.values():
                evidence.gallery_changed(
                    lambda name: self._stamps.get(name, -1) != before.get(name)
                )

    def _observe(self, track: Track) -> None:
        # Looks that may be of a picture give candidates, but never count towards a name.
        evidence, sighting, clock = self._evidence[track.run], track.sighting, self._tracker.clock
        if sighting.nameable and not evidence.nameable:
            evidence = self._evidence[track.run] = Evidence(nameable=True)
        if sighting.nameable == evidence.nameable:
            evidence.see(sighting.sample)
            if not self._roster.waiting and evidence.due(clock, self.config.tracking.check_period):
                evidence.check(clock, self.match, self._executor)

    def _face(self, frame: Frame, track: Track, evidence: Evidence) -> Face:
        sample, relief = track.sighting.sample, track.sighting.relief
        candidates, settings = evidence.candidates or [], self.config.decision
        if relief.flat:
            verdict = Verdict(Status.FAKE, "the face is as flat as a sheet or a screen")
        elif not track.sighting.nameable:
            verdict = Verdict(Status.UNCERTAIN, _NO_HOLLOWS if relief.solid else _TOO_LITTLE_DEPTH)
        elif self._roster.waiting:
            verdict = Verdict(Status.UNCERTAIN, _NOT_READY)
        else:
            verdict = evidence.judge(len(self._stamps), settings, self.hindrance)
        return Face(
            track=track.id,
            status=verdict.status,
            name=evidence.name if verdict.status is Status.RECOGNIZED else None,
            confidence=verdict.confidence,
            verified=relief.real,
            candidates=tuple(candidates[:_CANDIDATES]),
            box=face_box(frame, sample.pose),
            pose=make_pose(frame.to_sensor, np.zeros(3)) @ sample.pose,
            sample=sample,
            threshold=settings.needed(len(self._stamps)),
            reason=verdict.reason,
        )


def _void(candidate: Candidate) -> Candidate:
    """Two poor looks are alike in their flaws, which speaks for nobody."""
    loss = -max(candidate.score, 0.0)
    return replace(candidate, score=candidate.score + loss, cues=candidate.cues | {"quality": loss})
