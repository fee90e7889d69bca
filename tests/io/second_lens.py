"""The scene of `tests.io.scene` through a second lens, painted by where each point lies."""

import cv2
import numpy as np

from face3d.frame import Camera, Frame, Picture
from face3d.io.ros import cdr, fields
from face3d.io.ros.topics import INFO
from tests.io import layouts
from tests.io.scene import CENTRE, RADIUS, plain_frame

LENS, SHAPE = Camera(400.0, 402.0, 236.0, 183.5), (360, 480)


def pose(shift=(0.0, 0.0, 0.0), turn=(0.0, 0.0, 0.0)):
    made = np.eye(4)
    made[:3, :3], made[:3, 3] = cv2.Rodrigues(np.array(turn, float))[0], shift
    return made


BESIDE = pose((-0.04, 0.005, 0.002), (0.01, -0.02, 0.015))  # from the depth's frame to the lens's


def paint(points):
    """Red, green and blue, which change by a tenth of their range in 3 mm."""
    x, y = points[..., 0], points[..., 1]
    return 128 + 120 * np.sin(np.stack([70 * x, 70 * y, 50 * (x - y)], axis=-1))


def photographed(from_depth=BESIDE, distortion=layouts.PINHOLE, camera=LENS, shape=SHAPE):
    """The ball, before black."""
    x, y = layouts.pixel_rays(camera, shape, distortion)
    to_depth = np.linalg.inv(from_depth)
    rays, start = np.dstack([x, y, np.ones(shape)]) @ to_depth[:3, :3].T, to_depth[:3, 3]
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
    along = rays @ (CENTRE - start)
    inside = along**2 - np.sum((CENTRE - start) ** 2) + RADIUS**2
    points = start + rays * (along - np.sqrt(abs(inside)))[..., None]
    return (paint(points) * (inside > 0)[..., None]).round().astype(np.uint8)


def info(distortion=layouts.PINHOLE, camera=LENS, shape=SHAPE):
    content = fields.info_fields(Frame(np.zeros(shape), None, camera))
    return INFO, content | {"distortion_model": distortion[0], "d": distortion[1]}


def link(from_depth=BESIDE, depth="camera", lens="lens"):
    return cdr.build_link(depth, lens, np.linalg.inv(from_depth), 0)


def coloured_frame(stamp=0.0):
    frame = plain_frame(stamp)
    return Frame(
        frame.depth, None, frame.camera, stamp, picture=Picture(photographed(), LENS, BESIDE)
    )


def ball(frame):
    """The pixels of the ball's front, and their points in the frame's and the sensor's axes."""
    points = frame.points()
    front = (frame.depth > 0) & (frame.depth < CENTRE[2] - 0.6 * RADIUS)
    return front, points[front], points[front] @ frame.to_sensor.T


def assert_fits(frame, tolerance=3.0):
    """The ball's points project onto their own paint, and the picture's down is the frame's."""
    (_, points, in_sensor), picture = ball(frame), frame.picture
    seen = points @ picture.from_depth[:3, :3].T + picture.from_depth[:3, 3]
    u, v = picture.camera.project(seen).T.astype(np.float32)
    found = cv2.remap(picture.pixels, u[None], v[None], cv2.INTER_LINEAR)[0]
    expected = paint(in_sensor) if picture.pixels.ndim == 3 else paint(in_sensor)[:, 0]
    assert len(points) > 1000
    assert abs(found - expected).mean() < tolerance
    assert picture.from_depth[1, 1] > 0.99
