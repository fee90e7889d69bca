"""Prints the figures for photos as Markdown: rebuilt shapes, the London set and the mannequin."""

import argparse
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np

from benchmarks.accuracy import london, simulated
from benchmarks.accuracy.surfaces import Truth
from face3d.config import Config
from face3d.config.methods import METHODS
from face3d.enrolment.album import one_persons_faces
from face3d.evaluation.metrics import measure
from face3d.evaluation.running import run_trials
from face3d.evaluation.trials import Kind
from face3d.frame import Frame
from face3d.io.sources import read_frames
from face3d.reconstruction.fit import reconstruct
from face3d.reconstruction.head_model import HEAD_END
from face3d.simulation.photo import photo_session
from training.paths import DATA, head_model

HEADS = 20
PARTS = ("shapes", "london", "mannequin")


def errors(frames: list[Frame], truth: Truth) -> tuple[float, float]:
    """In millimetres: that of the rebuilt face, and that of the mean head."""
    model = head_model()
    surface = reconstruct(one_persons_faces(frames, Config()), model).surface
    skin = model.triangles[(model.triangles < HEAD_END).all(axis=1)]
    return 1000 * truth.error(surface.vertices, surface.triangles), 1000 * truth.error(
        model.neutral, skin
    )


def simulated_errors(photos: int, index: int) -> tuple[float, float]:
    who = simulated.person(index)
    return errors(photo_session(who, index)[:photos], Truth.simulated(who.model, who.shape))


def show_shapes(pool: Executor) -> None:
    print("\n| | median error, mm | the mean head's | ratio |\n|---|---|---|---|")
    photos, truth = (
        list(read_frames(DATA / "mannequin" / "photos")),
        Truth.mannequin(DATA / "mannequin"),
    )
    rows = {
        f"mannequin, {len(some)} photo(s)": [errors(some, truth)]
        for some in (photos, photos[1::4], photos[10:11])
    }
    for count in (5, 1):
        rows[f"{HEADS} simulated heads, {count} photo(s)"] = [
            *pool.map(partial(simulated_errors, count), range(HEADS))
        ]
    for title, pairs in rows.items():
        own, mean = np.array(pairs).T
        cells = [
            f"{np.median(x):.2f}" + f" (worst {x.max():.2f})" * (len(x) > 1)
            for x in (own, mean, own / mean)
        ]
        print(f"| {title} | {' | '.join(cells)} |", flush=True)


def enrol_london(pool: Executor, front_only: bool) -> london.People:
    enrol = partial(london.enrolled, front_only=front_only)
    return dict(zip(london.names(), pool.map(enrol, london.names()), strict=True))


def show_london(pool: Executor, people: london.People, methods: list[str]) -> None:
    print(f"\n{sum(map(len, people.values()))} of {5 * len(people)} photos were kept at enrolment.")
    print("\n| | five enrolled | the front enrolled | 40 pixels, blurred |\n|---|---|---|---|")
    for row in pool.map(partial(london.row, people, enrol_london(pool, True)), methods):
        print(row, flush=True)


def show_mannequin(people: london.People) -> None:
    own = london.samples_of(read_frames(DATA / "mannequin" / "photos"))
    pipeline = london.knowing(people | {"mannequin": own})
    for stills in (False, True):
        sweep = read_frames(DATA / "mannequin" / "sweep")
        m = measure([*run_trials(pipeline, sweep, Kind.ENROLLED, "mannequin", "sweep", stills)])
        print(
            f"\nThe mannequin's sweep as {'stills' if stills else 'a video'}: first in "
            f"{m.rank1:.1%} of {m.enrolled} frames, named in {m.recall:.1%}, {m.wrong_names} wrong."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS)
    parser.add_argument("--method", action="append", choices=METHODS)
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    parts = args.only or PARTS
    with ProcessPoolExecutor(args.jobs, get_context("spawn")) as pool:
        if "shapes" in parts:
            show_shapes(pool)
        people = enrol_london(pool, False) if {"london", "mannequin"} & {*parts} else {}
        if "mannequin" in parts:
            show_mannequin(people)
        if "london" in parts:
            show_london(pool, people, args.method or [*METHODS])


if __name__ == "__main__":
    main()
