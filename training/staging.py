"""Harder conditions for simulated people and photos, which only the measurements need."""

from collections.abc import Iterable
from dataclasses import replace

import cv2

from face3d.frame import Array, Frame
from face3d.photos.perspective import shrunk_by
from face3d.simulation.actors import Actor
from face3d.simulation.scenes import Scene


def as_mask(actor: Actor) -> Actor:
    """A painted cast of the face: the same shape and shades, but light does not enter it."""
    head, *rest = actor.meshes
    return Actor([replace(head, skin=0.0, gloss=0.3), *rest], actor.pose, "mask")


def seen_from(scene: Scene, motions: Iterable[Array]) -> Scene:
    """`scene` with each frame moved in the optical frame, as when the camera tilts or turns."""
    for actors, motion in zip(scene, motions, strict=False):
        yield [actor.moved(motion) for actor in actors]


def small_and_blurred(frame: Frame, face_height: float = 290.0) -> Frame:
    """A photo whose face is `face_height` pixels high, as 40 pixels of someone who is moving."""
    assert frame.colour is not None
    small = shrunk_by(frame, 40 / face_height)
    assert small.colour is not None
    return replace(small, colour=cv2.blur(small.colour, (3, 1)))
