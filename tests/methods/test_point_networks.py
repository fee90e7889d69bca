"""The point networks, their points, and their benchmark."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.accuracy import points
from face3d.frame import Sample
from face3d.methods.deep_features.point_cloud import FEATURES, PLACES, points_of
from face3d.methods.deep_features.point_network import PointNetwork
from face3d.registration.cylinder import COLUMNS, ROWS
from tests.methods.helpers import as_photo, pipeline_of, said, unlit
from tests.people import recorded

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
each_network = pytest.mark.parametrize("method", points.METHODS)


@pytest.fixture(scope="module")
def known(demo_samples):
    return {name: own[::3] for name, own in demo_samples.items()}


def test_a_point_has_its_values_and_their_slopes_or_nothing():
    rows, columns = np.indices((ROWS, COLUMNS // 2), np.float32)
    maps = np.array([[rows, 3 * columns, np.full_like(rows, 0.5)]])
    maps[0, :, 11, 1] = 0  # lies beside the first point of the second and third rows
    (cloud,) = points_of(maps)
    assert cloud.shape == (len(PLACES), FEATURES)
    assert cloud[1].tolist() == [8, 9, 2, 0, 0, 6, 0.5]
    assert np.flatnonzero(~cloud.any(axis=1)).tolist() == [22, 44]


@each_network
def test_the_enrolled_are_named_and_nobody_else(method, known, demo):
    arriving = {name: recorded(demo, f"probe/{name}")[-4:] for name in ("ada", "ben", "stranger")}
    for enrolled in (["ada"], ["ada", "ben"]):
        pipeline = pipeline_of(method, {name: known[name] for name in enrolled})
        for name, frames in arriving.items():
            assert said(pipeline, frames) == {name} & set(enrolled)


@each_network
def test_shape_alone_is_compared_when_either_side_has_no_intensity(method, known, demo_samples):
    look = demo_samples["ben"][1]
    lit = pipeline_of(method, known)
    dark = pipeline_of(method, {name: [*map(unlit, own)] for name, own in known.items()})
    first, second = lit.match([unlit(look)])[0], dark.match([look])[0]
    assert first.name == second.name == "ben"
    assert first.cues.keys() == {"shape", "conditions"}
    assert first.cues == pytest.approx(second.cues, abs=1e-3)
    assert "descriptor" in lit.match([look])[0].cues
    assert dark.match([as_photo(look)]) == []


@each_network
@pytest.mark.parametrize("rows", [0, 3])
def test_a_sliver_of_a_face_matches_nobody(method, rows, known):
    sample = known["ada"][0]
    row = int(sample.frame.camera.project(sample.pose[:3, 3])[1])
    depth = np.zeros_like(sample.frame.depth)
    depth[row - rows : row + rows] = sample.frame.depth[row - rows : row + rows]
    sliver = Sample(replace(sample.frame, depth=depth), sample.pose)
    assert pipeline_of(method, known).match([sliver]) == []
    assert pipeline_of(method, {"ada": [sliver]}).match([sample]) == []


def test_each_network_keeps_templates_of_its_own():
    assert len({PointNetwork(method).key[-16:] for method in points.METHODS}) == 3


@pytest.fixture(scope="module")
def unseen(data):
    return points.filmed(10)


@each_network
def test_unseen_people_come_first(method, unseen):
    metrics = points.simulated(unseen, method)
    assert metrics.rank1 >= 0.9
    assert metrics.wrong_names == 0
