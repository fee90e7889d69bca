import numpy as np
import pytest

from face3d.config.decision import DecisionSettings
from face3d.face import Candidate, Status
from face3d.methods.fused import look_alikes
from face3d.methods.fused import signature as part
from face3d.methods.fused.look_alikes import Fit, cautious
from face3d.pipeline.decision import decide
from tests.people import recorded

NAMED, UNCERTAIN, UNKNOWN = Status.RECOGNIZED, Status.UNCERTAIN, Status.UNKNOWN


def signature(measured=True, colour=False, pixel=0.003, yaw=0.0):
    values = np.zeros(part.SHAPE.stop)
    values[[part.MEASURED, part.COLOUR, part.PIXEL, part.HAS_EMBEDDING]] = (
        measured,
        colour,
        pixel,
        1,
    )
    values[part.VIEWS][2] = np.cos(np.radians(yaw))
    return values


def fits(scores):
    return [Fit(Candidate(str(i), s, {"embedding": s}), signature()) for i, s in enumerate(scores)]


@pytest.mark.parametrize(
    ("score", "people", "shape", "look", "expected"),
    [
        (9, 20, 0.5, {}, UNCERTAIN),
        (9, 20, 3, {}, NAMED),
        (11, 20, -3, {}, NAMED),
        (7, 20, -3, {"yaw": 60}, NAMED),
        (7, 20, -3, {"colour": True}, NAMED),
        (8, 20, -3, {"pixel": 0.008}, NAMED),
        (8, 180, -3, {"measured": False, "colour": True}, NAMED),
        (15, 10_000, 0.5, {"colour": True}, UNCERTAIN),
        (15, 10_000, 5, {}, NAMED),
        (25, 10_000, -3, {}, NAMED),
        (10, 10_000, 20, {}, UNCERTAIN),
        (5, 10_000, 20, {}, UNKNOWN),
    ],
)
def test_where_a_double_could_earn_a_name_it_needs_more_or_a_shape_that_fits(
    score, people, shape, look, expected
):
    found = cautious(fits([score, 0.0]), people, signature(**look), True, lambda _: shape)
    assert decide(found, people, DecisionSettings()).status is expected


def test_it_raises_no_score_changes_no_lead_and_makes_nobody_unknown():
    rng = np.random.default_rng(0)
    for _ in range(500):
        people, scores = int(10 ** rng.uniform(0, 5)), np.sort(rng.normal(8, 8, 3))[::-1]
        look = signature(*rng.integers(2, size=2), rng.uniform(0.001, 0.01), rng.uniform(0, 90))
        after = cautious(fits(scores), people, look, True, lambda _: rng.normal(1, 3))
        losses = scores - [each.score for each in after]
        assert losses == pytest.approx(losses[0]) and losses[0] > -1e-9
        assert after[0].score == pytest.approx(sum(after[0].cues.values()))
        before = [fit.candidate for fit in fits(scores)]
        was, now = (decide(each, people, DecisionSettings()).status for each in (before, after))
        assert (was is UNKNOWN) == (now is UNKNOWN)


def test_a_weak_network_has_no_score_to_spare_in_a_small_gallery():
    (found,) = cautious(fits([4.0]), 2, signature(), False, lambda _: 0.0)
    assert found.score == pytest.approx(4.0)


def test_a_persons_own_shape_takes_the_caution_back(demo, demo_pipeline, monkeypatch):
    monkeypatch.setattr(look_alikes, "_TRIED", (1, 1))
    frame = recorded(demo, "probe/ada")[-1]
    monkeypatch.setattr(look_alikes, "_ENOUGH", 100)
    (face,) = demo_pipeline.process_still(frame)
    assert "look-alikes" not in face.candidates[0].cues
    monkeypatch.setattr(look_alikes, "_SHAPE_FITS", 100)
    (face,) = demo_pipeline.process_still(frame)
    assert face.candidates[0].cues["look-alikes"] < -0.5
