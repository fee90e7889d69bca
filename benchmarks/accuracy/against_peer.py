"""Prints `fused` beside the modern 2D pipeline on the public sets, as Markdown.

Everyone is enrolled. Every probe also counts as a stranger, with its person left out.
"""

import argparse
import logging
import math
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.modern_peer import ModernPeer
from face3d.config.loading import load_config
from face3d.enrolment import Enrolment
from face3d.errors import Face3dError
from face3d.face import Face, Status
from face3d.gallery.store import Gallery
from face3d.io.sources import read_frames
from face3d.pipeline import Pipeline
from face3d.pipeline.decision import decide
from training.paths import DATA
from training.real_faces import held_out

SETS = ("kinect2", "rap3df", "rap3df_v1", "rap3df_v1_photo", "rap3df_v1_rgbd", "lfw", "london")
_FRONTAL = math.cos(math.radians(20))


@dataclass
class Ranking:
    own: list[float] = field(default_factory=list)  # of enrolled probes; -inf unless it leads
    others: list[float] = field(default_factory=list)  # of every probe, the best

    def add(self, scores: dict[str, float], person: str, enrolled: bool) -> None:
        self.others.append(max((s for name, s in scores.items() if name != person), default=-1e9))
        if enrolled:
            own = scores.get(person, -math.inf)
            self.own.append(own if own > self.others[-1] else -math.inf)

    @property
    def at_1_percent(self) -> float:
        return float(np.mean(np.array(self.own) > np.percentile(self.others, 99)))


@dataclass
class Outcome:
    ours: Ranking = field(default_factory=Ranking)
    peer: Ranking = field(default_factory=Ranking)
    named: list[bool] = field(default_factory=list)  # of enrolled probes: named right
    unknown: list[bool] = field(default_factory=list)  # of enrolled probes
    wrong: list[bool] = field(default_factory=list)  # of every probe, with its person or without
    strangers_unknown: list[bool] = field(default_factory=list)  # of frontal probes

    def add(self, pipeline: Pipeline, face: Face | None, person: str, enrolled: bool) -> None:
        candidates = face.candidates if face else ()
        self.ours.add({each.name: each.score for each in candidates}, person, enrolled)
        if enrolled:
            self.named.append(face is not None and face.name == person)
            self.unknown.append(face is not None and face.status is Status.UNKNOWN)
        elif face and face.sample.view[2] > _FRONTAL:
            self.strangers_unknown.append(face.status is Status.UNKNOWN)
        rest = [each for each in candidates if each.name != person]
        left_out = decide(rest, len(pipeline.people) - enrolled, pipeline.config.decision)
        misnamed = face is not None and face.name not in (None, person)
        self.wrong.append(misnamed or left_out.status is Status.RECOGNIZED)

    def __str__(self) -> str:
        shares = self.peer.at_1_percent, self.ours.at_1_percent, np.mean(self.named)
        cells = [f"{100 * share:.1f}" for share in shares]
        counts = self.wrong, self.unknown, self.strangers_unknown
        return " | ".join([*cells, *(f"{sum(each)} of {len(each)}" for each in counts)])


def measure(
    name: str, people: str = "all", table: str = "", galleries: Path | None = None
) -> Outcome:
    """`people` says whose probes count: all, held-out or fitted."""
    logging.disable(logging.WARNING)
    gallery = Gallery(galleries / f"{name}.db" if galleries else None)
    pipeline, peer = Pipeline(gallery, load_config(None, {"embedding.table": table})), ModernPeer()
    folders = sorted((DATA / name / "enroll").iterdir())
    for folder in folders:
        frames = list(read_frames(folder))
        peer.enrol(folder.name, frames)
        if gallery.resolve(folder.name) is None:
            enrolment = Enrolment(pipeline, stills=True)
            for frame in frames:
                enrolment.add(frame)
            with suppress(Face3dError):  # whoever is refused is missed in every probe
                enrolment.commit(folder.name, force=True)
    outcome = Outcome()
    for folder in sorted((DATA / name / "probe").iterdir()):
        person = folder.name
        if people != "all" and (person in held_out(name)) != (people == "held-out"):
            continue
        enrolled = any(each.name == person for each in folders)
        for frame in read_frames(folder):
            outcome.add(pipeline, next(iter(pipeline.process_still(frame)), None), person, enrolled)
            cosines = next(iter(peer.cosines(frame)), ())
            outcome.peer.add(dict(zip(peer.names, cosines, strict=False)), person, enrolled)
    return outcome


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=SETS, metavar="SET")
    parser.add_argument("--people", choices=("all", "held-out", "fitted"), default="all")
    parser.add_argument("--table", default="", help="as embedding.table")
    parser.add_argument("--galleries", type=Path, help="a folder that keeps them for the next run")
    args = parser.parse_args()
    one = partial(measure, people=args.people, table=args.table, galleries=args.galleries)
    print(
        "| | the peer at 1% | face3d at 1% | recall | wrong names | enrolled, unknown"
        f" | frontal strangers, unknown |\n|{'---|' * 7}"
    )
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        for name, outcome in zip(args.sets, pool.map(one, args.sets), strict=True):
            print(f"| `{name}` | {outcome} |", flush=True)


if __name__ == "__main__":
    main()
