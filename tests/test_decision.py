import numpy as np

from face3d.decision import DecisionSettings, decide
from face3d.evidence import Evidence
from face3d.face import Candidate, Status
from face3d.matching.fused_score import mark_standing_out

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
        assert evidence.candidates[0].score <= best


def test_a_check_against_a_person_takes_effect_at_once():
    evidence = Evidence()
    evidence.add(ranked(30))
    evidence.add(ranked(-1))
    assert evidence.candidates[0].score == -1


def test_standing_out_spares_a_face_the_allowance_for_a_crowd_and_nothing_else():
    def status(people, *fits):
        found = [
            Candidate(str(i), score, {"embedding": likeness, "conditions": score - likeness})
            for i, (score, likeness) in enumerate(fits)
        ]
        return decide(mark_standing_out(found), people, DecisionSettings()).status

    assert status(10_000, (9, 20), (2, 10)) is Status.RECOGNIZED
    assert status(10_000, (9, 20), (2, 12)) is Status.UNCERTAIN  # another is nearly as alike
    assert status(10_000, (9, 20), (7, 10)) is Status.UNCERTAIN  # the margin holds
    assert status(10_000, (9, 10), (2, 20)) is Status.UNCERTAIN  # it is the other who stands out
    assert status(10_000, (8, 20), (0, 0)) is Status.UNCERTAIN  # below what 300 people need
    assert status(20, (5, 20), (-9, 0)) is Status.UNCERTAIN
