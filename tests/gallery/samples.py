"""Samples of random pixels, each unlike any other down to its bytes."""

import numpy as np

from face3d.frame import Camera, Frame, Sample
from face3d.gallery.store import Gallery


def sample(seed, side=24, lit=True, photo=False):
    rng = np.random.default_rng(seed)
    depth, intensity = rng.uniform(0.5, 1, (2, side, side + 1)).astype(np.float32)
    camera = Camera(*rng.uniform(100, 300, 4))
    pose = rng.normal(size=(4, 4))
    colour = rng.integers(0, 256, (side, side + 1, 3), np.uint8) if photo else None
    intensity = intensity if lit else None
    return Sample(Frame(depth, intensity, camera, seed / 7, f"frame-{seed}", colour=colour), pose)


def template(seed):
    rng = np.random.default_rng([seed, 1])
    return {"descriptor": rng.random(32, np.float32), "file": rng.integers(0, 99, (3, 40))}


def write_gallery(path, people):
    with Gallery(path) as gallery:
        for name, samples in people.items():
            gallery.add(name, samples)
    return path


def assert_equal(got, expected):
    assert np.array_equal(got.frame.depth, expected.frame.depth)
    assert np.array_equal(got.frame.intensity, expected.frame.intensity)
    assert np.array_equal(got.frame.colour, expected.frame.colour)
    assert np.array_equal(got.pose, expected.pose)
    for field in ("camera", "stamp", "label"):
        assert getattr(got.frame, field) == getattr(expected.frame, field)
