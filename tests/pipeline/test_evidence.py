import numpy as np
import pytest

from face3d.config.decision import DecisionSettings
from face3d.face import Candidate
from face3d.frame import Sample
from face3d.geometry.rigid import make_pose
from face3d.matching.quality import Flaw
from face3d.pipeline.evidence import Evidence
from face3d.pipeline.warm_up import mean_face_frame

FRAME, POSE = mean_face_frame()


def look(distance=1.0, yaw=0.0):
    c, s = np.cos(np.radians(yaw)), np.sin(np.radians(yaw))
    turn = np.array([[c, 0, s], [0, 1, 0], [-s, 0, c]])
    return Sample(FRAME, make_pose(turn @ POSE[:3, :3], (0, 0, distance)))


def checked_at(score, looks, period=0.5, hindrance=None, faces=1):
    """The seconds at which a face with this score is checked, at ten looks a second."""
    evidence, times = Evidence(nameable=True), []
    for tick, each in enumerate(looks):
        evidence.see(each)
        if evidence.due(tick / 10, period, faces):
            times.append(tick / 10)
            evidence.check(tick / 10, lambda _: [Candidate("ada", score)], None)
        evidence.judge(1, DecisionSettings(), lambda _: hindrance)
    return times


@pytest.mark.parametrize(
    ("score", "times"),
    [
        (20, [0, 2]),
        (4, [0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5]),
        (1, [0, 0.3, 0.8, 1.8, 2.8, 3.8]),
        (-9, [0, 1, 2, 3]),
    ],
)
def test_checks_thin_out_unless_a_name_is_in_doubt(score, times):
    assert checked_at(score, [look()] * 40) == pytest.approx(times)


def test_in_a_crowd_only_those_in_no_doubt_take_turns():
    assert checked_at(20, [look()] * 90, faces=8) == pytest.approx([0, 8])
    assert checked_at(4, [look()] * 11, faces=8) == pytest.approx([0, 0.5, 1])


def test_a_flaw_that_may_pass_is_soon_checked_again():
    assert checked_at(-9, [look()] * 9, hindrance=Flaw.BLURRED) == pytest.approx([0, 0.3, 0.8])


def test_a_period_of_nothing_checks_every_frame():
    assert len(checked_at(20, [look()] * 20, period=0)) == 20


def test_a_nameless_face_is_checked_as_soon_as_it_shows_more():
    assert checked_at(-9, [look(yaw=60), look(yaw=55), look(yaw=20)]) == pytest.approx([0, 0.2])
    halves = [Sample(FRAME.crop((0, 0, width, 128)), look().pose) for width in (64, 70, 128)]
    assert checked_at(-9, halves) == pytest.approx([0, 0.2])
    assert checked_at(2.4, [look(1.0), look(0.96), look(0.92)]) == pytest.approx([0, 0.2])
    nearing = [look(1.0), look(0.85), look(0.55)]
    assert checked_at(-9, nearing) == pytest.approx([0, 0.2])
    assert checked_at(1, nearing) == pytest.approx([0, 0.1, 0.2])
