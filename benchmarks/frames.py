"""What a frame costs, over simulated recordings of people that no training or tuning has seen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from benchmarks.modern_peer import ModernPeer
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
from benchmarks.thesis_peer import ThesisPeer
from face3d.face import Face
from face3d.pipeline import Pipeline
from face3d.simulation import scenes
from face3d.simulation.stereo import StereoCamera

_STAY = 120  # frames for which people stand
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
    modern, thesis = ModernPeer(), ThesisPeer()
    for number, video in enumerate(head_turns()):
        modern.enrol(str(number), video[::_PEERS_EVERY])
        thesis.enrol(str(number), video)

    ours = play(pipeline(), walk_ups())
    yield Row(f"a frame of a walk-up, {PEOPLE} people enrolled", ours.ms, note=ours.summary)
    for peer, target in ((modern, 10), (thesis, 150)):
        ms, note = _play_peer(peer, walk_ups(), repeats=3 if peer is modern else 1)
        yield Row(f"  against {peer.name}", ours.ms, ms, target=target, note=note)

    videos = [_standing({n: (0.0, 0.0, 0.8)}, _STAY) for n in range(3)]
    ours, (ms, note) = play(pipeline(), videos), _play_peer(modern, videos)
    named = np.mean([any(f.name for f in faces) for video in ours.faces for faces in video])
    what = "someone who stands there, named, against the modern peer"
    yield Row(what, ours.ms, ms, target=20, valid=named > 0.95, note=note)

    # In turns and the best of each, so that a busy moment of the machine's counts against neither.
    works = pipeline().process_still, modern.recognise
    turns = [[timed(work, stills()) for work in works] for _ in range(3)]
    (ms, faces), (theirs, _) = (min(runs, key=itemgetter(0)) for runs in zip(*turns, strict=True))
    yield Row("a still, against the modern peer", ms, theirs, target=1, valid=all(faces))


def scaling() -> Iterator[Row]:
    small = play(pipeline(), walk_ups())
    large = play(pipeline(), walk_ups(StereoCamera()))
    walk_ups.cache_clear()  # those frames take a gigabyte
    what = "1280x720 depth with colour, against 224x171"
    yield Row(what, large.ms, small.ms, False, 2.5, large.shows(1), large.summary)
    across = (-0.42, -0.14, 0.14, 0.42)
    places = [(x, y, z) for y, z in ((0.2, 1.1), (-0.2, 1.3)) for x in across]
    one = play(pipeline(), [_standing({n: place}, _STAY) for n, place in enumerate(places)])
    eight = play(pipeline(), [_standing(dict(enumerate(places)), _STAY)])
    alone = one.shows(1)  # things taken for faces would make the baseline dearer
    note = f"{eight.faces_a_frame:.2f} and {one.faces_a_frame:.2f} faces a frame"
    yield Row("eight faces against one", eight.ms, one.ms, False, 5, alone and eight.shows(8), note)
    empty = play(pipeline(), [film([[]] * 60, seed) for seed in range(4)])
    yield Row("an empty room", empty.ms, note=f"{empty.faces_a_frame:.2f} faces a frame")


def _standing(places: dict[int, tuple[float, float, float]], frames: int) -> Video:
    """These people, who sway and talk."""
    each = (
        scenes.walk(person(n), np.array(at), np.array(at), frames, n) for n, at in places.items()
    )
    return film(scenes.together(*each), 0)


def _play_peer(
    peer: ThesisPeer | ModernPeer, videos: Sequence[Video], repeats: int = 3
) -> tuple[float, str]:
    some = [frame for video in videos for frame in video[_PEERS_EVERY // 2 :: _PEERS_EVERY]]
    ms, found = min((timed(peer.recognise, some) for _ in range(repeats)), key=itemgetter(0))
    return ms, f"the peer finds {np.mean([len(names) for names in found]):.2f} faces a frame"
