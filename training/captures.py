"""Simulated captures that the networks learn from, rendered once and kept in the work folder.

Usage: python -m training.captures
"""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from tqdm import tqdm

from face3d.frame import Array, Camera, Frame
from face3d.geometry.mesh import Mesh
from face3d.geometry.rigid import make_pose, turn
from face3d.simulation import props
from face3d.simulation.actors import PRINTS, Actor, facing_camera, place, printed
from face3d.simulation.camera import TofCamera
from face3d.simulation.hair import random_hair
from face3d.simulation.person import Person, random_expression, random_person
from training.paths import WORK
from training.textures import Textures

SHARDS, PEOPLE, VIEWS = 72, 250, 6  # people in a shard, and views of each
FIRST_SEED = 1_000_000  # tests, demo and benchmarks use people below this seed


@dataclass(frozen=True)
class Capture:
    images: Array  # 2xHxW uint16: depth in mm, intensity
    lens: Camera
    pose: Array
    kind: str  # "person", "clutter" or one of PRINTS

    @classmethod
    def of(cls, frame: Frame, pose: Array, kind: str) -> "Capture":
        images = np.array([np.round(frame.depth * 1000), frame.intensity]).astype(np.uint16)
        return cls(images, frame.camera, pose, kind)

    def frame(self, with_intensity: bool = True) -> Frame:
        depth, intensity = self.images.astype(np.float32)
        return Frame(depth / 1000, intensity if with_intensity else None, self.lens)


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def random_camera(rng: np.random.Generator) -> TofCamera:
    focal = rng.choice([180.0, 210.0, 300.0, 365.0, 365.0])
    return TofCamera(
        lens=Camera(focal, focal, 0, 0),
        noise=log_uniform(rng, 0.0007, 0.004),
        grain=log_uniform(rng, 0.008, 0.045),
        floor=log_uniform(rng, 0.008, 0.04),
        depth_step=rng.choice([0.001, 0.001, 0.001, 0.004, 0.008]),
        depth_blur=rng.choice([0, 0.7, 1.0, 1.5]),
        blur=rng.uniform(0.3, 0.7),
        skin_bias=rng.uniform(0.004, 0.015),
        falloff=rng.uniform(0.35, 1.0),
    )


def capture(actor: Actor, camera: TofCamera, rng: np.random.Generator, reach: float) -> Capture:
    """The pixels within `reach` metres of the head, among random things."""
    centre = (actor.pose @ (0, 0, -0.06, 1))[:3]
    half = int(reach * camera.lens.fx / centre[2])
    u, v = camera.lens.project(centre)
    lens = replace(camera.lens, cx=half - u, cy=half - v)
    sun = rng.normal((0, -0.3, -0.4), (1, 0.3, 0.3)) * rng.uniform(0, 0.8) * (rng.random() < 0.12)
    window = replace(
        camera, width=2 * half + 1, height=2 * half + 1, lens=lens, sun=tuple(sun / centre[2] ** 2)
    )
    frame = window.capture([*actor.meshes, *_surroundings(actor, centre, rng)], rng)
    pose = actor.pose.copy()
    pose[:3, 3] *= 1 + camera.skin_bias * (actor.kind == "person") / np.linalg.norm(pose[:3, 3])
    return Capture.of(frame, pose, actor.kind)


def _surroundings(actor: Actor, centre: Array, rng: np.random.Generator) -> list[Mesh]:
    things = [props.wall(rng, -log_uniform(rng, 0.2, 2), 1.5)] if rng.random() < 0.5 else []
    clutter = actor.kind == "clutter"
    for _ in range(rng.integers(1, 6) if clutter else rng.poisson(0.4)):
        spot = (
            rng.normal(0, 0.15, 3) if clutter else rng.uniform((-0.3, -0.3, -0.8), (0.3, 0.3, -0.4))
        )
        things.append(props.random_object(rng, spot))
    if rng.random() < (0.25 if clutter else 0.07):
        angle = rng.uniform(-2, 2)
        spot = rng.uniform(0.1, 0.2) * np.array([np.sin(angle), -np.cos(angle), 0]) + (0, 0, 0.09)
        grip = make_pose(turn(*rng.normal(0, (40, 20, 30))), spot)
        things += [part.moved(grip) for part in props.hand(rng)]
    return [thing.moved(facing_camera(centre)) for thing in things]


