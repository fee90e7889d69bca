import numpy as np
import pytest

from face3d.config.decision import DecisionSettings
from face3d.face import Candidate, Status
from face3d.methods.fused import look_alikes
from face3d.methods.fused import signature as signature_part
from face3d.methods.fused.look_alikes import cautious
from face3d.pipeline.decision import decide
from tests.people import recorded


def probe(measured=True, pixel=0.003):
    signature = np.zeros(signature_part.SHAPE.stop)
    signature[signature_part.MEASURED], signature[signature_part.PIXEL] = measured, pixel
    return signature


def status(score, people, shape):
    found = [Candidate("a", score), Candidate("b", 0.0)]
    return decide(cautious(found, people, probe(), lambda _: shape), people, DecisionSettings())


@pytest.mark.parametrize(
    ("score", "people", "shape", "expected"),
    [
        (7, 50, -3, Status.RECOGNIZED),
        (15, 10_000, 0.5, Status.UNCERTAIN),
        (15, 10_000, 5, Status.RECOGNIZED),
        (25, 10_000, -3, Status.RECOGNIZED),
        (10, 10_000, 20, Status.UNCERTAIN),
        (5, 10_000, 20, Status.UNKNOWN),
    ],
)
def test_among_many_a_name_needs_a_higher_score_or_a_shape_that_fits(
    score, people, shape, expected
):
    assert status(score, people, shape).status is expected


def test_it_raises_no_score_changes_no_lead_and_makes_nobody_unknown():
    rng = np.random.default_rng(0)
    for _ in range(500):
        people, scores = int(10 ** rng.uniform(0, 5)), np.sort(rng.normal(8, 8, 3))[::-1]
        found = [Candidate(str(i), score, {"embedding": score}) for i, score in enumerate(scores)]
        look = probe(rng.integers(2), rng.uniform(0.001, 0.01))
        after = cautious(found, people, look, lambda _: rng.normal(1, 3))
        losses = scores - [each.score for each in after]
        assert losses == pytest.approx(losses[0]) and losses[0] > -1e-9
        assert after[0].score == pytest.approx(sum(after[0].cues.values()))
        before, now = (decide(each, people, DecisionSettings()).status for each in (found, after))
        assert (before is Status.UNKNOWN) == (now is Status.UNKNOWN)


def test_a_persons_own_shape_takes_the_caution_back(demo, demo_pipeline, monkeypatch):
    frame = recorded(demo, "probe/ada")[-1]
    monkeypatch.setattr(look_alikes, "_TRIED", (1, 1))
    monkeypatch.setattr(look_alikes, "_ENOUGH", 100)
    (face,) = demo_pipeline.process_still(frame)
    assert face.candidates[0].cues["look-alikes"] == pytest.approx(0)
    monkeypatch.setattr(look_alikes, "_SHAPE_FITS", 100)
    (face,) = demo_pipeline.process_still(frame)
    assert face.candidates[0].cues["look-alikes"] < -1
