from dataclasses import replace

import numpy as np
import pytest

from face3d.geometry.rigid import transform
from face3d.simulation.stereo import StereoCamera
from tests.simulation.test_camera import board


def middle(*meshes, seed=0):
    """The 128 pixels of depth in the middle of the view, and their colour."""
    around = np.array([0.0, 0.0, 1.0]), 0.1
    return StereoCamera().capture(meshes, np.random.default_rng(seed), around=around)


@pytest.mark.parametrize(("distance", "noise"), [(1.0, 0.0017), (4.0, 0.027)])
def test_noise_grows_with_the_square_of_the_distance(distance, noise):
    depth = middle(board(distance)).depth
    assert depth.mean() == pytest.approx(distance, abs=noise / 4)
    assert depth.std() == pytest.approx(noise, rel=0.15)


def test_neighbours_and_later_frames_share_their_errors():
    first, second = (middle(board(3.0), seed=seed).depth for seed in range(2))
    assert np.corrcoef(first[1:].ravel(), first[:-1].ravel())[0, 1] > 0.8
    assert np.corrcoef(first.ravel(), second.ravel())[0, 1] == pytest.approx(0.5, abs=0.1)


def test_a_near_thing_hides_a_band_on_one_side_and_its_colour_fits_its_depth():
    red = board(1.0, 0.03)
    frame = middle(replace(red, colour=np.tile([0.8, 0.0, 0.0], (len(red.albedo), 1))), board(2.0))
    missing = np.flatnonzero(frame.depth[64] == 0)
    assert len(missing) == pytest.approx(24, abs=2) and missing.max() < 64
    near = frame.points()[(frame.depth > 0) & (frame.depth < 1.1)]
    picture = frame.picture
    u, v = picture.camera.project(transform(picture.from_depth, near)).round().astype(int).T
    assert np.mean(picture.pixels[v, u, 0] > 1.5 * picture.pixels[v, u, 1]) > 0.9
