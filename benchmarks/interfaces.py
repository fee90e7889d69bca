"""What users call beside recognition, each on an input and on one ten times as large."""

import io
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2

from benchmarks import people
from benchmarks.table import Row, timed
from face3d.cli.main import main
from face3d.config import Config
from face3d.errors import Face3dError
from face3d.frame import Camera, Frame
from face3d.gallery.store import Gallery
from face3d.io.bags.bag import write_bag
from face3d.io.bags.files import Bag
from face3d.io.bags.recorder import Recorder
from face3d.io.ros import cdr
from face3d.io.sources import read_frames
from face3d.pipeline import Pipeline
from face3d.views.annotated import annotated
from face3d.views.registered import nearest_sample, registered
from face3d.views.scene import scene


def face3d(*arguments: object) -> None:
    """The command in this process, so without its start."""
    with redirect_stdout(io.StringIO()):
        if main([str(argument) for argument in arguments]):
            raise Face3dError(f"`face3d {arguments[0]}` failed")


def tenfold(what: str, small: int, work: Callable[[int], object]) -> Row:
    """`what` has a place for the two sizes."""
    before, after = (timed(work, [size])[0] for size in (small, 10 * small))
    return Row(what.format(f"{10 * small:,} against {small:,}"), after, before, faster=False)


def write_video(path: Path, frames: people.Video, count: int) -> Path:
    """Back and forth, so that the face never jumps."""
    looped = islice(cycle([*frames, *frames[::-1]]), count)
    write_bag(path, (replace(frame, stamp=1 + i / 30) for i, frame in enumerate(looped)))
    return path


def bags(folder: Path) -> Iterator[Row]:
    turns = {n: write_video(folder / f"turn{n}", people.head_turns()[0], n) for n in (30, 300)}

    def record(count: int) -> None:
        with Recorder(folder / f"recorded{count}") as recorder:
            for message in messages[: 3 * count]:
                recorder.write(*message)

    def enrol(count: int) -> None:
        face3d("enroll", "someone", turns[count], "--gallery", folder / f"enrolled{count}.db")

    bag = Bag(turns[300])
    messages = [(cdr.topic(t, bag.types[t]), at, data) for t, at, data in bag.messages(bag.types)]
    face3d("enroll", "someone", turns[30], "--gallery", folder / "warm.db")
    yield tenfold("read a bag: {} frames", 30, lambda n: sum(1 for _ in read_frames(turns[n])))
    yield tenfold("record: {} frames", 30, record)
    yield tenfold("enroll: {} frames", 30, enrol)


def galleries(folder: Path) -> Iterator[Row]:
    source = people.gallery()
    look = list(source.samples("0").values())[:1]
    with Gallery.in_memory() as many:
        for size in (200, 2000):
            for number in range(len(many.names()), size):
                many.add(str(number), look)
            with Gallery(folder / f"{size}.db") as copy:
                many.copy_to(copy, many.names())
    for size in (2, 20):
        with Gallery(folder / f"{size}.db") as copy:
            source.copy_to(copy, source.names()[:size])

    def on(size: int, *arguments: object) -> None:
        face3d("gallery", *arguments, "--gallery", folder / f"{size}.db")

    yield tenfold("gallery list: {} people", 200, lambda size: on(size, "list"))
    yield tenfold("gallery remove: one of {} people", 200, lambda size: on(size, "remove", "7"))
    yield tenfold("gallery export: {} people", 2, lambda n: on(n, "export", folder / f"out{n}.db"))


def evaluation(folder: Path) -> Iterator[Row]:
    """By the clock, since it starts processes."""
    for number in range(3):
        write_bag(folder / f"enroll/{number}", people.head_turns()[number])
    walks = [write_video(folder / str(n), walk, 45) for n, walk in enumerate(people.walk_ups())]

    def seconds(takes: int, jobs: int) -> float:
        for number, walk in enumerate(walks):
            for take in range(takes):
                shutil.copytree(walk, folder / f"probe/{number}/{take}", dirs_exist_ok=True)
        start = time.monotonic()
        face3d("evaluate", folder, "--jobs", jobs)
        return time.monotonic() - start

    cores, frames = len(os.sched_getaffinity(0)), 45 * len(walks)
    small, large, alone = seconds(1, cores), seconds(10, cores), seconds(10, 1)
    what = f"evaluate, by the clock: {10 * frames:,} against {frames} frames"
    yield Row(what, large, small, faster=False, unit="s")
    yield Row(f"the same on {cores} cores against one", large, alone, unit="s")


def enlarged(frame: Frame, zoom: int) -> Frame:
    grow = partial(cv2.resize, dsize=None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST)
    fx, fy, cx, cy = (zoom * value for value in frame.camera.intrinsics)
    camera = Camera(fx, fy, cx + (zoom - 1) / 2, cy + (zoom - 1) / 2)
    return replace(frame, depth=grow(frame.depth), intensity=grow(frame.intensity), camera=camera)


def views(_: Path) -> Iterator[Row]:
    """The work for a message; a marker's is too little to time."""
    pipeline, frame = Pipeline(people.gallery(), Config()), people.walk_ups()[0][-1]
    seen = [(one, pipeline.process_still(one)) for one in (frame, enlarged(frame, 3))]

    def clouds(_: Frame, faces: list) -> object:
        return registered(faces[0].sample, nearest_sample(pipeline.gallery, faces[0]))

    for topic, show in (("scene", scene), ("annotated", annotated), ("registered/*", clouds)):
        show(*seen[0])
        small, large = (timed(lambda pair, f=show: f(*pair), [pair] * 5)[0] for pair in seen)
        yield Row(f"RViz {topic}: nine times the pixels", large, small, faster=False)


def rows() -> Iterator[Row]:
    for part in (bags, galleries, evaluation, views):
        with TemporaryDirectory(prefix="face3d-bench-") as folder:
            yield from part(Path(folder))
