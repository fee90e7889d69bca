"""Renders the looks, clear, covered and blurred, that the quality network learns from."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
from tqdm import trange

from face3d.frame import Array, Frame, Sample
from face3d.io.photos import read_photo
from face3d.matching.quality import BLUR_UNIT, grey_of, network_input
from face3d.photos.perspective import shrunk
from face3d.photos.settings import PhotoSettings
from face3d.photos.sightings import find_faces
from face3d.registration.align import UNITS, motion
from face3d.registration.rigid import make_pose
from face3d.simulation.photo import photo_session
from training import spoiling
from training.captures import views_of
from training.paths import DATA, WORK
from training.portraits import varied_person
from training.textures import Textures

PARTS, PEOPLE = 12, 40
_FIRST_SEED = 5_000_000
_PIXEL = 0.0025  # metres, to which photos are shrunk


@cache
def _london() -> list[Sample]:
    """The people who may train weights, in every photo."""
    names = sorted(folder.name for folder in (DATA / "london" / "enroll").iterdir())[::2]
    paths = (path for name in names for path in sorted(DATA.glob(f"london/*/{name}/*.jpg")))
    return [face for path in paths for face in _faces(read_photo(path))]


def _faces(photo: Frame) -> Iterator[Sample]:
    for found in find_faces(photo, PhotoSettings(), 1):
        yield Sample(shrunk(found.sample.frame, found.sample.pose, _PIXEL), found.sample.pose)


def _simulated(seed: int) -> Iterator[Sample]:
    rng, person = np.random.default_rng(seed), varied_person(Textures.load(), seed)
    yield from (Sample(view.frame(), view.pose) for view in views_of(person, rng))
    yield from _faces(photo_session(person, seed, (rng.normal(0, 30),), mood=1.0)[0])


def _lit_anew(photo: Sample, rng: np.random.Generator) -> Sample:
    """A studio's even light becomes any light, and pale skin any skin."""
    assert photo.frame.colour is not None
    rows, columns = np.indices(photo.frame.depth.shape) * photo.pixel_size
    waves = rng.normal(0, (18, 18, 3, 0.2), (3, 4))
    light = sum(a * np.sin(u * columns + v * rows + phase) for u, v, phase, a in waves)
    tones = (photo.frame.colour / 255) ** np.exp(rng.normal(0.15, 0.35))
    colour = np.clip(255 * tones * np.exp(light)[..., None], 0, 255).astype(np.uint8)
    return Sample(replace(photo.frame, colour=colour), photo.pose)


def _in_other_contrast(look: Sample, rng: np.random.Generator) -> Sample:
    assert look.frame.intensity is not None
    shades = (look.frame.intensity / 1000) ** np.float32(np.exp(rng.normal(0.2, 0.3)))
    return Sample(replace(look.frame, intensity=shades), look.pose)


def _example(look: Sample, rng: np.random.Generator) -> tuple[Array, bool, float]:
    """The network's input, whether the face is covered, and its blur."""
    look = _lit_anew(look, rng) if look.is_photo else _in_other_contrast(look, rng)
    if covered := rng.random() < 0.45:
        look = spoiling.COVERS[rng.choice(3, p=(0.45, 0.25, 0.3))](look, rng)
    blur = rng.uniform(0, 0.011) * (rng.random() < 0.4)
    look = spoiling.blurred(look, rng, (blur, blur))
    if rng.random() < 0.15:
        look = spoiling.saturated(look, rng, (0.05, 0.5))
    if rng.random() < 0.3:
        look = spoiling.noisy(look, rng, (0.0, 0.09))
    # Poses are never exact, and a face may be a quarter larger or smaller than it seems.
    pose = look.pose @ motion(rng.normal(0, 0.7, 6) * UNITS)
    look = Sample(look.frame, make_pose(pose[:3, :3], pose[:3, 3] * np.exp(rng.normal(0, 0.1))))
    grey = grey_of(look)
    assert grey is not None
    return network_input(grey, look), covered, np.hypot(blur, look.pixel_size / 2) / BLUR_UNIT


def part(index: int) -> dict[str, Array]:
    if not (path := WORK / f"quality_{index}.npz").exists():
        rng, seeds = np.random.default_rng(index), _FIRST_SEED + index * PEOPLE + np.arange(PEOPLE)
        looks = [look for seed in seeds.tolist() for look in _simulated(seed)] * 6
        looks += _london()[index % 3 :: 3] * 16
        chips, covered, blur = zip(*(_example(look, rng) for look in looks), strict=True)
        WORK.mkdir(parents=True, exist_ok=True)
        np.savez(path, chips=np.array(chips, np.float16), covered=covered, blur=blur)
    return dict(np.load(path))


if __name__ == "__main__":
    for number in trange(PARTS):
        part(number)
