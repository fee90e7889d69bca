"""The order in which a frame becomes named faces."""

import threading
from collections.abc import Sequence
from concurrent.futures import Executor, wait

import numpy as np

from face3d.config import Config
from face3d.decision import Verdict, decide
from face3d.evidence import Evidence
from face3d.face import Candidate, Face, Status
from face3d.frame import Frame, Sample
from face3d.gallery.store import Gallery
from face3d.matching.methods import make_finder, make_matcher
from face3d.matching.people import People, PersonGone
from face3d.registration.mean_face import face_box
from face3d.registration.rigid import make_pose
from face3d.tracking import Track, Tracker
from face3d.warm_up import mean_face_frame

_CANDIDATES = 5  # that a result lists
_CLEARER = 0.87  # a nameless face is checked again once it has come this much nearer
_PATIENCE = 0.025  # seconds for which a frame waits for the first check of a new face


class Pipeline:
    """With an `executor`, faces are checked against the gallery there, off the frame loop."""

    def __init__(self, gallery: Gallery, config: Config, executor: Executor | None = None) -> None:
        self.gallery, self.config, self._executor = gallery, config, executor
        self.finder, self.matcher = make_finder(config), make_matcher(config)
        self._tracker = Tracker(self.finder, config.tracking, config.photos)
        self._evidence: dict[int, Evidence] = {}  # by run
        self._revision, self._stamps = gallery.revision, gallery.stamps()
        self._people: People | None = None
        self._people_lock = threading.Lock()

    @property
    def people(self) -> People:
        """Those who are enrolled now."""
        with self._people_lock:
            before = self._people
            self._people = (
                People(self.gallery, self.matcher) if before is None else before.refreshed()
            )
            return self._people

    def process(self, frame: Frame) -> list[Face]:
        """The faces in the next frame of a video, nearest first."""
        self._notice_gallery_changes()
        visible = self._tracker.update(frame)
        self._evidence = {
            t.run: self._evidence.get(t.run) or Evidence() for t in self._tracker.tracks
        }
        for track in visible:
            # Looks that may be of a picture give candidates, but never count towards a name.
            nameable = track.sighting.nameable
            if nameable and not self._evidence[track.run].nameable:
                self._evidence[track.run] = Evidence(nameable=True)
            if nameable == self._evidence[track.run].nameable:
                self._check(self._evidence[track.run], track.sighting.sample)
        self._collect_checks()
        return [self._face(frame, track, self._evidence[track.run]) for track in visible]

    def process_still(self, frame: Frame) -> list[Face]:
        """The faces in a frame that has nothing to do with the one before."""
        self.reset()
        return self.process(frame)

    def reset(self) -> None:
        self._tracker.reset()
        self._evidence = {}

    def match(self, looks: Sequence[Sample], name: str | None = None) -> list[Candidate]:
        """Who these looks at one face may be, best first; or how well they fit `name`."""
        while True:
            people = self.people
            if name is not None and name not in people.names:
                return []
            try:
                found = (
                    self.matcher.match(looks, people if name is None else people.only(name))
                    if people
                    else []
                )
                return sorted(found, key=lambda candidate: -candidate.score)
            except PersonGone:
                if self.gallery.revision == people.revision:
                    raise

    def compare(self, sample: Sample, name: str) -> Candidate | None:
        return next(iter(self.match([sample], name)), None)

    def warm_up(self) -> None:
        """Load and compile all that a face will need, so that the first one is not kept waiting."""
        frame, pose = mean_face_frame()
        Tracker(self.finder, self.config.tracking).update(frame)
        with Gallery.in_memory() as gallery:
            gallery.add("mean", [Sample(frame, pose)])
            self.matcher.match([Sample(frame, pose)], People(gallery, self.matcher))
        _ = self.people

    def _notice_gallery_changes(self) -> None:
        if (revision := self.gallery.revision) != self._revision:
            before, self._revision, self._stamps = self._stamps, revision, self.gallery.stamps()
            for evidence in self._evidence.values():
                evidence.gallery_changed(
                    lambda name: self._stamps.get(name, -1) != before.get(name)
                )

    def _check(self, evidence: Evidence, look: Sample) -> None:
        evidence.looks.append(look)
        hurried = evidence.nameable and not evidence.settled
        period = self.config.tracking.check_period / (2 if hurried else 1)
        due = self._tracker.clock - evidence.checked > period - 1e-3
        clearer = evidence.name is None and look.pixel_size < _CLEARER * evidence.pixel_size
        if evidence.pending is None and (due or clearer):
            evidence.checked, evidence.pixel_size = self._tracker.clock, look.pixel_size
            if self._executor is None:
                evidence.add(self.match(list(evidence.looks)))
                return
            evidence.pending = self._executor.submit(self.match, list(evidence.looks))
            if evidence.candidates is None:
                wait([evidence.pending], _PATIENCE)

    def _collect_checks(self) -> None:
        for evidence in self._evidence.values():
            if evidence.pending is not None and evidence.pending.done():
                finished, evidence.pending = evidence.pending, None
                evidence.add(finished.result())

    def _face(self, frame: Frame, track: Track, evidence: Evidence) -> Face:
        sample, relief = track.sighting.sample, track.sighting.relief
        candidates, settings = evidence.candidates or [], self.config.decision
        if relief.flat:
            verdict = Verdict(Status.FAKE, "the face is as flat as a sheet or a screen")
        elif not track.sighting.nameable:
            verdict = Verdict(
                Status.UNCERTAIN, "there is too little depth to tell a face from a picture"
            )
        elif evidence.candidates is None:
            verdict = Verdict(Status.UNCERTAIN, "the face has not been checked yet")
        else:
            verdict = decide(candidates, len(self._stamps), settings, evidence.name)
            evidence.name = candidates[0].name if verdict.status is Status.RECOGNIZED else None
            evidence.settled = verdict.status is not Status.UNCERTAIN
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
