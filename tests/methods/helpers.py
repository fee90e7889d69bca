"""Pipelines with a given method and people, and samples as other cameras would give them."""

from dataclasses import replace

import numpy as np

from face3d.config import Config
from face3d.frame import Sample
from face3d.gallery.store import Gallery
from face3d.pipeline import Pipeline
from tests.people import names


def pipeline_of(method, people, **settings):
    gallery = Gallery.in_memory()
    for name, samples in people.items():
        gallery.add(name, samples)
    return Pipeline(gallery, Config(method=method, **settings))


def said(pipeline, frames):
    pipeline.reset()
    return set(names(pipeline, frames)) - {None}


def unlit(sample):
    return Sample(replace(sample.frame, intensity=None), sample.pose)


def as_photo(sample):
    """The same pixels as a grey photo's, so that nothing but their kind differs."""
    grey = 255 * (sample.frame.intensity / sample.frame.intensity.max()) ** 0.6
    colour = np.dstack([grey.astype(np.uint8)] * 3)
    return Sample(replace(sample.frame, colour=colour), sample.pose)
