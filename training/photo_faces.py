"""Sets of people in photos, real and simulated, on which scores are calibrated."""

from collections.abc import Iterable
from dataclasses import replace

import cv2
import numpy as np

from face3d.config.photos import PhotoSettings
from face3d.detection.depth_finder import DepthFinder
from face3d.frame import Frame, Sample
from face3d.io.sources import read_frames
from face3d.reconstruction.fit import reconstruct
from face3d.simulation.person import Person, random_person
from face3d.simulation.photo import photo_session
from face3d.simulation.scenes import film, walk_up
from face3d.tracking.in_colour import find_faces
from face3d.tracking.sighting import Sighting
from training.faces import Faces, found
from training.paths import DATA, kept
from training.staging import small_and_blurred
from training.textures import Textures

FIRST_SEED = 3_500_000
ENROLLED = 30
VISITORS = 90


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


def simulated() -> Faces:
    """Photos of two sittings, in other light."""
    seeds = range(FIRST_SEED, FIRST_SEED + VISITORS)
    return Faces(
        "simulated photos",
        kept("photos_enrolled", lambda: [_album(seed) for seed in seeds[:ENROLLED]]),
        kept(
            "photos_probes",
            lambda: [(i, looks) for i, seed in enumerate(seeds) for looks in _snapshots(seed)],
        ),
    )


def rendered_looks() -> list[Sample]:
    """Of each of many people, a photo and two frames of a walk-up."""
    looks = []
    for seed in range(FIRST_SEED, FIRST_SEED + VISITORS):
        person = _person(seed)
        looks += [one.sample for one in sightings(photo_session(person, seed, (0.0,)))]
        walking = film(walk_up(person, seed, frames=2, start=1.1), seed)
        looks += found((shot.frame for shot in walking), DepthFinder())
    return looks


def _album(seed: int) -> list[Sample]:
    """One person in six has only a photo from the front."""
    return rebuilt(photo_session(_person(seed), seed)[: 5 if seed % 6 else 1])


def _snapshots(seed: int) -> list[list[Sample]]:
    yaws = tuple(np.random.default_rng(seed).uniform(-1, 1, 3) * (20, 50, 90))
    return [[one.sample] for one in sightings(photo_session(_person(seed), seed, yaws, 0.8, 1))]


def _person(seed: int) -> Person:
    textures = Textures.load()
    return random_person(textures.model, seed, textures.features(seed) if seed % 3 else None)
