"""Picks the threshold that keeps wrong names to a wanted rate, and tries it on held-out visits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from face3d.decision import DecisionSettings
from face3d.errors import Face3dError
from face3d.evaluation.results import Result
from face3d.evaluation.trials import Kind, Trial, visits_of
from face3d.face import Status

FOLDS = 5
_HEADROOM = 1.0  # over the worst score seen, when there are too few strangers to show the tail


@dataclass(frozen=True)
class _Case:
    """One visit or still, with its best scores on the scale of `decision.threshold`."""

    group: str  # the same for all cases of one person, who is never on both sides of a split
    kind: Kind
    wrong: float
    right: float


@dataclass(frozen=True)
class Calibration:
    threshold: float
    strangers: int  # who can be taken as different people
    strangers_needed: int  # before the wanted rate can be shown at all
    # With each fifth of the people judged by a threshold from the other four:
    held_out: int
    held_out_wrong: int
    held_out_enrolled: int
    held_out_right: int

    @property
    def enough(self) -> bool:
        return self.strangers >= self.strangers_needed

    @property
    def wrong_rate_at_most(self) -> float:
        """With 95% confidence, were the held-out cases independent."""
        from scipy.special import betaincinv

        right = self.held_out - self.held_out_wrong
        return float(betaincinv(self.held_out_wrong + 1, right, 0.95)) if right else 1.0


def calibrate(result: Result, rate: float, settings: DecisionSettings) -> Calibration:
    """`result` was made with `settings`. With too few strangers, the threshold only rises."""
    if not 0 < rate < 1:
        raise Face3dError(f"a rate of wrong names lies between 0 and 1 (100%), not {rate:g}")
    allowance = settings.needed(result.people) - settings.threshold
    cases = [_case(visit, allowance) for visit in visits_of(result.trials)]
    strangers = len({case.group for case in cases if case.kind is Kind.STRANGER})
    needed = math.ceil(1 / rate - 1e-9) - 1
    floor = max(settings.threshold, DecisionSettings().threshold) if strangers < needed else 0.0

    def pick(fitted: Sequence[_Case]) -> float:
        # Each kind must meet the rate by itself, so that many easy visits cannot hide the others.
        bars = [_bar([case.wrong for case in fitted if case.kind is kind], rate) for kind in Kind]
        return max(floor, math.floor(100 * max(*bars, floor - 1) + 1) / 100)

    groups = dict.fromkeys(case.group for case in sorted(cases, key=lambda case: case.kind))
    fold = {group: index % FOLDS for index, group in enumerate(groups)}
    bars = [pick([case for case in cases if fold[case.group] != k]) for k in range(FOLDS)]
    wrong = [case.wrong >= bars[fold[case.group]] for case in cases]
    right = [case.wrong < bars[fold[case.group]] <= case.right for case in cases]
    enrolled = sum(case.kind is Kind.ENROLLED for case in cases)
    return Calibration(pick(cases), strangers, needed, len(cases), sum(wrong), enrolled, sum(right))


def _case(visit: Sequence[Trial], allowance: float) -> _Case:
    first = visit[0]
    real = [trial for trial in visit if trial.status is not Status.FAKE]
    wrong = max((trial.score for trial in real if not trial.top_right), default=-math.inf)
    right = max((trial.score for trial in real if trial.top_right), default=-math.inf)
    return _Case(first.person or first.visit, first.kind, wrong - allowance, right - allowance)


def _bar(scores: Sequence[float], rate: float) -> float:
    """The score that a new case passes with a chance of at most `rate`, by its rank among these."""
    if not scores:
        return -math.inf
    allowed = math.floor(rate * (len(scores) + 1) + 1e-9) - 1
    return max(scores) + _HEADROOM if allowed < 0 else sorted(scores, reverse=True)[allowed]
