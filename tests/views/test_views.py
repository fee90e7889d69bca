from dataclasses import replace

import numpy as np
import pytest

from face3d.config import Config
from face3d.face import Status
from face3d.frame import Sample
from face3d.gallery.store import Gallery
from face3d.geometry.rigid import invert, transform
from face3d.io.sources import read_frames
from face3d.pipeline import Pipeline
from face3d.views.annotated import STATUS_COLOURS, annotated, thumbnail
from face3d.views.registered import registered, residual_picture


@pytest.fixture(scope="module")
def seen(demo):
    frame = next(iter(read_frames(demo / "enroll/ada")))
    return frame, Pipeline(Gallery.in_memory(), Config()).process_still(frame)[0]


@pytest.mark.parametrize("lit", [True, False])
def test_a_face_gets_a_box_in_its_status_colour(seen, lit):
    frame, face = seen
    frame = frame if lit else replace(frame, intensity=None)
    image = annotated(frame, [replace(face, status=Status.RECOGNIZED, name="José 李")])
    x, y, width, height = (3 * value for value in face.box)
    assert tuple(image[y + height, x + width // 2]) == STATUS_COLOURS[Status.RECOGNIZED]
    assert image[y + 9 : y + height - 9, x + 9 : x + width - 9].std() > 10
    assert max(thumbnail(frame, face).shape) == max(thumbnail(frame, None).shape) == 96


def test_a_dent_is_where_the_colour_leaves_green(seen):
    sample = seen[1].sample
    cheek = np.array([0.04, -0.01])
    points = transform(invert(sample.pose), sample.frame.points())
    dent = 0.006 * (np.linalg.norm(points[..., :2] - cheek, axis=-1) < 0.015)
    depth = (sample.frame.depth + dent * (sample.frame.depth > 0)).astype(np.float32)
    view = registered(Sample(replace(sample.frame, depth=depth), sample.pose), sample)
    away = np.linalg.norm(view.probe[:, :2] - cheek, axis=1)
    green = view.probe_colours[:, 1] > np.maximum(*view.probe_colours[:, ::2].T)
    assert green[away < 0.008].mean() < 0.2
    assert green[away > 0.025].mean() > 0.9
    assert residual_picture(view).shape == (320, 640, 3)


def test_no_overlap_is_no_error(seen):
    sample = seen[1].sample
    empty = Sample(replace(sample.frame, depth=0 * sample.frame.depth), sample.pose)
    for view in (registered(sample, empty), registered(empty, sample)):
        assert np.isnan(view.residuals).all()
        assert residual_picture(view).any()
