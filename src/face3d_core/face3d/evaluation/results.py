"""One method's trials, and their figures as plain data and as tables."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from face3d.evaluation import metrics
from face3d.evaluation.metrics import Metrics, measure
from face3d.evaluation.trials import Trial, by_visit
from face3d.frame import Sample


@dataclass(frozen=True)
class Result:
    method: str
    people: int  # in the gallery
    trials: Sequence[Trial]
    video: bool = False  # some visits have several trials, which are also scored as one
    smaller: dict[int, Sequence[Trial]] = field(default_factory=dict)  # by gallery size
    notes: Sequence[str] = ()  # what was left out, and why
    looks: dict[str, list[Sample]] = field(default_factory=dict)  # of strangers, by `Trial.who`

    @property
    def scored(self) -> Sequence[Trial]:
        """A trial for each visit, or for each still."""
        return by_visit(self.trials) if self.video else self.trials

    def by_gallery_size(self) -> dict[str, Metrics]:
        sizes = {**self.smaller, self.people: self.trials}
        return {str(size): measure(trials) for size, trials in sizes.items()}


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]

    def __str__(self) -> str:
        lines = [self.header, *self.rows]
        first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
        text = [
            "  ".join([line[0].ljust(first), *map(str.rjust, line[1:], widths)]).rstrip()
            for line in lines
        ]
        return "\n".join([self.title, *text] if self.title else text)


def as_data(result: Result) -> dict[str, Any]:
    """What `face3d evaluate --json` prints for one method."""
    trials = result.trials
    data = {
        "method": result.method,
        "people": result.people,
        "frames": asdict(measure(trials)),
        "visits": asdict(measure(result.scored)) if result.video else None,
        "first_name": asdict(metrics.first_name(trials)) if result.video else None,
        "by_pose": {key: asdict(m) for key, m in metrics.by_pose(trials).items()},
        "by_distance": {key: asdict(m) for key, m in metrics.by_distance(trials).items()},
        "by_input": {key: asdict(m) for key, m in metrics.by_input(trials).items()},
        "by_gallery_size": {key: asdict(m) for key, m in result.by_gallery_size().items()},
        "roc": metrics.roc(result.scored),
        "confusion": metrics.confusion(result.scored),
        "worst": [asdict(trial) for trial in metrics.worst_cases(trials)],
        "notes": list(result.notes),
    }
    return dict(_plain(data))


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items() if not isinstance(item, bytes)}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return round(value, 5) if math.isfinite(value) else None
    return value


def summary_tables(results: Sequence[Result]) -> list[Table]:
    """A column for each method."""

    def table(title: str, columns: list[dict[str, str]]) -> Table:
        rows = [[key, *(column[key] for column in columns)] for key in columns[0]]
        return Table(title, ["", *(result.method for result in results)], rows)

    tables = [table("By frame", [_figures(measure(result.trials)) for result in results])]
    if results[0].video:
        columns = [_figures(measure(result.scored)) | _speed(result) for result in results]
        tables.insert(0, table("By visit (one wrong name makes a visit wrong)", columns))
    return tables


def breakdown_tables(result: Result) -> list[Table]:
    header = ["enrolled", "strangers", "rank-1", "recall", "precision", "F1", "wrong names"]

    def row(key: str, m: Metrics) -> list[str]:
        rates = percent(m.rank1), percent(m.recall), _ratio(m.precision), _ratio(m.f1)
        return [key, str(m.enrolled), str(m.strangers), *rates, str(m.wrong_names)]

    breakdowns = {
        "pose": metrics.by_pose(result.trials),
        "distance": metrics.by_distance(result.trials),
        "input": metrics.by_input(result.trials),
        "gallery size": result.by_gallery_size(),
    }
    return [
        Table(f"{result.method}: frames by {by}", [by, *header], [row(*r) for r in rows.items()])
        for by, rows in breakdowns.items()
        if rows
    ]


def percent(rate: float | None) -> str:
    return "-" if rate is None else f"{100 * rate:.1f}%"


def _ratio(rate: float | None) -> str:
    return "-" if rate is None else f"{rate:.3f}"


def _figures(m: Metrics) -> dict[str, str]:
    return {
        "found": percent(m.found),
        "rank-1": percent(m.rank1),
        "named right when 1% of strangers are named": percent(m.named_at_1_percent),
        "precision": _ratio(m.precision),
        "recall": _ratio(m.recall),
        "F1": _ratio(m.f1),
        "enrolled people named right": f"{m.named_right} of {m.enrolled}",
        "enrolled people given a wrong name": f"{m.enrolled_misnamed} of {m.enrolled}",
        "strangers named": f"{m.strangers_named} of {m.strangers}",
        "prints named": f"{m.spoofs_named} of {m.spoofs}",
        "prints called fake, or no face": f"{m.spoofs_rejected} of {m.spoofs}",
        "real faces called fake": f"{m.real_called_fake} of {m.enrolled + m.strangers}",
    }


def _speed(result: Result) -> dict[str, str]:
    first = metrics.first_name(result.trials)
    values = {
        "time to first name, median": (first.median_seconds, "s"),
        "time to first name, worst": (first.worst_seconds, "s"),
        "distance at first name, median": (first.median_distance, "m"),
    }
    return {key: "-" if v is None else f"{v:.2f} {unit}" for key, (v, unit) in values.items()}
