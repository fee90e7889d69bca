"""What a frame costs, over simulated recordings of people that no training or tuning has seen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.modern_peer import ModernPeer
from benchmarks.peers import DlibPeer, Peer, ThesisPeer
from benchmarks.people import (
    PEOPLE,
    WALKERS,
    Video,
    film,
    head_turns,
    person,
    pipeline,
    stills,
    walk_ups,
)
from benchmarks.table import Row, timed
from face3d.face import Face
from face3d.frame import Camera
from face3d.pipeline import Pipeline
from face3d.simulation import scenes
from face3d.simulation.camera import TofCamera

VGA = TofCamera(640, 480, Camera(600.0, 600.0, 319.5, 239.5))  # the same view as the default's
_PEERS_EVERY = 5  # a peer's frames do not depend on each other, so some stand for all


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
    modern = ModernPeer()
    for number, video in enumerate(head_turns()):
        modern.enrol(str(number), video[::_PEERS_EVERY])
    ms, found = timed(modern.recognise, some)
    note = f"a face in {np.mean([bool(names) for names in found]):.0%} of frames"
    yield Row(f"  against {modern.name}", ours.ms, ms, target=10, note=note)
    embedding = _enrolled(DlibPeer())
    for peer, target in ((_enrolled(ThesisPeer()), 100), (embedding, 20)):
        for upsample, what in ((2, f"  against {peer.name}"), (1, "    blind to far faces")):
            peer.upsample = upsample
            ms, found = timed(peer.recognise, some)
            seen = np.mean([bool(names) for names in found])
            note = f"with dlib's upsample={upsample}, a face in {seen:.0%} of frames"
            yield Row(what, ours.ms, ms, target=target if upsample == 2 else None, note=note)
    seen = [frame for frame in stills() if embedding.recognise(frame)]
    # In turns and the best of each, so that a busy moment of the machine's counts against neither.
    turns = [
        (timed(pipeline().process_still, seen), timed(embedding.recognise, seen)) for _ in range(3)
    ]
    (ms, faces), (theirs, _) = (
        min(runs, key=lambda run: run[0]) for runs in zip(*turns, strict=True)
    )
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


def _enrolled(peer: Peer) -> Peer:
    peer.upsample = 2
    for number, video in enumerate(head_turns()):
        peer.enrol(str(number), video)
    return peer
