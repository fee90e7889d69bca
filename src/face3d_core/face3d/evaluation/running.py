"""Runs a method over a data set, with a gallery of its own that lives in memory."""

import logging
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import chain
from multiprocessing import get_context
from pathlib import Path

from face3d.config import Config
from face3d.enrolment import Enrolment
from face3d.errors import Face3dError
from face3d.evaluation.dataset import Dataset
from face3d.evaluation.results import Result
from face3d.evaluation.trials import Illustrator, Kind, Trial, judge
from face3d.frame import Frame, Sample
from face3d.gallery.store import Gallery
from face3d.io.sources import read_frames
from face3d.pipeline import Pipeline

SIZES = (5, 10, 20)
_WORTH_A_PROCESS = 500  # frames, which take about as long as starting one
Progress = Callable[[int, int], None]  # frames done, of how many


def run_trials(
    pipeline: Pipeline,
    frames: Iterable[Frame],
    kind: Kind,
    person: str,
    visit: str,
    stills: bool = False,
    pictures: bool = False,
) -> Iterator[Trial]:
    """A trial for each frame of one recording, about its nearest face. Each still is a visit."""
    pipeline.reset()
    illustrate, start = Illustrator(), None
    for frame in frames:
        start = frame.stamp if start is None or stills else start
        faces = pipeline.process_still(frame) if stills else pipeline.process(frame)
        face = faces[0] if faces else None
        key = f"{visit}/{frame.label}" if stills else visit
        trial = judge(face, Trial(kind, person, key, frame.label, frame.stamp - start))
        yield illustrate(trial, frame, face) if pictures else trial


@dataclass(frozen=True)
class _Task:
    size: int
    person: str
    spoof: bool
    source: Path
    frames: int


class _Runner:
    """Holds what a worker process needs, and the pipeline for one gallery size at a time."""

    def __init__(
        self,
        dataset: Dataset,
        config: Config,
        samples: dict[str, list[Sample]],
        stills: bool,
        pictures: bool,
    ) -> None:
        self._dataset, self._config, self._samples = dataset, config, samples
        self._stills, self._pictures = stills, pictures
        # Each smaller gallery is part of the next, and does not follow the names' order.
        self._order = random.Random(0).sample(list(samples), len(samples))
        self._pipelines: dict[int, Pipeline] = {}

    def __call__(self, task: _Task) -> list[Trial]:
        enrolled = self._order[: task.size]
        if task.size not in self._pipelines:
            gallery = Gallery.in_memory()
            for name in enrolled:
                if self._samples[name]:
                    gallery.add(name, self._samples[name])
            self._pipelines = {task.size: Pipeline(gallery, self._config)}
        kind = Kind.ENROLLED if task.person in enrolled else Kind.STRANGER
        trials = run_trials(
            self._pipelines[task.size],
            read_frames(task.source, self._config.sensor),
            Kind.SPOOF if task.spoof else kind,
            task.person,
            str(task.source.relative_to(self._dataset.folder)),
            self._stills,
            self._pictures and task.size == len(self._order),
        )
        return list(trials)


def evaluate(
    dataset: Dataset,
    config: Config,
    stills: bool = False,
    sizes: Sequence[int] = SIZES,
    pictures: bool = False,
    jobs: int = 1,
    progress: Progress = lambda done, total: None,
) -> Result:
    """Enrol `enroll/`, then try every probe and spoof, also against galleries of `sizes` people.

    Someone who cannot be enrolled still counts as enrolled, so all their probes are misses.
    """
    everyone = len(dataset.enroll)
    sizes = [*sorted({size for size in sizes if 0 < size < everyone}), everyone]
    probes = [
        (person, spoof, source, read_frames(source, config.sensor).count)
        for spoof, part in ((False, dataset.probe), (True, dataset.spoof))
        for person, sources in part.items()
        for source in sources
    ]
    tasks = [_Task(size, *probe) for size in sizes for probe in probes]
    done, total = 0, sum(task.frames for task in tasks)
    progress(done, total)
    samples, notes = _enrol(dataset, config, stills)
    runner = _Runner(dataset, config, samples, stills, pictures)
    trials: dict[int, list[Trial]] = {size: [] for size in sizes}
    outcomes = _run(runner, tasks, min(jobs, total // _WORTH_A_PROCESS, len(tasks)))
    for task, outcome in zip(tasks, outcomes, strict=True):
        trials[task.size] += outcome
        if task.size == everyone and len(outcome) < task.frames:
            notes.append(f"{task.source}: {task.frames - len(outcome)} frame(s) could not be read")
        done += task.frames
        progress(done, total)
    return Result(config.method, everyone, trials.pop(everyone), not stills, dict(trials), notes)


def _enrol(
    dataset: Dataset, config: Config, stills: bool
) -> tuple[dict[str, list[Sample]], list[str]]:
    samples, notes = {}, []
    with Gallery.in_memory() as gallery:
        pipeline = Pipeline(gallery, config)
        for name, sources in dataset.enroll.items():
            enrolment = Enrolment(pipeline, stills)
            for frame in chain.from_iterable(read_frames(path, config.sensor) for path in sources):
                enrolment.add(frame)
            try:
                enrolment.commit(name, force=True)  # look-alikes are part of the test
            except Face3dError as error:
                notes.append(f"{name} could not be enrolled, and counts as missed: {error}")
            samples[name] = list(gallery.samples(name).values())
    return samples, notes


def _run(runner: _Runner, tasks: list[_Task], jobs: int) -> Iterator[list[Trial]]:
    if jobs <= 1:
        yield from map(runner, tasks)
        return
    pool = ProcessPoolExecutor(jobs, get_context("spawn"), _start_worker, (runner,))
    try:
        yield from pool.map(_work, tasks)
    finally:
        pool.shutdown(cancel_futures=True)


_worker: list[_Runner] = []


def _start_worker(runner: _Runner) -> None:
    logging.disable(logging.WARNING)  # enrolling has given the method's; `notes` has the rest
    _worker.append(runner)


def _work(task: _Task) -> list[Trial]:
    return _worker[0](task)
