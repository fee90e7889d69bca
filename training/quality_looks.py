"""Renders the looks, clear, covered and blurred, that the quality network learns from."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
from tqdm import trange

from face3d.config.photos import PhotoSettings
from face3d.frame import Array, Frame, Sample
from face3d.geometry.rigid import make_pose
from face3d.io.formats.photos import read_photo
from face3d.matching.quality import BLUR_UNIT, grey_of, network_input
from face3d.photos.perspective import shrunk
from face3d.registration.align import UNITS, motion
from face3d.simulation.photo import photo_session
from face3d.tracking.in_colour import find_faces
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


def _out_of_the_studio(photo: Sample, rng: np.random.Generator) -> Sample:
    """In any light and before any backdrop, with any skin, and often with a beard or glasses."""
    x, y, on_face, normals = spoiling.face_pixels(photo)

    def soft(values: Array, metres: float) -> Array:
        return cv2.GaussianBlur(values.astype(np.float32), (0, 0), metres / photo.pixel_size)

    lamp = rng.normal((0, 0.3, 0.6), (0.6, 0.5, 0.3))
    lit = np.maximum(normals @ lamp, 0) / np.linalg.norm(lamp)
    shade = soft(np.where(on_face, lit, 0.5) + np.exp(rng.uniform(-2.5, 1)), 0.002) ** 0.6
    shade *= np.exp(spoiling.blotches(photo, rng, 0.02) * rng.uniform(0, 0.2))
    grain = np.exp(spoiling.blotches(photo, rng, 0.0015) * rng.uniform(0.05, 0.3))
    if rng.random() < 0.35:
        lips = (x / 0.027) ** 2 + ((y + 0.036) / rng.uniform(0.007, 0.014)) ** 2 < 1
        edge = -0.016 - rng.uniform(0, 0.025) * np.sin(np.abs(x) * 45) ** 4 + 4 * x**2
        beard = soft(on_face & (y < edge) & ~lips, 0.003)
        shade *= 1 + beard * (rng.uniform(0.15, 0.8) * grain - 1)
    if rng.random() < 0.2:
        ring = np.abs((np.abs(x) - 0.034) / 0.028) ** 3 + np.abs((y - 0.032) / 0.018) ** 3
        frames = np.abs(ring ** (1 / 3) - 1) < rng.uniform(0.05, 0.16)
        shade *= 1 - rng.uniform(0.5, 0.9) * soft(frames & on_face, 0.0007)
    if rng.random() < 0.4:  # a lamp in the ceiling leaves the eyes and the upper lip in shadow
        reach = np.abs((np.abs(x) - 0.031) / 0.022) ** 3 + np.abs((y - 0.036) / 0.012) ** 3
        under_nose = np.exp(-((x / 0.018) ** 2) - ((y + 0.018) / 0.008) ** 2)
        shade *= 1 - rng.uniform(0.2, 0.85) * (np.exp(-reach) + 0.7 * under_nose) * on_face
    tones = photo.frame.colour * shade[..., None]
    if rng.random() < 0.6:
        backdrop = np.exp(rng.uniform(2.5, 5) + spoiling.blotches(photo, rng, 0.008) * rng.random())
        tones += soft(~on_face, 0.002)[..., None] * (backdrop[..., None] - tones)
    tones = (tones / np.quantile(tones[on_face], 0.9) * rng.uniform(0.6, 1)) ** np.exp(
        rng.normal(0.15, 0.3)
    )
    colour = np.clip(255 * tones, 0, 255).astype(np.uint8)
    return Sample(replace(photo.frame, colour=colour), photo.pose)


def _in_other_contrast(look: Sample, rng: np.random.Generator) -> Sample:
    assert look.frame.intensity is not None
    shades = (look.frame.intensity / 1000) ** np.float32(np.exp(rng.normal(0.2, 0.3)))
    return Sample(replace(look.frame, intensity=shades), look.pose)


def _example(look: Sample, rng: np.random.Generator) -> tuple[Array, bool, float]:
    """The network's input, whether the face is covered, and its blur."""
    look = _out_of_the_studio(look, rng) if look.is_photo else _in_other_contrast(look, rng)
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
        looks = [look for seed in seeds.tolist() for look in _simulated(seed)] * 5
        looks += _london()[index % 3 :: 3] * 24
        chips, covered, blur = zip(*(_example(look, rng) for look in looks), strict=True)
        WORK.mkdir(parents=True, exist_ok=True)
        np.savez(path, chips=np.array(chips, np.float16), covered=covered, blur=blur)
    return dict(np.load(path))


if __name__ == "__main__":
    for number in trange(PARTS):
        part(number)
