"""Recordings with ground truth: a head turn to enrol from, walk-ups, walk-bys and held prints."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from face3d.frame import Array, Frame
from face3d.geometry.mesh import Mesh
from face3d.geometry.rigid import make_pose, turn
from face3d.simulation import props
from face3d.simulation.actors import Actor, facing_camera, place, printed
from face3d.simulation.camera import TofCamera
from face3d.simulation.person import Person, random_expression
from face3d.simulation.stereo import StereoCamera

RATE = 30.0
Scene = Iterable[Sequence[Actor]]  # who is in view, frame by frame


@dataclass(frozen=True, eq=False)
class Shot:
    frame: Frame
    poses: tuple[Array, ...]  # the true pose of each actor's face
    kinds: tuple[str, ...]


def film(
    scene: Scene,
    seed: int = 0,
    camera: TofCamera | StereoCamera | None = None,
    backdrop: Sequence[Mesh] = (),
) -> Iterator[Shot]:
    rng = np.random.default_rng([seed, 2])
    for index, actors in enumerate(scene):
        meshes = [mesh for actor in actors for mesh in actor.meshes]
        frame = (camera or TofCamera()).capture([*meshes, *backdrop], rng, index / RATE)
        poses, kinds = tuple(a.pose for a in actors), tuple(a.kind for a in actors)
        yield Shot(replace(frame, label=f"{index:04d}"), poses, kinds)


def room(seed: int = 0, objects: int = 8, distance: float = 2.6) -> list[Mesh]:
    """A wall `distance` away, with things before it."""
    rng = np.random.default_rng([seed, 3])
    centres = rng.uniform((-1.2, -0.8, -2.3), (1.2, 0.6, -1.9), (objects, 3))
    wider = distance / 2.6
    centres = centres * (wider, wider, 1) - (0, 0, distance - 2.6)
    wall = props.wall(rng, -distance, 4 * wider)
    things = [wall, *(props.random_object(rng, centre) for centre in centres)]
    return [thing.moved(np.diag([1.0, -1.0, -1.0, 1.0])) for thing in things]


def head_turn(person: Person, seed: int = 0, frames: int = 45, distance: float = 0.6) -> Scene:
    """Looks at the camera, to one side, to the other, and back."""
    rng = np.random.default_rng([seed, 4])
    body = facing_camera((rng.normal(0, 0.02), rng.normal(0.02, 0.01), distance))
    expression, nod = random_expression(rng, 0.2), rng.uniform(4, 10)
    for phase in np.linspace(0, 2 * np.pi, frames):
        yield [place(person, body, turn(55 * np.sin(phase), nod * np.sin(2 * phase)), expression)]


def walk(
    person: Person, start: Array, end: Array, frames: int, seed: int = 0, rate: float = RATE
) -> Scene:
    """Walks in a line, swaying and talking, and looks roughly at the camera."""
    rng = np.random.default_rng([seed, 5])
    gaze, sway = rng.normal(0, (10, 6, 3)), rng.uniform(0, (12, 6, 3))
    pace, phase = rng.uniform(1.5, 4, 4), rng.uniform(0, 2 * np.pi, 4)
    expression = random_expression(rng, 0.8)
    for index, position in enumerate(np.linspace(start, end, frames)):
        wave = np.sin(pace * index / rate + phase)
        bob = 0.01 * np.sin(np.array([5.5, 11.0, 0.0]) * index / rate)
        mood = {name: weight * (0.5 + 0.5 * wave[3]) for name, weight in expression.items()}
        yield [place(person, facing_camera(position + bob), turn(*(gaze + sway * wave[:3])), mood)]


def walk_up(
    person: Person,
    seed: int = 0,
    frames: int = 40,
    start: float = 1.5,
    end: float = 0.6,
    rate: float = RATE,
) -> Scene:
    rng = np.random.default_rng([seed, 6])
    aside = rng.uniform((-0.25, -0.12), (0.25, 0.12))
    return walk(
        person,
        np.array([*aside * start, start]),
        np.array([*aside * end / 2, end]),
        frames,
        seed,
        rate,
    )


def walk_by(person: Person, seed: int = 0, speed: float = 1.4, distance: float = 0.9) -> Scene:
    """Crosses the view, with the head turned part of the way to the camera."""
    rng = np.random.default_rng([seed, 7])
    side, glance = rng.choice([-1, 1]), rng.uniform(15, 60)
    expression = random_expression(rng, 0.5)
    for x in np.arange(-0.6, 0.6, speed / RATE):
        body = facing_camera((0, 0, distance)) @ make_pose(turn(90 * side), (side * x, 0, 0))
        yield [place(person, body, turn(-side * glance), expression)]


def held_print(
    person: Person, seed: int = 0, frames: int = 30, kind: str = "print", distance: float = 0.65
) -> Scene:
    """A picture of `person`, held up in an unsteady hand."""
    rng = np.random.default_rng([seed, 8])
    picture = printed(person, rng, kind)
    tilt, aside = rng.normal(0, (8, 6, 4)), rng.normal(0, 0.03, 2)
    for wave in np.sin(np.arange(frames) * 4 / RATE):
        shake = make_pose(turn(*(tilt + 4 * wave)), (0.01 * wave, 0, 0))
        yield [picture.moved(facing_camera((aside[0], aside[1], distance)) @ shake)]


def together(*scenes: Scene) -> Scene:
    """The actors of several scenes at once, until the shortest ends."""
    return ([actor for actors in step for actor in actors] for step in zip(*scenes, strict=False))
