"""Helpers for tests that run the pipeline on recordings and simulated scenes."""

from dataclasses import replace

from face3d.config import Config
from face3d.enrolment import Enrolment
from face3d.gallery.store import Gallery
from face3d.io.sources import read_frames
from face3d.pipeline import Pipeline
from face3d.simulation import scenes


def new_pipeline(executor=None):
    return Pipeline(Gallery.in_memory(), Config(), executor)


def filmed(scene, **options):
    return [shot.frame for shot in scenes.film(scene, **options)]


def recorded(demo, name):
    return list(read_frames(demo / name))


def enrol(pipeline, name, frames, stills=False, **options):
    enrolment = Enrolment(pipeline, stills)
    for frame in frames:
        enrolment.add(frame)
    return enrolment.commit(name, **options)


def spliced(*parts, start=0.0):
    """The frames of several recordings as one video, with no gap at the cuts."""
    frames = [frame for part in parts for frame in part]
    return [replace(frame, stamp=start + index / 30) for index, frame in enumerate(frames)]


def without_intensity(frames):
    return [replace(frame, intensity=None) for frame in frames]


def names(pipeline, frames):
    """The nearest face's name in each frame."""
    return [next((face.name for face in pipeline.process(frame)), None) for frame in frames]


def watched(pipeline, frames, start=0.0):
    """Every face in these frames, when they begin at the stamp `start`."""
    return [face for frame in spliced(frames, start=start) for face in pipeline.process(frame)]
