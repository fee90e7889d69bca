import numpy as np
import pytest

from face3d.frame import Camera, Frame
from face3d.geometry.light import fit_light, harmonics, light_slope
from face3d.geometry.rigid import FACING_CAMERA, make_pose, transform, turn
from face3d.photos.perspective import POSE, shrunk_by, slopes, stepped, zoomed

LENS = Camera(600.0, 600.0, 240.0, 320.0)
TINY = 1e-6


@pytest.mark.parametrize("seed", range(5))
def test_slopes_agree_with_small_steps(seed):
    rng = np.random.default_rng(seed)
    pose = make_pose(FACING_CAMERA @ turn(*rng.uniform(-80, 80, 3)), rng.normal((0, 0, 0.5), 0.05))
    points, directions = rng.normal(0, 0.04, (20, 3)), rng.normal(size=(20, 2))

    def moved(lens=LENS, to=pose, shift=0.0):
        change = lens.project(transform(to, points + shift)) - LENS.project(transform(pose, points))
        return (change * directions).sum(axis=1) / TINY

    by_point = [moved(shift=TINY * axis) for axis in np.eye(3)]
    by_pose = [moved(to=stepped(pose, TINY * axis)) for axis in np.eye(POSE)]
    expected = np.column_stack([*by_point, *by_pose, moved(*zoomed(LENS, pose, TINY))])
    found = np.hstack(slopes(LENS, pose, points, directions))
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=0.02)


@pytest.mark.parametrize("zoom", [0.137, 0.5, 0.83, 1.0])
def test_a_shrunk_photo_shows_a_point_where_its_camera_says(zoom):
    point = np.array([0.1, 0.17, 0.5])
    v, u = np.indices((641, 479)) - LENS.project(point)[::-1, None, None]
    spot = np.dstack([250 * np.exp(-(u * u + v * v) / 400)] * 3).astype(np.uint8)
    small = shrunk_by(Frame.of_colour(spot, LENS), zoom)
    weights = small.colour[..., 0].astype(float)
    centre = (np.indices(weights.shape) * weights).sum(axis=(1, 2))[::-1] / weights.sum()
    np.testing.assert_allclose(centre, small.camera.project(point), atol=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_light_is_found_in_spite_of_dark_marks(seed):
    rng = np.random.default_rng(seed)
    normals, light = rng.normal(size=(2000, 3)), rng.normal(0, 0.3, 9)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    brightness = harmonics(normals) @ light - 1.5 * (rng.random(2000) < 0.1)
    np.testing.assert_allclose(fit_light(normals, brightness), light, atol=0.05)
    steps = [(harmonics(normals + TINY * a) - harmonics(normals)) @ light / TINY for a in np.eye(3)]
    np.testing.assert_allclose(light_slope(light, normals), np.transpose(steps), atol=1e-4)
