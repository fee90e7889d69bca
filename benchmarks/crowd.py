"""A gallery of 10,000 distinct simulated people. It is built once, and a stopped build goes on.

Usage: python -m benchmarks.crowd [--jobs N]
"""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path
from tqdm import tqdm

from benchmarks import people
from face3d.config import Config
from face3d.face import Template
from face3d.frame import Sample
from face3d.gallery.store import Gallery
from face3d.matching.matcher import Matcher
from face3d.matching.people import make_template, template_key
from face3d.methods.registry import make_matcher
from face3d.registration.align import align
from face3d.registration.mean_face import refine, sample_at
from face3d.simulation import scenes
from face3d.simulation.camera import TofCamera

SIZE = 10_000
FILE = Path(os.environ.get("FACE3D_CROWD") or user_cache_path("face3d") / "crowd.db")


def build(jobs: int, path: Path = FILE, size: int = SIZE) -> None:
    """Add whoever is missing, or has no template for today's weights."""
    with Gallery(path) as gallery:
        key = template_key(_matcher())
        done = gallery.descriptors(key)
        missing = [number for number in range(size) if str(number) not in done]
        if not missing:
            return
        pool = ProcessPoolExecutor(jobs, get_context("spawn"))
        try:
            made = zip(missing, pool.map(_enrolled, missing, chunksize=10), strict=True)
            for number, (samples, template) in tqdm(made, f"{path}", len(missing), mininterval=10):
                ids = gallery.add(str(number), samples, replace=True)
                gallery.store_template(key, str(number), template, ids)
        finally:
            pool.shutdown(cancel_futures=True)


def _enrolled(number: int) -> tuple[list[Sample], Template]:
    """Those who are probed turn their heads. The others give one still, which is far cheaper."""
    if number < people.PEOPLE:
        samples = list(people.gallery().samples(str(number)).values())
    else:
        (actor,) = next(iter(scenes.head_turn(people.person(number), number)))
        frame = TofCamera().capture(actor.meshes, np.random.default_rng(number))
        samples = [sample_at(frame, align(frame, refine(frame, actor.pose).pose, rounds=3))]
    return samples, make_template(_matcher(), samples)


@cache
def _matcher() -> Matcher:
    return make_matcher(Config())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # for the workers
    build(parser.parse_args().jobs)
