from dataclasses import replace

import numpy as np
import pytest

from face3d.config.thesis import ThesisSettings
from face3d.frame import Sample
from face3d.geometry.rigid import make_pose, transform, view_angles
from face3d.registration.cloud import INTENSITY, WEIGHT
from face3d.registration.pairwise import Prepared, register_samples
from face3d.registration.preprocess import preprocess, region_weights
from face3d.registration.projection import BACK, PIXEL, SIDE, difference, project
from face3d.registration.size import scaled

SETTINGS = ThesisSettings()


@pytest.fixture(scope="module")
def front(demo_samples):
    return min(demo_samples["ada"], key=lambda sample: np.hypot(*view_angles(sample.pose)))


def changed(sample, **images):
    return Sample(replace(sample.frame, **images), sample.pose)


def fit(a, b, settings=SETTINGS):
    return register_samples(Prepared(a, settings), Prepared(b, settings)).fit


def radius(sample, settings):
    scan = preprocess(sample, settings)
    return np.linalg.norm(transform(scan.to_face, scan.cloud[:, :3]), axis=1).max()


def test_the_crop_is_a_sphere_round_the_nose_with_its_mean_near_the_origin(front):
    fixed = ThesisSettings(adaptive_crop=False, crop_radius=0.08)
    assert radius(front, fixed) == pytest.approx(0.08, abs=0.001)
    assert np.linalg.norm(preprocess(front, SETTINGS).cloud[:, :3].mean(axis=0)) < 0.015


def test_the_crop_follows_the_face_s_size(front):
    assert radius(scaled(front, 0.85), SETTINGS) / radius(front, SETTINGS) == pytest.approx(
        0.85, abs=0.07
    )


def test_size_tells_faces_apart_unless_it_is_normalised(front):
    kept = fit(front, scaled(front, 0.88))
    dropped = fit(front, scaled(front, 0.88), ThesisSettings(normalise_scale=True))
    assert dropped.geometric_error < 0.6 * kept.geometric_error


def test_spikes_and_small_holes_leave_the_surface_as_it_was(front):
    rng, depth = np.random.default_rng(0), front.frame.depth.copy()
    depth += np.float32(0.04) * (rng.random(depth.shape) < 0.03) * (depth > 0)
    depth[rng.random(depth.shape) < 0.05] = 0
    u, v = front.frame.camera.project(transform(front.pose, np.array([0.035, 0.0, -0.03]))).astype(
        int
    )
    depth[v - 1 : v + 2, u - 1 : u + 2] = 0
    pair = register_samples(Prepared(front), Prepared(changed(front, depth=depth)))
    assert pair.fit.geometric_error < 0.0005
    assert (
        np.isfinite(pair.fit.residuals[np.linalg.norm(pair.source, axis=1) < 0.055]).mean() > 0.99
    )


@pytest.mark.parametrize("gain", [1e-4, 300.0])
def test_gain_and_light_from_one_side_drop_out(front, gain):
    light = np.linspace(0.3, 1.7, front.frame.depth.shape[1], dtype=np.float32) * gain
    assert fit(front, changed(front, intensity=front.frame.intensity * light)).correlation > 0.97


@pytest.mark.parametrize("level", [0.0, 255.0])
def test_an_unlit_or_saturated_face_has_no_intensity(front, level):
    blank = changed(front, intensity=np.full_like(front.frame.depth, level))
    assert not preprocess(blank, SETTINGS).grid[..., INTENSITY].any()


def test_nose_and_eyes_weigh_more_than_mouth_and_cheeks(front):
    nose, eye, mouth, cheek = region_weights(
        np.array([[0, 0, 0], [0.03, 0.035, -0.03], [0, -0.035, -0.01], [0.05, -0.01, -0.04]])
    )
    assert min(nose, eye) == pytest.approx(2 * max(mouth, cheek))
    even = preprocess(front, ThesisSettings(region_weights=False))
    assert even.cloud[:, WEIGHT].sum() > 1.2 * preprocess(front, SETTINGS).cloud[:, WEIGHT].sum()


@pytest.mark.parametrize("position", [(0, 0, 3.0), (5, 0, 0.6), (0, 0, 0.0), (0, 0, -1.0)])
def test_a_pose_that_misses_the_face_matches_nothing(front, position):
    assert fit(front, Sample(front.frame, make_pose(front.pose[:3, :3], position))).fitness == 0


def test_the_projection_is_orthographic(front):
    grid = preprocess(front, SETTINGS).grid
    image = project(grid, np.eye(4))
    tip = np.unravel_index(image[..., 0].argmax(), (SIDE, SIDE))
    assert tip == pytest.approx((SIDE / 2, SIDE / 2), abs=4)
    assert image[..., 0].max() - BACK == pytest.approx(0.03, abs=0.01)
    shifted = project(grid, make_pose(np.eye(3), (2 * PIXEL, 0, 0.004)))
    gap = difference(image, np.roll(shifted, -2, axis=1))
    assert gap.geometric_error == pytest.approx(0.004, abs=1e-5)
    assert gap.correlation > 0.999
    assert difference(image, np.zeros_like(image)).fitness == 0
