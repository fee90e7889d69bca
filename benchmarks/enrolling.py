"""What it costs to describe people: from a photo, and all at once after a change of network."""

import logging
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import crowd, people
from benchmarks.table import Row, timed
from face3d.config import Config
from face3d.enrolment import Enrolment
from face3d.gallery.store import Gallery
from face3d.io.sources import read_frames
from face3d.pipeline import Pipeline
from training.paths import DATA

PEOPLE, SAMPLES = 1000, 10
_PATIENCE = 300.0  # seconds


def from_a_photo() -> Iterator[Row]:
    """Of those of London's people whose photos trained no weights."""
    first, *folders = sorted((DATA / "london" / "enroll").iterdir())[1::2]
    logging.getLogger("face3d").setLevel(logging.ERROR)  # each is warned of as thin
    with TemporaryDirectory(prefix="face3d-bench-") as work, Gallery(Path(work, "g.db")) as gallery:
        pipeline = Pipeline(gallery, Config())

        def enrol(folder: Path) -> int:
            enrolment = Enrolment(pipeline)
            for frame in read_frames(folder / "neutral_front.jpg"):
                enrolment.add(frame)
            return enrolment.commit(folder.name)

        enrol(first)
        ms, stored = timed(enrol, folders)
    yield Row("enrolling a person from one photo", ms, valid=all(stored), limit=150)


def new_network() -> Iterator[Row]:
    """By the clock, at 30 frames a second, with a worker as in the recogniser."""
    frames = people.walk_ups()[0][-5:]
    with TemporaryDirectory(prefix="face3d-bench-") as work, Gallery(Path(work, "g.db")) as gallery:
        with Gallery(crowd.FILE, read_only=True) as source:
            for name in map(str, range(PEOPLE)):
                own = list(source.samples(name).values())
                gallery.add(name, own if len(own) > 1 else own * SAMPLES)
        with ThreadPoolExecutor(1) as worker:
            start, answered = time.monotonic(), []
            pipeline = Pipeline(gallery, Config(), worker)
            pipeline.warm_up()
            for frame in cycle([*frames, *frames[::-1]]):
                faces = pipeline.process(replace(frame, stamp=len(answered) / 30))
                named = any(face.name == "0" for face in faces)
                answered.append(time.monotonic() - start)
                if named or answered[-1] > _PATIENCE:
                    break
                time.sleep(max(answered[0] + len(answered) / 30 - (time.monotonic() - start), 0))
    what = f"a new network, {PEOPLE:,} people of {SAMPLES} samples"
    yield Row(f"{what}: first answer", answered[0], limit=2, unit="s")
    note = f"{len(answered) / (answered[-1] - answered[0]):.1f} frames a second meanwhile"
    yield Row("  everyone can be named", answered[-1], valid=named, note=note, limit=60, unit="s")
