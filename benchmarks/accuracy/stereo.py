"""Walk-ups from 4 m to a simulated stereo camera with colour: who is tracked, and who is named.

Usage: python -m benchmarks.accuracy.stereo
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.accuracy.simulated import ENROLLED, person
from face3d.config import Config
from face3d.enrolment import Enrolment
from face3d.face import Face, Status
from face3d.frame import Frame
from face3d.gallery.store import Gallery
from face3d.geometry.rigid import make_pose
from face3d.pipeline import Pipeline
from face3d.simulation import scenes
from face3d.simulation.actors import PRINTS
from face3d.simulation.person import Person
from face3d.simulation.stereo import StereoCamera
from training.staging import seen_from

CAMERAS = {
    "1280x720": StereoCamera(),
    "848x480": replace(StereoCamera().resized(848, 480), baseline=0.05),  # as a RealSense D435
}
START, TRACKED, NAMED, END = 4.0, 3.5, 1.5, 1.0  # metres
SPEED = 1.2  # metres a second
_REACH = 0.22  # metres round the face that are rendered
Visit = list[tuple[float, list[Face]]]  # the true distance and the faces, frame by frame


@dataclass
class Robot:
    camera: StereoCamera
    pipeline: Pipeline

    @classmethod
    def knowing(cls, people: Sequence[Person], camera: StereoCamera) -> "Robot":
        """Each is enrolled under their index, from a head turn at 0.8 m."""
        robot = cls(camera, Pipeline(Gallery.in_memory(), Config()))
        for index, who in enumerate(people):
            enrolment = Enrolment(robot.pipeline)
            for _, frame in robot._film(scenes.head_turn(who, index, 13, 0.8), index, 5):
                enrolment.add(frame)
            enrolment.commit(str(index), force=True)
        return robot

    def walk_up(self, who: Person, seed: int, rate: float) -> Visit:
        return self._watch(scenes.walk_up(who, seed, _frames(rate), START, END, rate), seed, rate)

    def carried_print(self, who: Person, seed: int, rate: float) -> Visit:
        held = scenes.held_print(who, seed, _frames(rate), PRINTS[seed % len(PRINTS)], END)
        ranges = np.linspace(START - END, 0, _frames(rate))
        return self._watch(
            seen_from(held, (make_pose(np.eye(3), (0, 0, z)) for z in ranges)), seed, rate
        )

    def _watch(self, scene: scenes.Scene, seed: int, rate: float) -> Visit:
        self.pipeline.reset()
        return [(z, self.pipeline.process(frame)) for z, frame in self._film(scene, seed, rate)]

    def _film(self, scene: scenes.Scene, seed: int, rate: float) -> Iterator[tuple[float, Frame]]:
        rng, wall = np.random.default_rng([seed, 13]), scenes.room(seed, 0, START + 1.5)
        for index, (actor,) in enumerate(scene):
            nose = actor.pose[:3, 3]
            frame = self.camera.capture([*actor.meshes, *wall], rng, index / rate, (nose, _REACH))
            yield float(nose[2]), frame


def _frames(rate: float) -> int:
    return round((START - END) / SPEED * rate) + 1


def tracked(visit: Visit) -> bool:
    """Whether one track shows the face in every frame from TRACKED on."""
    tracks = [tuple(face.track for face in faces) for z, faces in visit if z <= TRACKED + 1e-6]
    return len(set(tracks)) == 1 and len(tracks[0]) == 1


def names(visit: Visit, by: float = 0.0) -> set[str]:
    return {face.name for z, faces in visit if z >= by - 1e-6 for face in faces if face.name}


def called_fake(visit: Visit) -> bool:
    return any(face.status is Status.FAKE for _, faces in visit for face in faces)


def verified(visit: Visit) -> bool:
    return any(face.verified for _, faces in visit for face in faces)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--camera", choices=CAMERAS, default="1280x720")
    parser.add_argument("--visits", type=int, default=100, help="of enrolled people, at 30 Hz")
    parser.add_argument("--strangers", type=int, default=1000)
    parser.add_argument("--prints", type=int, default=300)
    parser.add_argument("--rate", type=float, default=4.0, help="Hz, for strangers and prints")
    parser.add_argument("--first", type=int, default=0, help="person; others give another sample")
    args = parser.parse_args()
    people = [person(args.first + index) for index in range(ENROLLED)]
    robot = Robot.knowing(people, CAMERAS[args.camera])

    def show(title: str, count: int, outcomes: Iterator[dict[str, bool]]) -> None:
        rows = list(outcomes)
        for key in rows[0] if rows else ():
            print(f"| {title} {key} | {sum(row[key] for row in rows)} | {count} |", flush=True)

    def enrolled(number: int) -> dict[str, bool]:
        name, visit = str(number % ENROLLED), robot.walk_up(people[number % ENROLLED], number, 30)
        return {
            f"found by {TRACKED} m": any(faces for z, faces in visit if z >= TRACKED - 1e-6),
            f"on one unbroken track from {TRACKED} m": tracked(visit),
            f"named by {NAMED} m": name in names(visit, NAMED),
            f"named by {END} m": name in names(visit),
            "misnamed": bool(names(visit) - {name}),
            "ever called fake": called_fake(visit),
        }

    def stranger(number: int) -> dict[str, bool]:
        visit = robot.walk_up(person(args.first + ENROLLED + number), 10_000 + number, args.rate)
        return {
            "verified": verified(visit),
            "named": bool(names(visit)),
            "ever called fake": called_fake(visit),
        }

    def picture(number: int) -> dict[str, bool]:
        visit = robot.carried_print(people[number % ENROLLED], 20_000 + number, args.rate)
        return {
            "called fake": called_fake(visit),
            "verified": verified(visit),
            "named": bool(names(visit)),
        }

    print("| | visits | of |\n|---|---|---|")
    show("enrolled people", args.visits, map(enrolled, range(args.visits)))
    show("strangers", args.strangers, map(stranger, range(args.strangers)))
    show("prints", args.prints, map(picture, range(args.prints)))


if __name__ == "__main__":
    main()
