import math

import numpy as np

from face3d.decision import DecisionSettings
from face3d.evaluation.calibration import calibrate
from face3d.evaluation.results import Result
from face3d.evaluation.trials import Kind
from tests.evaluation.test_metrics import trial

SETTINGS = DecisionSettings(threshold=12.0)


def result(scores, name=""):
    trials = [
        trial(Kind.STRANGER, name, "ada", score, visit=f"s{i}") for i, score in enumerate(scores)
    ]
    trials += [trial(Kind.ENROLLED, "ada", "ada", 30, visit=f"e{i}") for i in range(500)]
    return Result("fused", 20, trials, video=True)


def test_new_strangers_are_named_at_about_the_wanted_rate_and_no_more():
    rng, rates = np.random.default_rng(0), []
    for _ in range(30):
        picked = calibrate(result(rng.normal(3, 2, 200)), 0.05, SETTINGS)
        rates.append(np.mean(rng.normal(3, 2, 5000) >= picked.threshold + math.log(20)))
    assert 0.035 < np.mean(rates) < 0.055
    assert picked.enough
    assert (picked.held_out, picked.held_out_right) == (700, 500)
    assert picked.held_out_wrong / 700 < picked.wrong_rate_at_most < 0.05


def test_with_too_few_strangers_the_threshold_only_rises():
    assert calibrate(result([0, 1]), 0.01, SETTINGS).threshold == 12
    lax = calibrate(result([0, 1]), 0.01, DecisionSettings(threshold=-20.0))
    assert lax.threshold == DecisionSettings().threshold
    picked = calibrate(result([0, 20]), 0.01, SETTINGS)
    assert SETTINGS.model_copy(update={"threshold": picked.threshold}).needed(20) > 20.5
    assert (picked.enough, picked.strangers, picked.strangers_needed) == (False, 2, 99)
    assert picked.held_out_wrong == 1  # the outlier beats a threshold that has not seen it


def test_many_visits_of_one_stranger_are_one_stranger():
    assert calibrate(result(np.zeros(500), "cy"), 0.01, SETTINGS).strangers == 1
