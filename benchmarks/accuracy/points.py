"""Prints the point networks' accuracy on simulated people and on `kinect2`, as Markdown.

Usage: python -m benchmarks.accuracy.points
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.accuracy.simulated import person
from face3d.config import Config
from face3d.evaluation.dataset import read_dataset
from face3d.evaluation.metrics import Metrics, measure
from face3d.evaluation.running import evaluate, run_trials
from face3d.evaluation.trials import Kind
from face3d.frame import Frame
from face3d.gallery.store import Gallery
from face3d.pipeline import Pipeline
from face3d.simulation import scenes
from training.captures import views_of
from training.faces import found
from training.paths import DATA

METHODS = ("pointnet", "pointnet2", "pointconv")
_FIRST = 20_000  # past the people of the other benchmarks
Filmed = list[tuple[list[Frame], list[Frame]]]  # each person's frames to enrol from, and stills


def filmed(people: int) -> Filmed:
    """Five frames of a head turn, and five stills, of people whom no network was trained on.

    The stills come from other cameras, from up to full profile, and at times with other hair or
    glasses.
    """
    everyone = []
    for seed in range(_FIRST, _FIRST + people):
        who = person(seed)
        turning = scenes.film(scenes.head_turn(who, seed, frames=5), seed)
        _, *stills = views_of(who, np.random.default_rng(seed))
        everyone.append(([shot.frame for shot in turning], [still.frame() for still in stills]))
    return everyone


def simulated(people: Filmed, method: str, lit: bool = True) -> Metrics:
    def seen(frames: list[Frame]) -> list[Frame]:
        return frames if lit else [replace(frame, intensity=None) for frame in frames]

    with Gallery.in_memory() as gallery:
        pipeline, trials = Pipeline(gallery, Config(method=method)), []
        for i, (turning, _) in enumerate(people):
            if samples := found(seen(turning), pipeline.finder):
                gallery.add(str(i), samples)
        for i, (_, stills) in enumerate(people):
            trials += run_trials(pipeline, seen(stills), Kind.ENROLLED, str(i), str(i), stills=True)
    return measure(trials)


def kinect2(method: str, lit: bool = True) -> Metrics:
    config = Config(method=method, sensor={} if lit else {"intensity": "ignore"})
    return measure(evaluate(read_dataset(DATA / "kinect2"), config, stills=True, sizes=()).trials)


def show(methods: Sequence[str], sets: dict[str, Callable[[str, bool], Metrics]]) -> None:
    print(f"| found / rank-1 / recall; wrong names | {' | '.join(f'`{m}`' for m in methods)} |")
    print(f"|{'---|' * (len(methods) + 1)}")
    for name, run in sets.items():
        for title, lit in ((name, True), (f"{name}, depth only", False)):
            print(f"| {title} | {' | '.join(_cell(run(m, lit)) for m in methods)} |", flush=True)


def _cell(m: Metrics) -> str:
    rates = " / ".join(f"{100 * (rate or 0):.1f}" for rate in (m.found, m.rank1, m.recall))
    return f"{rates}; {m.wrong_names} of {m.enrolled + m.strangers}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", metavar="METHOD", help=", ".join(METHODS))
    parser.add_argument("--people", type=int, default=100)
    args = parser.parse_args()
    unseen = partial(simulated, filmed(args.people))
    show(args.methods or METHODS, {f"{args.people} simulated people": unseen, "`kinect2`": kinect2})


if __name__ == "__main__":
    main()
