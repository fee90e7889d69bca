"""People and prints, placed before the camera."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from face3d.frame import Array, Camera
from face3d.geometry.mesh import Mesh
from face3d.geometry.rigid import FACING_CAMERA, invert, make_pose, towards, turn
from face3d.simulation import props
from face3d.simulation.camera import TofCamera
from face3d.simulation.colour_lens import draw
from face3d.simulation.colouring import painted, random_colouring
from face3d.simulation.person import Expression, Person, head_pose

PRINTS = ("print", "bent_print", "screen")
PHOTO_PITCH = 0.0022  # metres of the face in one pixel of a photo


@dataclass(frozen=True, eq=False)
class Actor:
    meshes: list[Mesh]  # in the optical frame
    pose: Array  # of the face, as in `Sample`
    kind: str = "person"  # or "mask", or one of PRINTS

    def moved(self, motion: Array) -> "Actor":
        return Actor([mesh.moved(motion) for mesh in self.meshes], motion @ self.pose, self.kind)


def facing_camera(position: Array | tuple[float, float, float]) -> Array:
    """The pose of a face at `position` that looks into the lens."""
    return make_pose(towards(np.array(position, float)) @ FACING_CAMERA, position)


def place(person: Person, body: Array, rotation: Array, expression: Expression) -> Actor:
    """`person` with their body at pose `body`, and their head turned by `rotation` on it."""
    head = head_pose(rotation)
    meshes = painted(person, random_colouring(person, person.seed), person.meshes(head, expression))
    return Actor(meshes, head).moved(body)


def photograph(person: Person, rng: np.random.Generator, yaw: float = 0.0) -> tuple[Array, Array]:
    """A portrait with the nose tip in the middle, as reflectance in infrared and in colour."""
    columns, rows = (
        int(rng.uniform(*metres) / PHOTO_PITCH) for metres in ((0.19, 0.27), (0.26, 0.31))
    )
    focal = 1 / PHOTO_PITCH
    camera = TofCamera(columns, rows, Camera(focal, focal, (columns - 1) / 2, (rows - 1) / 2))
    body = facing_camera((0, 0, 1.0)) @ make_pose(turn(yaw), (0, 0, 0))
    meshes = place(person, body, np.eye(3), {}).meshes
    view = camera.render(meshes)
    picture = np.where(view[..., 0] > 0, view[..., 1] * 1.2, np.float32(rng.uniform(0.1, 0.8)))
    picture = cv2.resize(picture, (columns, rows), interpolation=cv2.INTER_AREA)
    colour = draw(meshes, camera.lens, (columns, rows), np.array([0.0, -0.4, -0.7]))
    return np.clip(picture, 0.06, 0.9), np.clip(colour, 0.01, 0.9)


def printed(person: Person, rng: np.random.Generator, kind: str, yaw: float = 0.0) -> Actor:
    """A life-size picture of `person`, at the origin and held by a hand, for `Actor.moved`."""
    picture, colour = photograph(person, rng, yaw)
    bend, fold, upright = rng.normal(0, 0.5), 0.0, bool(rng.random() < 0.75)
    if kind == "bent_print":
        bend, fold = (
            (rng.uniform(4, 12), 0.0) if rng.random() < 0.7 else rng.uniform((0, 0.2), (5, 0.6))
        )
    pitch = PHOTO_PITCH * rng.uniform(0.9, 1.1)
    if kind == "screen":
        # A display gives off no infrared: glass glints, and at most a trace of the picture shows.
        paper = replace(props.sheet(0.08 + 0.1 * picture, pitch, 0.0, 0.0, upright), gloss=0.5)
    else:
        paper = props.sheet(picture, pitch, bend, fold, upright)
    grip = make_pose(turn(0, 0, rng.uniform(-30, 30)), (rng.uniform(-0.06, 0.06), -0.22, -0.03))
    hand = [part.moved(grip) for part in props.hand(rng)]
    paper = replace(paper, colour=colour.reshape(-1, 3))
    return Actor([paper, *hand], make_pose(turn(yaw), (0, 0, 0)), kind)


def at(actor: Actor, pose: Array) -> Actor:
    """`actor` moved so that its face has `pose`."""
    return actor.moved(pose @ invert(actor.pose))
