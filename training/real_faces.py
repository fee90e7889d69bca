"""The public sets of real people, as the galleries and probes that `fused` is fitted on."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from face3d.config.photos import PhotoSettings
from face3d.detection.depth_finder import DepthFinder
from face3d.frame import Frame, Sample
from face3d.io.sources import read_frames
from face3d.tracking.in_colour import find_faces
from training import spoiling
from training.faces import coarser, found
from training.paths import DATA, kept

INFRARED = ("kinect2", "rap3df", "rap3df_v1")
COLOUR = ("lfw", "london")
_MOST_PROBES = 200  # of a variant
Looks = list[tuple[str, list[Sample]]]  # a person, and looks that are matched as one


@dataclass(frozen=True)
class Trial:
    """One gallery, and the faces that come before it."""

    name: str
    enrolled: Looks
    probes: Looks


@cache
def held_out(name: str) -> frozenset[str]:
    """Every other person of a set. No choice was made with them in view."""
    enrolled, probed = (
        sorted(path.name for path in (DATA / name / part).iterdir()) for part in ("enroll", "probe")
    )
    return frozenset((enrolled + [each for each in probed if each not in enrolled])[1::2])


def is_held_out(person: str) -> bool:
    name, _, own = person.partition("/")
    return own in held_out(name)


@cache
def looks(name: str, part: str, change: Callable[[Frame], Frame] | None = None) -> Looks:
    """A person is called `set/folder`. Those of `rap3df_v1` are the same people in its photos."""

    def find() -> Looks:
        return [
            (f"{name.removesuffix('_photo')}/{folder.name}", _faces(read_frames(folder), change))
            for folder in sorted((DATA / name / part).iterdir())
        ]

    return kept(f"{name}_{part}_{change.__name__ if change else 'plain'}", find)


def trials() -> list[Trial]:
    """Each set as it is, then from one still of any view, across cameras, and in worse pictures."""
    plain = [Trial(n, looks(n, "enroll"), singly(looks(n, "probe"))) for n in (*INFRARED, *COLOUR)]
    kinect2, rap3df, first, _, london = plain
    photos = looks("rap3df_v1_photo", "enroll")
    few = replace(kinect2, probes=kinect2.probes[::5])
    return [
        *plain,
        Trial("rap3df_v1_photo", photos, first.probes),
        Trial("rap3df_v1, by photo", first.enrolled, photos),
        *(_from_one_still(each, k) for each in (kinect2, rap3df, london) for k in (1, 2, 3)),
        *(_through(name, change) for name in INFRARED[:2] for change in (coarser, wider, longer)),
        *(_spoilt(each, seed) for each in (few, first, london) for seed in range(2)),
    ]


def singly(people: Looks) -> Looks:
    return [(person, [sample]) for person, samples in people for sample in samples]


def wider(frame: Frame) -> Frame:
    """As if the stated focal length were a fifth too short."""
    return _refocused(frame, 0.8)


def longer(frame: Frame) -> Frame:
    return _refocused(frame, 1.2)


def _refocused(frame: Frame, factor: float) -> Frame:
    lens = frame.camera
    return replace(frame, camera=replace(lens, fx=lens.fx * factor, fy=lens.fy * factor))


def _faces(frames: Iterable[Frame], change: Callable[[Frame], Frame] | None) -> list[Sample]:
    samples = []
    for frame in map(change, frames) if change else frames:
        if frame.colour is None:
            samples += found([frame], DepthFinder())
        else:
            seen = [each.sample for each in find_faces(frame, PhotoSettings(), 3)]
            samples += sorted(seen, key=lambda s: abs(s.pose[0, 3] / s.pose[2, 3]))[:1]
    return samples


def _from_one_still(trial: Trial, seed: int) -> Trial:
    """Everyone is enrolled from one of their probes, unless it is a profile."""
    rng, chosen = np.random.default_rng(seed), {}
    for place in rng.permutation(len(trial.probes)):
        person, (sample,) = trial.probes[place]
        if sample.view[2] > 0.6:
            chosen[person] = [sample]
    probes = [(person, own) for person, own in trial.probes if own != chosen.get(person)]
    return Trial(f"{trial.name}, one still {seed}", sorted(chosen.items()), probes)


def _through(name: str, change: Callable[[Frame], Frame]) -> Trial:
    probes = singly(looks(name, "probe", change))
    some = probes[:: math.ceil(len(probes) / _MOST_PROBES)]
    return Trial(f"{name}, {change.__name__}", looks(name, "enroll", change), some)


def _spoilt(trial: Trial, seed: int) -> Trial:
    """Flaws too slight to keep a look out of a gallery on one side, and any on the other."""
    rng = np.random.default_rng(seed)

    def slightly(sample: Sample) -> Sample:
        sample = spoiling.blurred(sample, rng, (0.001, 0.003))
        if seed:
            return spoiling.saturated(sample, rng, (0.1, 0.3))
        return spoiling.noisy(sample, rng, (0.03, 0.08))

    def anyhow(sample: Sample) -> Sample:
        if rng.random() < 0.6:
            return slightly(sample)
        return spoiling.SPOILERS[rng.integers(len(spoiling.SPOILERS))](sample, rng)

    enrolled = [(person, [*map(slightly, own[:3])]) for person, own in trial.enrolled]
    probes = [(person, [*map(anyhow, own)]) for person, own in trial.probes[seed::2]]
    return Trial(f"{trial.name}, spoilt {seed}", enrolled, probes)
