"""Figures from trials. A face that was not found counts as wrong; a rate of nothing is None."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

import numpy as np

from face3d.evaluation.trials import Kind, Trial, visits_of
from face3d.face import Status

NOT_FOUND, NO_NAME = "(not found)", "(no name)"
_ANGLES = (0, 15, 30, 45, 60, 75)
_METRES = (0, 0.6, 0.8, 1.0, 1.25, 1.5)


@dataclass(frozen=True)
class Metrics:
    enrolled: int  # trials of enrolled people
    strangers: int
    spoofs: int
    found: float | None  # of real faces
    rank1: float | None  # of enrolled trials: the best candidate is right
    named_at_1_percent: float | None  # right and above the strangers' 99th percentile
    # The rest is at the threshold in force.
    precision: float | None  # of all names given
    recall: float | None
    f1: float | None
    named_right: int
    enrolled_misnamed: int
    strangers_named: int
    spoofs_named: int
    spoofs_rejected: int  # called fake, or no face
    real_called_fake: int

    @property
    def wrong_names(self) -> int:
        return self.enrolled_misnamed + self.strangers_named + self.spoofs_named


@dataclass(frozen=True)
class FirstName:
    """How soon enrolled people were named right, over the visits in which they were."""

    visits: int
    named: int
    median_seconds: float | None
    worst_seconds: float | None
    median_distance: float | None


def measure(trials: Sequence[Trial]) -> Metrics:
    enrolled, strangers, spoofs = ([t for t in trials if t.kind is kind] for kind in Kind)
    real = enrolled + strangers
    right, given = sum(t.named_right for t in trials), sum(t.name is not None for t in trials)
    bar = _percentile([trial.score for trial in strangers], 99)
    above = sum(trial.top_right and trial.score > bar for trial in enrolled)
    return Metrics(
        enrolled=len(enrolled),
        strangers=len(strangers),
        spoofs=len(spoofs),
        found=_rate(sum(trial.status is not None for trial in real), len(real)),
        rank1=_rate(sum(trial.top_right for trial in enrolled), len(enrolled)),
        named_at_1_percent=_rate(above, len(enrolled)) if strangers else None,
        precision=_rate(right, given),
        recall=_rate(right, len(enrolled)),
        f1=_rate(2 * right, given + len(enrolled)) if enrolled else None,
        named_right=right,
        enrolled_misnamed=sum(trial.named_wrong for trial in enrolled),
        strangers_named=sum(trial.named_wrong for trial in strangers),
        spoofs_named=sum(trial.named_wrong for trial in spoofs),
        spoofs_rejected=sum(trial.status in (Status.FAKE, None) for trial in spoofs),
        real_called_fake=sum(trial.status is Status.FAKE for trial in real),
    )


def first_name(trials: Sequence[Trial]) -> FirstName:
    visits = list(visits_of(t for t in trials if t.kind is Kind.ENROLLED and not t.still))
    firsts = [first for v in visits if (first := next((t for t in v if t.named_right), None))]
    if not firsts:
        return FirstName(len(visits), 0, None, None, None)
    times, distances = [t.time for t in firsts], [t.distance for t in firsts]
    return FirstName(len(visits), len(firsts), median(times), max(times), median(distances))


def by_pose(trials: Sequence[Trial]) -> dict[str, Metrics]:
    """By the angle between where the face looks and the camera, as the recogniser saw it."""

    def angle(trial: Trial) -> float:
        cosine = math.cos(math.radians(trial.yaw)) * math.cos(math.radians(trial.pitch))
        return math.degrees(math.acos(cosine))

    return _binned(trials, angle, _ANGLES, "deg")


def by_distance(trials: Sequence[Trial]) -> dict[str, Metrics]:
    """Of the trials with depth: a photo's distance is a guess."""
    return _binned([t for t in trials if not t.colour], lambda t: t.distance, _METRES, "m")


def by_input(trials: Sequence[Trial]) -> dict[str, Metrics]:
    """Empty unless there are both kinds."""
    parts = {
        "depth": [t for t in trials if not t.colour],
        "colour": [t for t in trials if t.colour],
    }
    return {key: measure(part) for key, part in parts.items()} if all(parts.values()) else {}


def roc(trials: Sequence[Trial]) -> list[tuple[float, float]]:
    """Strangers named against enrolled people named right, as the threshold falls."""
    enrolled = [trial for trial in trials if trial.kind is Kind.ENROLLED]
    strangers = np.sort([trial.score for trial in trials if trial.kind is Kind.STRANGER])
    if not (enrolled and len(strangers)):
        return []
    right = np.sort([trial.score for trial in enrolled if trial.top_right])
    bars = np.unique(np.append(strangers, -np.inf))[::-1]
    if len(bars) > 200:  # all of the start, which matters, and less and less of the rest
        bars = bars[np.unique(np.geomspace(1, len(bars), 200).round().astype(int)) - 1]
    false = 1 - np.searchsorted(strangers, bars, "right") / len(strangers)
    true = (len(right) - np.searchsorted(right, bars, "right")) / len(enrolled)
    return list(zip(false.tolist(), true.tolist(), strict=True))


def confusion(trials: Sequence[Trial]) -> dict[str, dict[str, int]]:
    """Who it was -> the name given -> how often. What is not a name stands in brackets."""
    rows: dict[str, Counter[str]] = {}
    for trial in sorted(trials, key=lambda t: (list(Kind).index(t.kind), t.person.casefold())):
        truth = trial.person if trial.kind is Kind.ENROLLED else f"({trial.kind})"
        nameless = {None: NOT_FOUND, Status.FAKE: "(fake)"}.get(trial.status, NO_NAME)
        rows.setdefault(truth, Counter())[trial.name or nameless] += 1
    return {truth: dict(sorted(row.items())) for truth, row in rows.items()}


def worst_cases(trials: Sequence[Trial], count: int = 24) -> list[Trial]:
    """The worst trial of each visit that was not simply right, worst first."""
    worst = []
    for visit in visits_of(trials):
        trial = max(visit, key=lambda trial: trial.severity)
        if trial.named_wrong or (trial.severity[0] and not any(t.named_right for t in visit)):
            worst.append(trial)
    return sorted(worst, key=lambda trial: trial.severity, reverse=True)[:count]


def _binned(
    trials: Sequence[Trial], value: Callable[[Trial], float], edges: Sequence[float], unit: str
) -> dict[str, Metrics]:
    found = [(value(trial), trial) for trial in trials if trial.status is not None]
    bins = {}
    for low, high in pairwise([*edges, math.inf]):
        title = f"{low:g}-{high:g} {unit}" if high < math.inf else f"over {low:g} {unit}"
        bins[title] = [trial for at, trial in found if low <= at < high]
    bins[NOT_FOUND] = [t for t in trials if t.status is None and t.kind is not Kind.SPOOF]
    return {title: measure(members) for title, members in bins.items() if members}


def _percentile(scores: Sequence[float], percent: float) -> float:
    """Interpolated as numpy does, but a face with no score is lower than any."""
    if not scores:
        return math.inf
    ordered, place = sorted(scores), (len(scores) - 1) * percent / 100
    low, high = ordered[math.floor(place)], ordered[math.ceil(place)]
    return low if low == -math.inf else low + (high - low) * (place % 1)


def _rate(count: int, total: int) -> float | None:
    return count / total if total else None
