"""Sets of people in photos, real and simulated, on which scores are calibrated."""

import pickle
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeVar

import cv2
import numpy as np

from face3d.detection.depth_finder import DepthFinder
from face3d.frame import Frame, Sample
from face3d.io.sources import read_frames
from face3d.photos.fit import reconstruct
from face3d.photos.settings import PhotoSettings
from face3d.photos.sightings import find_faces
from face3d.sighting import Sighting
from face3d.simulation.person import Person, random_person
from face3d.simulation.photo import photo_session, small_and_blurred
from face3d.simulation.scenes import film, head_turn, walk_up
from training.captures import random_camera
from training.faces import Faces, found
from training.paths import DATA, WORK
from training.textures import Textures

FIRST_SEED = 3_500_000
ENROLLED = 30
# A ToF walk-up has many checks and can raise an event, so its rare mistakes must be seen.
VISITORS = {"photos": 90, "tof": 400}
T = TypeVar("T")


def kept(name: str, make: Callable[[], T]) -> T:
    """Made once, and then read from the training folder."""
    path = WORK / f"{name}.pickle"
    if not path.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(make()))
    return pickle.loads(path.read_bytes())


def sightings(frames: Iterable[Frame]) -> list[Sighting]:
    return [one for frame in frames for one in find_faces(frame, PhotoSettings(), 1)]


def rebuilt(frames: Iterable[Frame]) -> list[Sample]:
    return reconstruct([one.photo for one in sightings(frames)], Textures.load().model).samples


def london(fronts: bool = False, small: bool = False) -> Faces:
    """The half that trains the weights. It may be enrolled from the front, or probed from afar."""
    names = sorted(path.name for path in (DATA / "london" / "enroll").iterdir())[::2]

    def enrolled() -> list[list[Sample]]:
        folders = [DATA / "london" / "enroll" / name for name in names]
        return [rebuilt(read_frames(f / "neutral_front.jpg" if fronts else f)) for f in folders]

    def probes() -> list[tuple[int, list[Sample]]]:
        rows = []
        for i, name in enumerate(names):
            frames = list(read_frames(DATA / "london" / "probe" / name))
            rows += [
                (i, [one.sample])
                for one in sightings(map(small_and_blurred, frames) if small else frames)
            ]
        return rows

    return Faces(
        "london" + ", fronts" * fronts + ", small" * small,
        kept("london_enrolled" + "_fronts" * fronts, enrolled),
        kept("london_probes" + "_small" * small, probes),
    )


def out_of_focus(faces: Faces) -> Faces:
    """Both sides blurred, which makes everyone look more alike."""

    def blurred(samples: list[Sample]) -> list[Sample]:
        pictures = (cv2.GaussianBlur(s.frame.colour, (0, 0), 0.002 / s.pixel_size) for s in samples)
        return [
            Sample(replace(s.frame, colour=c), s.pose)
            for s, c in zip(samples, pictures, strict=True)
        ]

    probes = [(person, blurred(looks)) for person, looks in faces.probes]
    return Faces(f"{faces.name}, out of focus", [*map(blurred, faces.enrolled)], probes)


def simulated(enrolled_by: str, probed_by: str) -> Faces:
    """Each is "photos" or "tof". Photos are of two sittings, in other light."""
    enrol, probe = (
        (_album if enrolled_by == "photos" else _head_turn),
        (_snapshots if probed_by == "photos" else _walk_up),
    )
    seeds = range(FIRST_SEED, FIRST_SEED + VISITORS[probed_by])
    return Faces(
        f"simulated, {probed_by} against {enrolled_by}",
        kept(f"{enrolled_by}_enrolled", lambda: [enrol(seed) for seed in seeds[:ENROLLED]]),
        kept(
            f"{probed_by}_probes",
            lambda: [(i, looks) for i, seed in enumerate(seeds) for looks in probe(seed)],
        ),
    )


def _album(seed: int) -> list[Sample]:
    """One person in six has only a photo from the front."""
    return rebuilt(photo_session(_person(seed), seed)[: 5 if seed % 6 else 1])


def _snapshots(seed: int) -> list[list[Sample]]:
    yaws = tuple(np.random.default_rng(seed).uniform(-1, 1, 3) * (20, 50, 90))
    return [[one.sample] for one in sightings(photo_session(_person(seed), seed, yaws, 0.8, 1))]


def _head_turn(seed: int) -> list[Sample]:
    return found(
        (shot.frame for shot in film(head_turn(_person(seed), seed, 12), seed)), DepthFinder()
    )


def _walk_up(seed: int) -> list[list[Sample]]:
    camera = random_camera(np.random.default_rng(seed))
    camera = replace(camera, lens=replace(camera.lens, cx=111.5, cy=85.0)) if seed % 2 else None
    walking = film(walk_up(_person(seed), seed, frames=20, start=1.3, end=0.5), seed, camera)
    looks = found((shot.frame for shot in walking), DepthFinder(), stills=False)
    return [looks[k : k + (5 if k else 1)] for k in range(0, len(looks), 5)]


def _person(seed: int) -> Person:
    textures = Textures.load()
    return random_person(textures.model, seed, textures.features(seed) if seed % 3 else None)
