from dataclasses import replace
from datetime import UTC, datetime

import pytest

from face3d.enrolment.rating import rate
from face3d.geometry.rigid import view_angles
from face3d.matching.quality import Flaw


@pytest.fixture
def turn(demo_pipeline):
    return demo_pipeline.gallery.sample_info("ada")


def yaw(sample):
    return view_angles(sample.pose)[0]


def test_a_head_turn_is_good(turn):
    assert (rate(turn).grade, rate(turn).advice) == ("good", ())


@pytest.mark.parametrize(
    ("keep", "change", "grade", "advice"),
    [
        (lambda yaw: abs(yaw) < 8, {}, "weak", "thin; add a head turn"),
        (lambda yaw: abs(yaw) > 30, {}, "weak", "straight at the camera"),
        (lambda yaw: yaw < 10, {}, "fair", "to their left"),
        (lambda yaw: yaw > -10, {}, "fair", "to their right"),
        (lambda yaw: False, {}, "weak", "no sample"),
        (None, {"pixel_size": 0.0055}, "weak", "too far"),
        (None, {"has_intensity": False}, "weak", "depth alone"),
        (None, {"is_photo": True}, "fair", "only photos"),
        (None, {"added": datetime(2020, 6, 1, tzinfo=UTC).isoformat()}, "fair", "from 2020"),
    ],
)
def test_what_is_lacking_is_named(turn, keep, change, grade, advice):
    rating = rate([replace(each, **change) for each in turn if keep is None or keep(yaw(each))])
    assert rating.grade == grade
    assert [advice in text for text in rating.advice] == [True]


def test_colour_beside_depth_is_as_good_as_infrared(turn):
    depth = [replace(each, has_intensity=False) for each in turn]
    colour = [replace(each, is_photo=True, label="7 (colour)") for each in turn]
    assert rate(depth + colour).grade == "good"
    assert "too dark" in rate(depth + colour, Flaw.DARK).advice[0]
