"""Sets of enrolled people and probes, real and simulated, on which scores are calibrated."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from face3d.config.tracking import TrackingSettings
from face3d.detection.depth_finder import DepthFinder
from face3d.detection.finder import Finder
from face3d.frame import Array, Camera, Frame, Sample
from face3d.io.sources import read_frames
from face3d.simulation.person import Person, random_person
from face3d.simulation.scenes import film, head_turn, walk_up
from face3d.tracking.tracker import Tracker
from training.captures import random_camera, views_of
from training.paths import DATA
from training.textures import Textures

FIRST_SEED = 3_000_000
ENROLLED, STRANGERS = 20, 40  # in each simulated set


@dataclass(frozen=True)
class Faces:
    name: str
    enrolled: list[list[Sample]]  # by person; strangers are numbered after them
    probes: list[tuple[int, list[Sample]]]  # a person, and the looks of one check
    missed: tuple[int, ...] = ()  # the person of each probe in which no real face was found

    @property
    def truth(self) -> Array:
        return np.array([*(person for person, _ in self.probes), *self.missed])

    def unlit(self) -> "Faces":
        def dark(samples: list[Sample]) -> list[Sample]:
            return [Sample(replace(s.frame, intensity=None), s.pose) for s in samples]

        probes = [(person, dark(looks)) for person, looks in self.probes]
        return replace(self, enrolled=[*map(dark, self.enrolled)], probes=probes)


def found(frames: Iterable[Frame], finder: Finder, stills: bool = True) -> list[Sample]:
    """The nearest face of each frame, if the pipeline would go on to match it."""
    tracker, samples = Tracker(finder, TrackingSettings()), []
    for frame in frames:
        if stills:
            tracker.reset()
        samples += [t.sighting.sample for t in tracker.update(frame)[:1] if t.sighting.relief.real]
    return samples


def coarser(frame: Frame) -> Frame:
    """As a camera with two pixels for every three would have seen it."""
    assert frame.intensity is not None
    k, lens = 2 / 3, frame.camera
    depth = cv2.resize(frame.depth, None, None, k, k, cv2.INTER_NEAREST_EXACT)
    intensity = cv2.resize(frame.intensity, None, None, k, k, cv2.INTER_AREA)
    camera = Camera(lens.fx * k, lens.fy * k, (lens.cx + 0.5) * k - 0.5, (lens.cy + 0.5) * k - 0.5)
    return Frame(depth, intensity, camera)


def real(name: str, finder: Finder, coarse: bool = False) -> Faces:
    def samples(part: str, person: str) -> list[Sample]:
        frames = read_frames(DATA / name / part / person)
        return found(map(coarser, frames) if coarse else frames, finder)

    enrolled = sorted(path.name for path in (DATA / name / "enroll").iterdir())
    everyone = enrolled + sorted({p.name for p in (DATA / name / "probe").iterdir()} - {*enrolled})
    probes = [
        (i, [sample]) for i, person in enumerate(everyone) for sample in samples("probe", person)
    ]
    frames = Counter(
        {i: read_frames(DATA / name / "probe" / p).count for i, p in enumerate(everyone)}
    )
    missed = tuple((frames - Counter(person for person, _ in probes)).elements())
    return Faces(
        name + ", coarse" * coarse, [samples("enroll", p) for p in enrolled], probes, missed
    )


def walk_ups() -> Faces:
    """People enrolled from a head turn close by, as users do it. Half have other cameras."""
    finder, enrolled, probes = DepthFinder(), [], []
    for i in range(ENROLLED + STRANGERS):
        seed = FIRST_SEED + i
        person, camera = _person(seed), None
        if i % 2:
            camera = random_camera(np.random.default_rng(seed))
            camera = replace(camera, lens=replace(camera.lens, cx=111.5, cy=85.0))
        if i < ENROLLED:
            turning = film(head_turn(person, seed, frames=12), seed, camera)
            enrolled.append(found((shot.frame for shot in turning), finder))
        walking = film(walk_up(person, seed, frames=30, end=0.5), seed + 1, camera)
        looks = found((shot.frame for shot in walking), finder, stills=False)
        # Five looks, as along a track, take turns with one, as when a track begins.
        probes += [(i, looks[k : k + (1 if k % 10 else 5)]) for k in range(0, len(looks), 5)]
    return Faces("walk-ups", enrolled, probes)


def stills() -> Faces:
    """People enrolled from one front view, then seen from any side by all kinds of camera."""
    finder, enrolled, probes = DepthFinder(), [], []
    for i in range(ENROLLED + STRANGERS):
        seed = FIRST_SEED + 1000 + i
        first, *rest = (
            view.frame() for view in views_of(_person(seed), np.random.default_rng(seed))
        )
        enrolled += [found([first], finder)] if i < ENROLLED else []
        probes += [(i, [sample]) for sample in found(rest, finder)]
    return Faces("stills", enrolled, probes)


def _person(seed: int) -> Person:
    textures = Textures.load()
    return random_person(textures.model, seed, textures.features(seed) if seed % 3 else None)
