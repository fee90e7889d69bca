"""Runs a method over a data set, with a gallery of its own that lives in memory."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from face3d.config import Config
from face3d.evaluation.dataset import Dataset
from face3d.evaluation.enrolling import Enrolled, enrol_all
from face3d.evaluation.grouping import clearest, usable
from face3d.evaluation.results import Result
from face3d.evaluation.trials import Illustrator, Kind, Trial, judge
from face3d.evaluation.workers import spread
from face3d.frame import Frame, Sample
from face3d.gallery.store import Gallery
from face3d.io import stream
from face3d.io.sources import read_frames
from face3d.pipeline import Pipeline

SIZES = (5, 10, 20)
_FRAMES, _PHOTOS = 500, 50  # are about as much work as starting a process
Progress = Callable[[int, int], None]  # frames done, of how many


def run_trials(
    pipeline: Pipeline,
    frames: Iterable[Frame],
    kind: Kind,
    person: str,
    visit: str,
    stills: bool = False,
    pictures: bool = False,
    looks: list[Sample] | None = None,
) -> Iterator[Trial]:
    """A trial for each frame of one recording, about its nearest face. Each still is a visit.

    The clearest looks at that face are kept in `looks`.
    """
    pipeline.reset()
    illustrate, start = Illustrator(), None
    for frame in frames:
        start = frame.stamp if start is None or stills else start
        faces = pipeline.process_still(frame) if stills else pipeline.process(frame)
        face = faces[0] if faces else None
        if looks is not None:
            looks[:] = clearest(looks + usable(face))
        key = f"{visit}/{frame.label}" if stills else visit
        trial = judge(frame, face, Trial(kind, person, key, time=frame.stamp - start, still=stills))
        yield illustrate(trial, frame, face) if pictures else trial


@dataclass(frozen=True)
class _Task:
    size: int
    person: str
    spoof: bool
    source: Path
    frames: int
    stills: bool


@dataclass
class _Runner:
    """What a worker process needs. Its gallery grows, so tasks come in the order of their sizes."""

    folder: Path
    config: Config
    samples: dict[str, list[Sample]]  # in the order in which people join the gallery
    pictures: bool
    looks: bool
    _size: int = 0

    @cached_property
    def _pipeline(self) -> Pipeline:
        return Pipeline(Gallery.in_memory(), self.config)

    def __call__(self, task: _Task) -> tuple[list[Trial], list[Sample]]:
        enrolled = list(self.samples)[: task.size]
        for name in enrolled[self._size :]:
            if self.samples[name]:
                self._pipeline.gallery.add(name, self.samples[name])
        self._size, last = task.size, task.size == len(self.samples)
        kind = Kind.ENROLLED if task.person in enrolled else Kind.STRANGER
        looks: list[Sample] = []
        trials = run_trials(
            self._pipeline,
            read_frames(task.source, self.config.sensor),
            Kind.SPOOF if task.spoof else kind,
            task.person,
            str(task.source.relative_to(self.folder)),
            task.stills,
            self.pictures and last,
            looks if self.looks and last and kind is Kind.STRANGER and not task.spoof else None,
        )
        stream.logger.disabled = not last  # a bad frame is named once, and not for each size
        try:
            return list(trials), looks
        finally:
            stream.logger.disabled = False


def evaluate(
    dataset: Dataset,
    config: Config,
    stills: bool = False,
    sizes: Sequence[int] = SIZES,
    pictures: bool = False,
    jobs: int = 1,
    progress: Progress = lambda done, total: None,
    from_photos: dict[str, Enrolled] | None = None,
    looks: bool = False,
) -> Result:
    """Enrol `enroll/`, then try every probe and spoof, also against galleries of `sizes` people.

    Someone who cannot be enrolled still counts as enrolled, so all their probes are misses.
    Runs that differ only in method or threshold may share `from_photos`, which starts empty.
    With `looks`, the result keeps what strangers look like.
    """
    everyone = len(dataset.enroll)
    sizes = [*sorted({size for size in sizes if 0 < size < everyone}), everyone]
    probes = [
        (person, spoof, source, read_frames(source, config.sensor))
        for spoof, part in ((False, dataset.probe), (True, dataset.spoof))
        for person, sources in part.items()
        for source in sources
    ]
    tasks = [
        _Task(size, person, spoof, source, frames.count, stills or frames.stills)
        for size in sizes
        for person, spoof, source, frames in probes
    ]
    done, total = 0, everyone + sum(task.frames for task in tasks)
    kept, enrolled = {} if from_photos is None else from_photos, {}
    progress(done, total)
    for name, outcome in enrol_all(dataset.enroll, config, stills, jobs, kept):
        enrolled[name], done = outcome, done + 1
        progress(done, total)
    notes = [
        f"{name} could not be enrolled, and counts as missed: {enrolled[name].refusal}"
        for name in dataset.enroll
        if enrolled[name].refusal
    ]
    # Each smaller gallery is part of the next, and does not follow the names' order.
    order = random.Random(0).sample(list(dataset.enroll), everyone)
    samples = {name: enrolled[name].samples for name in order}
    runner = _Runner(dataset.folder, config, samples, pictures, looks)
    work = len(sizes) * sum(f.count / (_PHOTOS if f.stills else _FRAMES) for *_, f in probes)
    trials: dict[int, list[Trial]] = {size: [] for size in sizes}
    strangers: dict[str, list[Sample]] = {}
    outcomes = spread(runner, tasks, min(jobs, int(work)))
    for task, (tried, seen) in zip(tasks, outcomes, strict=True):
        trials[task.size] += tried
        if seen:
            strangers[task.person] = clearest(strangers.get(task.person, []) + seen)
        if task.size == everyone and len(tried) < task.frames:
            notes.append(f"{task.source}: {task.frames - len(tried)} frame(s) could not be read")
        done += task.frames
        progress(done, total)
    video = not all(task.stills for task in tasks)
    return Result(
        config.method, everyone, trials.pop(everyone), video, dict(trials), notes, strangers
    )
