"""Prints how soon simulated people who come up are engaged, and how often those who pass are.

The clock of an approach starts when the face is in view, within `engagement.distance`, and turned
to within 20 degrees of the camera. Visits take turns among four mounts and two frame rates.
"""

import argparse
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.accuracy.simulated import person
from face3d.config import Config
from face3d.config.behaviour import VisitorSettings
from face3d.frame import Array, Frame
from face3d.gallery.store import Gallery
from face3d.geometry.rigid import FACING_CAMERA, make_pose, rotation_about, turn, view_angles
from face3d.pipeline import Pipeline
from face3d.simulation.actors import place
from face3d.simulation.camera import TofCamera
from face3d.simulation.person import head_pose

# Metres by which the camera is below the face, and degrees by which it looks up and is rolled.
MOUNTS = {
    "level": (0, 0, 0),
    "low": (0.55, 30, 0),
    "tilted": (0.2, 15, 10),
    "high": (-0.35, -20, 0),
}
_NECK = 70.0  # degrees
_IN_TIME = 0.5  # seconds


@dataclass(frozen=True)
class Step:
    spot: Array  # on the floor: metres to the camera's right, and ahead of it
    heading: Array  # of the body
    attention: float  # from 0, looking ahead, to 1, looking at the camera


Path = Callable[[np.random.Generator, float], Iterator[Step]]


def _ramp(time: float, start: float, length: float) -> float:
    return float(np.clip((time - start) / length, 0, 1))


def _direction(degrees: float) -> Array:
    """At 0, straight at the camera's plane."""
    return np.array([math.sin(math.radians(degrees)), -math.cos(math.radians(degrees))])


def _arriving(rng: np.random.Generator, rate: float, heading: Array, way: float) -> list[Array]:
    """Walks `way` metres, slowing over the last half second, and then stands before the camera."""
    end = np.array([rng.uniform(-0.2, 0.2), 1.0]) * rng.uniform(0.7, 1.3)
    speed = rng.uniform(0.7, 1.3)
    left = np.arange(way / speed + 0.25, -1.2, -1 / rate).clip(0)
    return [end - heading * speed * (t - 0.25 if t > 0.5 else t * t) for t in left]


def walks_up(rng: np.random.Generator, rate: float) -> Iterator[Step]:
    heading = _direction(rng.uniform(-10, 10))
    return (Step(s, heading, 1.0) for s in _arriving(rng, rate, heading, rng.uniform(0.6, 1.3)))


def stops_and_turns(rng: np.random.Generator, rate: float) -> Iterator[Step]:
    """Comes from the side, and turns to the camera as they halt."""
    angle = rng.choice([-1, 1]) * rng.uniform(50, 90)
    spots = _arriving(rng, rate, _direction(angle), 0.5)
    for index, spot in enumerate(spots):
        turned = _ramp(index / rate, len(spots) / rate - 1.5, 0.5)
        yield Step(spot, _direction(angle * (1 - 0.7 * turned)), turned)


def looks_round(rng: np.random.Generator, rate: float) -> Iterator[Step]:
    """Stands by, facing elsewhere, and then turns their head."""
    spot = np.array([rng.uniform(-0.25, 0.25), 1.0]) * rng.uniform(0.7, 1.5)
    heading = _direction(rng.choice([-1, 1]) * rng.uniform(50, 60))
    return (Step(spot, heading, _ramp(t, 0.4, 0.3)) for t in np.arange(0, 1.5, 1 / rate))


def _passing(attention: Callable[[float], float]) -> Path:
    """`attention` is by the seconds since the face was half way through the view."""

    def path(rng: np.random.Generator, rate: float) -> Iterator[Step]:
        angle, miss = rng.uniform(25, 110), rng.uniform(0.6, 1.4)
        side, speed = rng.choice([-1, 1]), rng.uniform(0.6, 1.5)
        heading = _direction(side * angle)
        crossing = np.array([0, miss / math.sin(math.radians(angle))])
        spots = [crossing + heading * speed * t for t in np.arange(-2, 3, 1 / rate)]
        spots = [spot for spot in spots if abs(spot[0]) < 0.6 * spot[1] and spot[1] < 2.6]
        for index, spot in enumerate(spots):
            yield Step(spot, heading, attention((index - len(spots) / 2) / rate))

    return path


