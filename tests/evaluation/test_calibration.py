import math

import numpy as np
import pytest

from face3d.config.decision import DecisionSettings
from face3d.evaluation.calibration import calibrate
from face3d.evaluation.grouping import Groups
from face3d.evaluation.results import Result
from face3d.evaluation.trials import Kind
from tests.evaluation.test_metrics import trial

SETTINGS = DecisionSettings(threshold=12.0)


def calibrated(scores, rate, settings=SETTINGS, faces=None, unclear=()):
    """A stranger's visit for each score. `faces` says whose each is; by default all differ."""
    trials = [trial(Kind.STRANGER, "", "ada", s, visit=f"s{i}") for i, s in enumerate(scores)]
    trials += [trial(Kind.ENROLLED, "ada", "ada", 30, visit=f"e{i}") for i in range(500)]
    of = {f"s{i}": f"s{face}" for i, face in enumerate(faces or range(len(scores)))}
    groups = Groups(of, set(of.values()) - {f"s{face}" for face in unclear})
    return calibrate(Result("fused", 20, trials, video=True), rate, settings, groups)


def test_new_strangers_are_named_at_about_the_wanted_rate_and_no_more():
    rng, rates = np.random.default_rng(0), []
    for _ in range(30):
        picked = calibrated(rng.normal(3, 2, 200), 0.05)
        rates.append(np.mean(rng.normal(3, 2, 5000) >= picked.threshold + math.log(20)))
    assert 0.035 < np.mean(rates) < 0.055
    assert picked.enough
    assert (picked.held_out, picked.held_out_right) == (700, 500)
    assert picked.held_out_wrong / 200 < picked.wrong_rate_at_most < 0.1


def test_with_too_few_strangers_the_threshold_only_rises():
    assert calibrated([0, 1], 0.01).threshold == pytest.approx(12)
    lax = calibrated([0, 1], 0.01, DecisionSettings(threshold=-20.0))
    assert lax.threshold == pytest.approx(DecisionSettings().threshold)
    picked = calibrated([0, 20], 0.01)
    assert SETTINGS.model_copy(update={"threshold": picked.threshold}).needed(20) > 20.5
    assert (picked.enough, picked.strangers, picked.strangers_needed) == (False, 2, 99)
    assert picked.held_out_wrong == 1  # the outlier beats a threshold that has not seen it


@pytest.mark.parametrize("seen", [{"faces": [0] * 147}, {"unclear": range(1, 147)}])
def test_many_visits_of_one_stranger_are_one_stranger(seen):
    picked = calibrated(np.full(147, -9.0), 0.01, DecisionSettings(), **seen)
    assert (picked.stranger_visits, picked.strangers, picked.enough) == (147, 1, False)
    assert picked.threshold == pytest.approx(DecisionSettings().threshold)
    assert picked.wrong_rate_at_most > 0.9


def test_a_regular_who_fits_nobody_does_not_hide_the_other_strangers():
    scores = [*np.linspace(0, 15, 120), -9.0]
    crowded = calibrated(scores + [-9.0] * 2000, 0.01, faces=[*range(121), *[120] * 2000])
    assert crowded.threshold == pytest.approx(calibrated(scores, 0.01).threshold)
