"""A whole calibration: measure, pick the threshold, try it, and say in words what came of it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from face3d.config import Config
from face3d.config.decision import DecisionSettings
from face3d.config.loading import changed, settings_yaml
from face3d.evaluation import metrics
from face3d.evaluation.calibration import FOLDS, Calibration, calibrate
from face3d.evaluation.grouping import group_by_face
from face3d.evaluation.results import Result
from face3d.files import replacing


@dataclass(frozen=True)
class Tuning:
    config: Config  # with the new threshold
    wanted: str  # the rate of wrong names, in per cent
    findings: list[str]
    warnings: list[str]

    def write(self, path: Path, gallery: str | None) -> None:
        """A config file, which names `gallery` if there is one."""
        threshold = {"decision.threshold": self.config.decision.threshold}
        values = {"method": self.config.method} | changed(self.config) | threshold
        values.pop("gallery", None)
        if gallery:
            values["gallery"] = gallery
        remark = f"# From `face3d calibrate`, for {self.wanted} of wrong names with this method.\n"
        with replacing(path) as scratch:
            scratch.write_text(remark + settings_yaml(values), encoding="utf-8")
            scratch.chmod(0o644)  # no secret, and a service may run as another user


def tune(
    before: Result, config: Config, rate: float, measure: Callable[[Config], Result]
) -> Tuning:
    """`before` was measured with `config`, and kept its looks. `measure` runs the same again."""
    picked = calibrate(before, rate, config.decision, group_by_face(before.looks, config))
    decision = config.decision.model_copy(update={"threshold": picked.threshold})
    tuned = config.model_copy(update={"decision": decision})
    # The threshold also steers how often a track is checked, so only a run shows its effect.
    after = before if tuned == config else measure(tuned)
    unit, wanted = "visits" if before.video else "stills", f"{100 * rate:g}%"
    findings = [
        f"threshold {config.decision.threshold:g}: {_outcome(before, unit)}",
        f"threshold {picked.threshold:g}: {_outcome(after, unit)} (the {unit} it was picked on)",
        f"held out, in {FOLDS} folds by person: {picked.held_out_wrong} of {picked.held_out} "
        f"{unit} get a wrong name; "
        f"{picked.held_out_right} of {picked.held_out_enrolled} enrolled get their own",
        f"{picked.stranger_visits} {unit} by strangers show {picked.strangers} different face(s); "
        f"with 95% confidence, at most {picked.wrong_rate_at_most:.1%} of new ones get a name",
    ]
    warnings = list(_doubts(picked, wanted))
    if sum(trial.named_wrong for trial in after.scored) > rate * len(after.scored):
        warnings.append(f"wrong names still exceed {wanted}; `evaluate --report` shows them")
    return Tuning(tuned, wanted, findings, warnings)


def _doubts(picked: Calibration, wanted: str) -> Iterator[str]:
    if not picked.enough:
        yield (
            f"too few strangers to know a rate of {wanted}: there are {picked.strangers}, "
            f"and it takes at least {picked.strangers_needed}; "
            "the threshold is set clear of the wrong scores seen, "
            "and no lower than it was or than the default"
        )
    if picked.threshold < (default := DecisionSettings().threshold):
        yield (
            f"the threshold is under the default of {default:g}; "
            "it holds only for this camera, this gallery and strangers like these"
        )


def _outcome(result: Result, unit: str) -> str:
    m = metrics.measure(result.scored)
    wrong = f"{m.wrong_names} of {len(result.scored)} {unit} get a wrong name"
    return f"{wrong}; {m.named_right} of {m.enrolled} enrolled get their own"
