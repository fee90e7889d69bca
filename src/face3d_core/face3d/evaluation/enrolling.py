"""Enrols a data set's people, each by themselves, on several processes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from face3d.config import Config
from face3d.enrolment import Enrolment
from face3d.errors import Face3dError
from face3d.evaluation.dataset import People
from face3d.evaluation.workers import spread
from face3d.frame import Sample
from face3d.gallery.store import Gallery
from face3d.io.sources import read_frames
from face3d.io.stream import chained
from face3d.pipeline import Pipeline

# What is about as much work as starting a process.
_FRAMES, _PHOTOS = 500, 3


@dataclass(frozen=True)
class Enrolled:
    samples: list[Sample]
    refusal: str = ""  # why there are none


def enrol_all(
    people: People, config: Config, stills: bool, jobs: int, from_photos: dict[str, Enrolled]
) -> Iterator[tuple[str, Enrolled]]:
    """`from_photos` keeps those whose samples suit every method, so that none is rebuilt twice."""
    yield from list(from_photos.items())
    sources = {
        name: [read_frames(path, config.sensor) for path in paths]
        for name, paths in people.items()
        if name not in from_photos
    }
    work = sum(f.count / (_PHOTOS if f.stills else _FRAMES) for s in sources.values() for f in s)
    tasks = [(name, people[name]) for name in sources]
    outcomes = spread(_Enroller(config, stills), tasks, min(jobs, int(work)))
    for name, enrolled in zip(sources, outcomes, strict=True):
        if all(frames.stills for frames in sources[name]):
            from_photos[name] = enrolled
        yield name, enrolled


@dataclass
class _Enroller:
    config: Config
    stills: bool

    @cached_property
    def _pipeline(self) -> Pipeline:
        return Pipeline(Gallery.in_memory(), self.config)

    def __call__(self, task: tuple[str, list[Path]]) -> Enrolled:
        (name, paths), gallery = task, self._pipeline.gallery
        enrolment = Enrolment(self._pipeline, self.stills)
        for frame in chained([read_frames(path, self.config.sensor) for path in paths]):
            # So that a warning about a photo says whose it is.
            enrolment.add(replace(frame, label=f"{name}/{frame.label}"))
        try:
            enrolment.commit(name, force=True)  # look-alikes are part of the test
        except Face3dError as error:
            return Enrolled([], str(error))
        samples = list(gallery.samples(name).values())
        gallery.remove(name)
        return Enrolled(samples)