APPROACHES: dict[str, Path] = {
    "walks up": walks_up,
    "stops and turns": stops_and_turns,
    "looks round": looks_round,
}
WALK_BYS = {
    "looks ahead": _passing(lambda _: 0.0),
    "glances": _passing(lambda t: _ramp(t, -0.5, 0.2) - _ramp(t, 0.3, 0.2)),
    "stares": _passing(lambda _: 1.0),
}


def filmed(path: Path, mount: str, rate: float, seed: int) -> Iterator[tuple[Frame, Array]]:
    """Each frame, and the face's true pose in it."""
    rng, who, camera = np.random.default_rng([seed, 15]), person(seed), TofCamera()
    below, up, roll = MOUNTS[mount]
    view = rotation_about(np.radians([0, 0, roll])) @ rotation_about(np.radians([-up, 0, 0]))
    aim, nod, phase = rng.normal(0, (6, 4, 3)), rng.uniform(0.2, 1), rng.uniform(0, 2 * np.pi)
    last = None
    for index, step in enumerate(path(rng, rate)):
        time, (x, z), (right, ahead) = index / rate, step.spot, step.heading
        pace = 0.0 if last is None else min(math.dist(step.spot, last) * rate, 1.0)
        last, stride = step.spot, 5.5 * time + phase
        sway = (0.005 + 0.02 * pace) * math.sin(stride)
        at = x - ahead * sway, 0.02 * pace * math.sin(2 * stride) - below, z + right * sway
        facing = math.degrees(math.atan2(right, -ahead))
        body = make_pose(view @ FACING_CAMERA @ turn(facing), view @ at)
        yaw = np.clip(math.degrees(math.atan2(-x, z)) - facing, -_NECK, _NECK)
        pitch = -nod * math.degrees(math.atan2(below, math.hypot(x, z)))
        head = turn(*(step.attention * np.array([yaw, pitch, 0]) + aim + 3 * math.sin(2 * time)))
        frame = camera.capture(place(who, body, head, {}).meshes, rng, time)
        yield frame, body @ head_pose(head)


def faces_camera(frame: Frame, pose: Array, distance: float) -> bool:
    pixel = frame.camera.project(pose[:3, 3])
    margin = 0.08 * frame.camera.fx / pose[2, 3]
    inside = (pixel > margin).all() and (pixel < np.array(frame.depth.shape[::-1]) - margin).all()
    near = np.linalg.norm(pose[:3, 3]) < distance
    return bool(inside and near and abs(view_angles(pose)[0]) < 20)


def times(pipeline: Pipeline, shots: Iterator[tuple[Frame, Array]]) -> tuple[float, float]:
    """When the face first turned to the camera, and when it was first engaged; inf for never."""
    pipeline.reset()
    faced = math.inf
    for frame, pose in shots:
        if faces_camera(frame, pose, pipeline.config.engagement.distance):
            faced = min(faced, frame.stamp)
        if any(face.engaged for face in pipeline.process(frame)):
            return min(faced, frame.stamp), frame.stamp
    return faced, math.inf


def visits(paths: dict[str, Path], seeds: range) -> Iterator[tuple[str, str, float, int]]:
    for seed in seeds:
        yield [*paths][seed % 3], [*MOUNTS][seed % 4], (30.0, 15.0)[seed // 12 % 2], seed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visits", type=int, default=200, help="half of them are approaches")
    parser.add_argument("--seed", type=int, default=1000, help="limits were chosen on 0 to 99")
    args = parser.parse_args()
    pipeline = Pipeline(Gallery.in_memory(), Config(visitors=VisitorSettings(memory=0)))
    middle, end = args.seed + args.visits // 2, args.seed + args.visits
    for title, paths, seeds in (
        (f"Approaches engaged within {_IN_TIME} s", APPROACHES, range(args.seed, middle)),
        ("Walk-bys engaged", WALK_BYS, range(middle, end)),
    ):
        counts, delays = defaultdict(list), []
        for kind, mount, rate, seed in visits(paths, seeds):
            faced, engaged = times(pipeline, filmed(paths[kind], mount, rate, seed))
            delays += [engaged - faced] * (engaged < math.inf)
            hit = engaged - faced <= _IN_TIME + 1e-6 if paths is APPROACHES else engaged < math.inf
            for row in ("all", kind, f"{mount} camera", f"{rate:g} Hz"):
                counts[row].append(hit)
        print(f"\n| | {title} |\n|---|---|")
        for row, hits in sorted(counts.items()):
            print(f"| {row} | {sum(hits)} of {len(hits)} |", flush=True)
        if paths is APPROACHES:
            print(f"| median delay | {np.median(delays):.2f} s |")


if __name__ == "__main__":
    main()
