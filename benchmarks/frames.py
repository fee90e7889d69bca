"""What a frame costs, over simulated recordings of people that no training or tuning has seen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from benchmarks.peers import DlibPeer, Peer, ThesisPeer
from benchmarks.table import Row, timed
from face3d.config import Config
from face3d.enrolment import Enrolment
from face3d.face import Face
from face3d.frame import Camera, Frame
from face3d.gallery.store import Gallery
from face3d.pipeline import Pipeline
from face3d.simulation import scenes
from face3d.simulation.camera import TofCamera
from face3d.simulation.person import Person, random_person
from training.paths import head_model

PEOPLE = 20
FIRST_SEED = 710_000
WALKERS = (0, 1, 2, PEOPLE)  # the last is a stranger
FRAMES = 45  # of a walk from 1.5 m to 0.6 m, at 0.6 m/s
METHODS = ("fused", "colored_icp", "projection_25d", "embedding_svm")
VGA = TofCamera(640, 480, Camera(600.0, 600.0, 319.5, 239.5))  # the same view as the default's
_PEERS_EVERY = 4  # a peer's frames do not depend on each other, so some stand for all
Video = Sequence[Frame]


_head_model = cache(head_model)


@cache
def person(number: int) -> Person:
    return random_person(_head_model(), FIRST_SEED + number)


def film(scene: scenes.Scene, seed: int, camera: TofCamera | None = None) -> list[Frame]:
    return [shot.frame for shot in scenes.film(scene, seed, camera, scenes.room(seed))]


@cache
def walk_ups(camera: TofCamera | None = None) -> list[Video]:
    return [film(scenes.walk_up(person(n), n, FRAMES), n, camera) for n in WALKERS]


@cache
def stills() -> list[Frame]:
    """The end of each walk, where the peers find the face without enlarging the image twice."""
    return [frame for video in walk_ups() for frame in video[-5:]]


@cache
def head_turns() -> list[Video]:
    return [film(scenes.head_turn(person(n), n, frames=30), 100 + n) for n in range(PEOPLE)]


@cache
def gallery() -> Gallery:
    enrolling = Pipeline(Gallery.in_memory(), Config())
    for number, video in enumerate(head_turns()):
        enrolment = Enrolment(enrolling)
        for frame in video:
            enrolment.add(frame)
        enrolment.commit(str(number), force=True)
    return enrolling.gallery


@cache
def pipeline(method: str = Config().method) -> Pipeline:
    ready = Pipeline(gallery(), Config(method=method))
    ready.warm_up()
    return ready


@dataclass(frozen=True)
class Run:
    ms: float
    faces: list[list[list[Face]]]  # by video and frame

    @property
    def faces_a_frame(self) -> float:
        return float(np.mean([len(faces) for video in self.faces for faces in video]))

    def shows(self, faces: int) -> bool:
        return abs(self.faces_a_frame - faces) < 0.1

    @property
    def summary(self) -> str:
        """What became of the walk-ups."""
        named = [{face.name for faces in video for face in faces} - {None} for video in self.faces]
        right = sum(str(number) in names for number, names in zip(WALKERS, named, strict=True))
        wrong = sum(
            len(names - {str(number)}) for number, names in zip(WALKERS, named, strict=True)
        )
        return (
            f"{self.faces_a_frame:.2f} faces a frame; "
            f"{right} of {len(WALKERS) - 1} enrolled walkers named, {wrong} wrong names"
        )


def play(subject: Pipeline, videos: Sequence[Video], repeats: int = 3) -> Run:
    def once(video: Video) -> list[list[Face]]:
        subject.reset()
        return [subject.process(frame) for frame in video]

    ms, faces = min((timed(once, videos) for _ in range(repeats)), key=lambda run: run[0])
    return Run(ms / len(videos[0]), faces)


def peers() -> Iterator[Row]:
    ours = play(pipeline(), walk_ups())
    yield Row(f"a frame of a walk-up, {PEOPLE} people enrolled", ours.ms, note=ours.summary)
    some = [frame for video in walk_ups() for frame in video[_PEERS_EVERY // 2 :: _PEERS_EVERY]]
    embedding = _enrolled(DlibPeer())
    for peer, target in ((_enrolled(ThesisPeer()), 100), (embedding, 20)):
        for upsample, what in ((2, f"  against {peer.name}"), (1, "    blind to far faces")):
            peer.upsample = upsample
            ms, found = timed(peer.recognise, some)
            seen = np.mean([bool(names) for names in found])
            note = f"with dlib's upsample={upsample}, a face in {seen:.0%} of frames"
            yield Row(what, ours.ms, ms, target=target if upsample == 2 else None, note=note)
    seen = [frame for frame in stills() if embedding.recognise(frame)]
    ms, faces = timed(pipeline().process_still, seen)
    theirs, _ = timed(embedding.recognise, seen)
    yield Row(f"a still, against {embedding.name}", ms, theirs, target=4, valid=all(faces))


def scaling() -> Iterator[Row]:
    small, large = play(pipeline(), walk_ups()), play(pipeline(), walk_ups(VGA))
    yield Row("640x480 against 224x171", large.ms, small.ms, False, 3, note=large.summary)
    places = [np.array([x, 0.0, 1.2]) for x in (-0.45, -0.15, 0.15, 0.45)]

    def standing(*numbers: int) -> Video:
        each = (scenes.walk(person(n), places[n], places[n], 60, n) for n in numbers)
        return film(scenes.together(*each), 0)

    one = play(pipeline(), [standing(number) for number in range(4)])
    four = play(pipeline(), [standing(*range(4))])
    alone = one.shows(1)  # things taken for faces would make the baseline dearer
    note = f"{four.faces_a_frame:.2f} and {one.faces_a_frame:.2f} faces a frame"
    yield Row("four faces against one", four.ms, one.ms, False, 4, alone and four.shows(4), note)
    empty = play(pipeline(), [film([[]] * 60, seed) for seed in range(4)])
    note = f"{empty.faces_a_frame:.2f} faces a frame"
    yield Row("an empty room against one tracked face", empty.ms, one.ms, False, 0.5, alone, note)


def methods() -> Iterator[Row]:
    for method in METHODS:
        run = play(pipeline(method), walk_ups(), repeats=1)
        yield Row(f"{method}: a frame of a walk-up", run.ms, note=run.summary)
        yield Row(f"{method}: a still", timed(pipeline(method).process_still, stills())[0])


def _enrolled(peer: Peer) -> Peer:
    peer.upsample = 2
    for number, video in enumerate(head_turns()):
        peer.enrol(str(number), video)
    return peer