def _stance(rng: np.random.Generator, camera: TofCamera, pitch: float) -> Array:
    """Somewhere in view, at the distance where a pixel covers `pitch` metres."""
    distance = float(np.clip(pitch * camera.lens.fx, 0.33, 2.2))
    return facing_camera(np.array([*rng.normal(0, 0.13, 2), 1]) * distance)


def views_of(person: Person, rng: np.random.Generator) -> list[Capture]:
    """The first view is one to enrol from. Hair, glasses and camera change now and then."""
    camera, views = random_camera(rng), []
    for index in range(VIEWS):
        spread = 0.25 if index == 0 else 1.0
        yaw = rng.uniform(-95, 95) if index > 3 else rng.normal(0, 22 * spread)
        pitch = rng.uniform(-45, 45) if index == 3 else rng.normal(0, 13 * spread)
        seen = person
        if index and rng.random() < 0.3:
            seen = replace(seen, hair=random_hair(person.model, rng))
        if index and rng.random() < (0.3 if person.glasses else 0.06):
            seen = replace(seen, glasses=()) if person.glasses else seen.with_glasses(rng)
        lens = random_camera(rng) if index and rng.random() < 0.15 else camera
        far = index and rng.random() < 0.15
        stance = _stance(rng, lens, rng.uniform(0.005, 0.01) if far else rng.uniform(0.002, 0.0048))
        body_yaw = yaw * rng.choice([0.15, 0.6, 1.0])
        body = stance @ make_pose(turn(body_yaw, *rng.normal(0, (7, 4))), (0, 0, 0))
        head = turn(yaw - body_yaw, pitch, rng.normal(0, 8 * spread) * rng.choice([1, 1, 1, 2.5]))
        actor = place(seen, body, head, random_expression(rng, spread * rng.choice([0.3, 1.0])))
        views.append(capture(actor, lens, rng, 0.19))
    return views


def decoy(person: Person, rng: np.random.Generator) -> Capture:
    """Something that is no real face: a print, the back of a head, a body or furniture."""
    camera = random_camera(rng)
    stance, choice = _stance(rng, camera, rng.uniform(0.003, 0.009)), rng.random()
    if choice < 0.35:
        picture = printed(person, rng, rng.choice(PRINTS, p=(0.45, 0.45, 0.1)), rng.normal(0, 18))
        actor = picture.moved(stance @ make_pose(turn(*rng.normal(0, (15, 10, 8))), (0, 0, 0)))
    elif choice < 0.65:
        away = choice < 0.5
        angles = rng.uniform(125, 235) if away else rng.uniform(-180, 180), *rng.normal(0, 12, 2)
        body = stance @ make_pose(turn(*angles), (0, 0 if away else rng.uniform(0.3, 0.45), 0))
        actor = Actor(place(person, body, np.eye(3), {}).meshes, stance, "clutter")
    else:
        actor = Actor([], stance, "clutter")
    return capture(actor, camera, rng, 0.26)


def _render(index: int) -> Iterator[list[Capture]]:
    textures = Textures.load()
    for seed in range(FIRST_SEED + index * PEOPLE, FIRST_SEED + (index + 1) * PEOPLE):
        rng = np.random.default_rng([seed, 10])
        person = random_person(
            textures.model, seed, textures.features(seed) if rng.random() < 0.7 else None
        )
        # Children, and cameras whose scale is a little off.
        person = replace(person, shape=person.shape * np.float32(rng.normal(0.99, 0.035)))
        yield [*views_of(person, rng), decoy(person, rng)]


def shard(index: int) -> list[list[Capture]]:
    """For each of its people, VIEWS views and then one decoy."""
    path = WORK / f"captures_{index:03d}.pickle"
    if not path.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".part").write_bytes(
            pickle.dumps([[vars(c) for c in row] for row in _render(index)])
        )
        path.with_suffix(".part").rename(path)
    return [[Capture(**fields) for fields in row] for row in pickle.loads(path.read_bytes())]


if __name__ == "__main__":
    for number in tqdm(range(SHARDS), unit="shard"):
        shard(number)
