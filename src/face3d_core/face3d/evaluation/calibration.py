"""Picks the threshold that keeps wrong names to a wanted rate, and tries it on held-out visits."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from face3d.config.decision import DecisionSettings
from face3d.errors import Face3dError
from face3d.evaluation.grouping import Groups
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
    stranger_visits: int
    strangers: int  # whose faces show them to be different people
    strangers_needed: int  # before the wanted rate can be shown at all
    # With each fifth of the people judged by a threshold from the other four:
    held_out: int
    held_out_wrong: int
    held_out_enrolled: int
    held_out_right: int
    held_out_strangers: float  # of `strangers`, each by the share of their visits that get a name

    @property
    def enough(self) -> bool:
        return self.strangers >= self.strangers_needed

    @property
    def wrong_rate_at_most(self) -> float:
        """For a new stranger, with 95% confidence. One person's visits are not independent."""
        from scipy.special import betaincinv

        right = self.strangers - self.held_out_strangers
        return float(betaincinv(self.held_out_strangers + 1, right, 0.95)) if right > 0 else 1.0


def calibrate(
    result: Result, rate: float, settings: DecisionSettings, groups: Groups
) -> Calibration:
    """`result` was made with `settings`, and `groups` from its looks.

    With too few different strangers, the threshold only rises.
    """
    if not 0 < rate < 1:
        raise Face3dError(f"a rate of wrong names lies between 0 and 1 (100%), not {rate:g}")
    allowance = settings.needed(result.people) - settings.threshold
    cases = [_case(visit, allowance, groups) for visit in visits_of(result.trials)]
    visits = Counter(case.group for case in cases if case.kind is Kind.STRANGER)
    strangers = len(visits.keys() & groups.distinct)
    needed = math.ceil(1 / rate - 1e-9) - 1
    floor = max(settings.threshold, DecisionSettings().threshold) if strangers < needed else 0.0

    def pick(fitted: Sequence[_Case]) -> float:
        # Each kind must meet the rate by itself, so that many easy visits cannot hide the others.
        bars = []
        for kind in Kind:
            own = [case for case in fitted if case.kind is kind]
            if kind is Kind.STRANGER:  # each counts once, however often they came
                count = len({case.group for case in own} & groups.distinct)
                bars.append(_bar([(c.wrong, 1 / visits[c.group]) for c in own], count, rate))
            else:
                bars.append(_bar([(case.wrong, 1.0) for case in own], len(own), rate))
        return max(floor, math.floor(100 * max(*bars, floor - 1) + 1) / 100)

    people = dict.fromkeys(case.group for case in sorted(cases, key=lambda case: case.kind))
    fold = {group: index % FOLDS for index, group in enumerate(people)}
    bars = [pick([case for case in cases if fold[case.group] != k]) for k in range(FOLDS)]
    wrong = [case.wrong >= bars[fold[case.group]] for case in cases]
    right = [case.wrong < bars[fold[case.group]] <= case.right for case in cases]
    enrolled = sum(case.kind is Kind.ENROLLED for case in cases)
    named = sum(
        1 / visits[case.group]
        for case, is_wrong in zip(cases, wrong, strict=True)
        if is_wrong and case.kind is Kind.STRANGER
    )
    held_out = len(cases), sum(wrong), enrolled, sum(right), named
    return Calibration(pick(cases), visits.total(), strangers, needed, *held_out)


def _case(visit: Sequence[Trial], allowance: float, groups: Groups) -> _Case:
    first = visit[0]
    real = [trial for trial in visit if trial.status is not Status.FAKE]
    wrong = max((trial.score for trial in real if not trial.top_right), default=-math.inf)
    right = max((trial.score for trial in real if trial.top_right), default=-math.inf)
    return _Case(
        groups.of.get(first.who, first.who), first.kind, wrong - allowance, right - allowance
    )


def _bar(scores: Sequence[tuple[float, float]], count: int, rate: float) -> float:
    """The score that a new case passes with a chance of at most `rate`, by its rank among these.

    Each score comes with its weight, and together they stand for `count` independent cases.
    """
    allowed = rate * (count + 1) - 1 + 1e-9
    if scores and allowed < 0:
        return max(scores)[0] + _HEADROOM
    for score, weight in sorted(scores, reverse=True):
        if (allowed := allowed - weight) < 0:
            return score
    return -math.inf
