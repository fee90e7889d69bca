"""A ball before a slanted wall, whose true depth is known along any ray."""

import numpy as np

from face3d.frame import Camera, Frame
from face3d.io.ros import fields
from tests.io.layouts import PINHOLE, Raw, pixel_rays

CAMERA, SHAPE = Camera(210.0, 212.0, 109.3, 86.6), (171, 224)
CENTRE, RADIUS = np.array([0.08, -0.05, 0.7]), 0.1


def true_depth(x, y):
    square, along = x * x + y * y + 1, x * CENTRE[0] + y * CENTRE[1] + CENTRE[2]
    inside = along**2 - square * (CENTRE @ CENTRE - RADIUS**2)
    return np.where(inside > 0, (along - np.sqrt(abs(inside))) / square, 1.5 / (1 - 0.2 * x))


def true_intensity(x, y):
    return 1000 + 500 * np.sin(30 * x) * np.cos(23 * y)


def plain_frame(stamp=0.0):
    rays = pixel_rays(CAMERA, SHAPE, PINHOLE)
    images = true_depth(*rays).astype(np.float32), true_intensity(*rays).round().astype(np.float32)
    return Frame(*images, CAMERA, stamp)


def measured(lens):
    x, y = pixel_rays(CAMERA, SHAPE, lens)
    z = true_depth(x, y)
    info = fields.info_fields(plain_frame()) | {"distortion_model": lens[0], "d": lens[1]}
    return Raw(np.dstack([x * z, y * z, z]).astype(np.float32), true_intensity(x, y), info)


def assert_shows_the_scene(frame, tolerance=0.0002, lit=True):
    """In the sensor's axes, the points lie on the two surfaces, and none between them."""
    assert frame.depth.dtype == np.float32
    assert frame.depth.flags.c_contiguous
    seen = frame.depth > 0
    points = frame.points()[seen] @ frame.to_sensor.T
    ball = points[:, 2] < 1.0
    off_ball = abs(np.linalg.norm(points[ball] - CENTRE, axis=1) - RADIUS)
    off_wall = abs(points[~ball, 2] - 0.2 * points[~ball, 0] - 1.5)
    assert seen.sum() > 0.85 * SHAPE[0] * SHAPE[1]
    assert ball.sum() > 2500
    assert max(np.median(off_ball), np.median(off_wall)) < tolerance
    assert max(off_ball.max(), off_wall.max()) < 0.006
    if lit:
        truth = true_intensity(points[:, 0] / points[:, 2], points[:, 1] / points[:, 2])
        assert np.corrcoef(frame.intensity[seen], truth)[0, 1] > 0.999
    else:
        assert frame.intensity is None
