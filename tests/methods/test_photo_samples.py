"""What the theses' methods do when one side, or both, is a photo."""

from itertools import pairwise

import pytest

from face3d.config.decision import DecisionSettings
from face3d.matching.thesis_samples import chosen_places
from face3d.matching.thesis_score import ranking_only
from tests.methods.helpers import as_photo, pipeline_of

BY_SHAPE = ["colored_icp", "projection_25d", "pointnet", "pointnet2", "pointconv"]
METHODS = [*BY_SHAPE, "embedding_svm"]
KEEPS_A_NAME = DecisionSettings().needed(1) / 2


@pytest.fixture(scope="module")
def measured(demo_samples):
    return {name: own[:2] for name, own in demo_samples.items()}


@pytest.fixture(scope="module")
def photos(measured):
    return {name: [*map(as_photo, own)] for name, own in measured.items()}


@pytest.mark.parametrize("method", METHODS)
def test_across_kinds_of_camera_even_the_same_pixels_only_rank(method, measured, photos):
    for enrolled, seen in ((measured, photos), (photos, measured)):
        best, *_ = pipeline_of(method, enrolled).match(seen["ben"][:1])
        assert best.name == "ben"
        assert 0 < best.score < KEEPS_A_NAME
        assert sum(best.cues.values()) == pytest.approx(best.score)


@pytest.mark.parametrize("method", METHODS)
def test_photo_against_photo_can_name_and_never_goes_by_shape(method, photos):
    best, *_ = pipeline_of(method, photos).match(photos["ben"][:1])
    assert best.name == "ben"
    assert best.score > DecisionSettings().needed(2)
    assert not best.cues.keys() & {"shape", "descriptor", "uncalibrated"}


@pytest.mark.parametrize("method", METHODS)
def test_photos_take_nothing_from_someone_s_measured_face(method, measured, photos):
    mixed = pipeline_of(method, {"ada": photos["ada"] + measured["ada"][1:]})
    plain = pipeline_of(method, {"ada": measured["ada"][1:]})
    (found,), (expected,) = (each.match(measured["ada"][:1]) for each in (mixed, plain))
    assert found.score == pytest.approx(expected.score)
    assert found.sample == mixed.gallery.sample_ids("ada")[-1]


def test_ranking_keeps_the_order_and_leaves_bad_fits_alone():
    scores = [sum(ranking_only({"cue": score}).values()) for score in (-9, 0, 0.1, 5, 80, 81)]
    assert scores[:2] == pytest.approx([-9, 0])
    assert all(a < b < KEEPS_A_NAME for a, b in pairwise(scores))


def test_many_samples_of_one_kind_do_not_crowd_out_the_other(measured, photos):
    places = chosen_places(measured["ada"] * 20 + photos["ada"][:1] + measured["ada"] * 20)
    assert len(places) == 16
    assert (places[0], places[-2], places[-1]) == (0, 80, 40)
