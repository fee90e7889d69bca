"""Trials on simulated people whose shapes and textures no weights were trained on."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import repeat

import numpy as np

from benchmarks.accuracy.setups import MIXED, Setups, Trials, joined
from face3d.evaluation.trials import Kind
from face3d.frame import Frame
from face3d.geometry.rigid import make_pose, rotation_about
from face3d.simulation import scenes
from face3d.simulation.actors import PRINTS
from face3d.simulation.camera import TofCamera
from face3d.simulation.person import Person, random_person
from face3d.simulation.photo import photo_session
from training.staging import as_mask, seen_from
from training.textures import Textures

ENROLLED = 20
FRAMES = 30  # of a walk-up from 1.5 to 0.6 m, at 0.9 m/s
CONDITIONS = ("side sunlight", "new glasses", "low tilted camera", "turning robot", "walk-by")
_FIRST_SEED = 500_000


def person(index: int) -> Person:
    seed, textures = _FIRST_SEED + index, Textures.load(held_out=True)
    return random_person(textures.model, seed, textures.features(seed))


def has_photos(name: str) -> bool:
    return int(name) % 2 == 0


@cache
def _gallery(names: tuple[str, ...]) -> Setups:
    setups = Setups(names)
    for index in range(ENROLLED):
        who, name = person(index), str(index)
        photos = photo_session(who, index) if has_photos(name) else []
        setups.enrol(name, _frames(scenes.head_turn(who, index), index), photos=photos)
    return setups


def visit(setups: tuple[str, ...], condition: str, kind: Kind, number: int) -> Trials:
    """One visit to a robot that knows ENROLLED people."""
    index = ENROLLED + number if kind is Kind.STRANGER else number % ENROLLED
    seed, who, camera = 1000 + 2 * number + (kind is Kind.STRANGER), person(index), TofCamera()
    rng = np.random.default_rng(seed)
    if condition == "new glasses":
        who = who.with_glasses(rng)
    scene = scenes.walk_up(who, seed, FRAMES)
    if condition == "side sunlight":  # as strong as the camera's own lamp is at 1 m
        camera = replace(camera, sun=(rng.choice([-0.9, 0.9]), -0.3, -0.3))
    elif condition == "low tilted camera":  # it looks up at 30 degrees, and they do not look down
        tilt = rotation_about(np.radians([-30.0, 0, 0]))
        scene = (
            [a.moved(make_pose(tilt, a.pose[:3, 3] - tilt @ a.pose[:3, 3])) for a in step]
            for step in scene
        )
    elif condition == "turning robot":  # to and fro, at up to 90 degrees a second
        angles = np.radians(15) * np.sin(6 * np.arange(FRAMES) / scenes.RATE)
        scene = seen_from(
            scene, (make_pose(rotation_about(np.array([0, a, 0])), (0, 0, 0)) for a in angles)
        )
    elif condition == "walk-by":
        scene = scenes.walk_by(who, seed)
    elif condition == "3D mask":
        scene = ([as_mask(actor) for actor in step] for step in scene)
    elif condition in PRINTS:
        scene = scenes.held_print(who, seed, 5, condition, rng.uniform(0.4, 1.3))
    return _gallery(setups).run(_frames(scene, seed, camera), kind, str(index), f"{kind} {number}")


def thesis_protocol(names: tuple[str, ...], round_: int) -> Trials:
    """Twenty people face the camera from 0.5-1.5 m: ten stills enrol each, and five test them.

    Whoever stands too far off to be enrolled steps up to 1.1 m for it, as the hints ask.
    """
    setups, tests = Setups([name for name in names if name != MIXED]), []
    for index in range(10_000 + round_ * ENROLLED, 10_000 + (round_ + 1) * ENROLLED):
        who, distance = person(index), np.random.default_rng(index).uniform(0.5, 1.5)
        frames = [
            next(_frames(scenes.walk_up(who, 16 * index + k, 1, z), 16 * index + k))
            for k, z in enumerate([*repeat(min(distance, 1.1), 10), *repeat(distance, 5)])
        ]
        setups.enrol(str(index), frames[:10], stills=True)
        tests.append((frames[10:], str(index)))
    return joined(setups.run(frames, Kind.ENROLLED, name, name, True) for frames, name in tests)


def _frames(scene: scenes.Scene, seed: int, camera: TofCamera | None = None) -> Iterator[Frame]:
    return (shot.frame for shot in scenes.film(scene, seed, camera, scenes.room(seed, 4)))
