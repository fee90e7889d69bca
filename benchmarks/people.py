"""Simulated people whom no training or tuning has seen, their recordings, and a gallery of them."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from face3d.config import Config
from face3d.enrolment import Enrolment
from face3d.frame import Frame
from face3d.gallery.store import Gallery
from face3d.pipeline import Pipeline
from face3d.simulation import scenes
from face3d.simulation.camera import TofCamera
from face3d.simulation.person import Person, random_person
from face3d.simulation.stereo import StereoCamera
from training.paths import head_model

PEOPLE = 20
FIRST_SEED = 710_000
STRANGER = -1  # nobody from this number down is ever enrolled
WALKERS = (0, 1, 2, STRANGER)
FRAMES = 45  # of a walk from 1.5 m to 0.6 m, at 0.6 m/s
Video = Sequence[Frame]
AnyCamera = TofCamera | StereoCamera | None

_head_model = cache(head_model)
_folder = TemporaryDirectory(prefix="face3d-bench-")


def person(number: int) -> Person:
    return random_person(_head_model(), FIRST_SEED + number)


def film(scene: scenes.Scene, seed: int, camera: AnyCamera = None) -> list[Frame]:
    return [shot.frame for shot in scenes.film(scene, seed, camera, scenes.room(seed))]


@cache
def walk_ups(camera: AnyCamera = None) -> list[Video]:
    return [film(scenes.walk_up(person(n), k, FRAMES), k, camera) for k, n in enumerate(WALKERS)]


@cache
def stills() -> list[Frame]:
    """The end of each walk."""
    return [frame for video in walk_ups() for frame in video[-5:]]


@cache
def head_turns() -> list[Video]:
    return [film(scenes.head_turn(person(n), n, frames=30), 100 + n) for n in range(PEOPLE)]


@cache
def gallery() -> Gallery:
    enrolling = Pipeline(Gallery.in_memory(), Config())
    for number, video in enumerate(head_turns()):
        enrolment = Enrolment(enrolling)
        for frame in video:
            enrolment.add(frame)
        enrolment.commit(str(number), force=True)
    return enrolling.gallery


@cache
def pipeline() -> Pipeline:
    ready = Pipeline(gallery(), Config())
    ready.warm_up()
    return ready


@cache
def gallery_file() -> Path:
    """`gallery` with its templates, for other processes. It lasts as long as this one."""
    path = Path(_folder.name, "gallery.db")
    with Gallery(path) as copy:
        gallery().copy_to(copy, gallery().names())
        Pipeline(copy, Config()).warm_up()
    return path
