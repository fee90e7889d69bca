import numpy as np
import pytest

from face3d.config.decision import DecisionSettings
from face3d.face import Candidate, Status
from face3d.pipeline.decision import decide
from face3d.pipeline.evidence import Evidence

SETTINGS = DecisionSettings(threshold=5.0, margin=3.0)


def ranked(*scores):
    return [Candidate(f"p{index}", score) for index, score in enumerate(scores)]


def test_each_status():
    assert decide(ranked(9, 1), 2, SETTINGS).status is Status.RECOGNIZED
    assert decide(ranked(9, 8), 2, SETTINGS).status is Status.UNCERTAIN
    assert decide(ranked(4, -5), 2, SETTINGS).status is Status.UNCERTAIN
    assert decide(ranked(-1, -5), 2, SETTINGS).status is Status.UNKNOWN
    assert decide([], 0, SETTINGS).status is Status.UNKNOWN


def test_a_larger_gallery_needs_a_higher_score():
    assert decide(ranked(9, 1), 20, SETTINGS).status is Status.RECOGNIZED
    assert decide(ranked(9, 1), 10_000, SETTINGS).status is Status.UNCERTAIN


def test_only_the_name_that_a_face_holds_stays_at_a_lower_score():
    assert decide(ranked(4, -5), 2, SETTINGS, held="p0").status is Status.RECOGNIZED
    assert decide(ranked(4, -5), 2, SETTINGS, held="p1").status is Status.UNCERTAIN


def test_confidence_is_a_probability_that_grows_with_the_score():
    rng = np.random.default_rng(0)
    for _ in range(200):
        scores = sorted(rng.normal(0, 10 ** rng.uniform(0, 3), rng.integers(1, 6)), reverse=True)
        low, high = (decide(ranked(scores[0] + more, *scores[1:]), 5, SETTINGS) for more in (0, 1))
        assert 0 <= low.confidence <= high.confidence <= 1


def test_repeated_checks_never_score_above_the_best_of_them():
    rng = np.random.default_rng(1)
    evidence, best = Evidence(), -np.inf
    for score in rng.normal(3, 2, 300):
        evidence.add(ranked(score))
        best = max(best, score)
        assert evidence.candidates[0].score <= best + 1e-9


def test_a_check_against_a_person_takes_effect_at_once():
    evidence = Evidence()
    evidence.add(ranked(30))
    evidence.add(ranked(-1))
    assert evidence.candidates[0].score == pytest.approx(-1)


def test_only_a_good_look_is_unknown():
    hindered = [decide(ranked(score, -9), 2, SETTINGS, hindrance="too far") for score in (-5, 4, 9)]
    assert [(each.status, each.reason) for each in hindered[:2]] == [
        (Status.UNCERTAIN, "too far")
    ] * 2
    assert hindered[2].status is Status.RECOGNIZED


def test_a_likeness_that_chance_brings_in_a_large_gallery_is_unknown():
    assert decide(ranked(3, 2), 10_000, SETTINGS).status is Status.UNKNOWN
