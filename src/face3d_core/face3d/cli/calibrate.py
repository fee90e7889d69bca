"""`face3d calibrate`: the threshold for a wanted rate of wrong names, written as a config."""

import argparse
import logging
from pathlib import Path
from typing import TYPE_CHECKING

from face3d.cli import options
from face3d.cli.evaluate import add_truth, measure
from face3d.cli.outputs import check_output

if TYPE_CHECKING:
    from face3d.evaluation.enrolling import Enrolled
    from face3d.evaluation.results import Result

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--wrong-rate",
        type=rate,
        default=0.01,
        metavar="RATE",
        help="of visits that may get a wrong name, as 0.01 or 1%% (the default)",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("face3d.yaml"),
        metavar="FILE.yaml",
        help="the config to write (default: face3d.yaml)",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace it if it exists")
    add_truth(parser)
    options.add_settings(parser)


def rate(text: str) -> float:
    value = float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    if not 0 < value < 1:
        raise argparse.ArgumentTypeError(f"{text} is not between 0 and 1; for per cent, add %")
    return value


def run(args: argparse.Namespace) -> None:
    from face3d.config.decision import DecisionSettings
    from face3d.config.loading import changed, load_config, settings_yaml
    from face3d.evaluation.calibration import FOLDS, calibrate
    from face3d.evaluation.grouping import group_by_face
    from face3d.files import replacing

    check_output(args.output, args.overwrite, (".yaml", ".yml", ".txt"))
    config = options.config_from(args)
    from_photos: dict[str, Enrolled] = {}
    before = measure(args, config, from_photos, looks=True)
    groups = group_by_face(before.looks, config)
    picked = calibrate(before, args.wrong_rate, config.decision, groups)
    tuned = options.config_from(args, **{"decision.threshold": picked.threshold})
    # The threshold also steers how often a track is checked, so only a run shows its effect.
    after = before if tuned == config else measure(args, tuned, from_photos, quiet=True)
    unit, wanted = "visits" if before.video else "stills", f"{100 * args.wrong_rate:g}%"
    print(f"threshold {config.decision.threshold:g}: {_outcome(before, unit)}")
    print(f"threshold {picked.threshold:g}: {_outcome(after, unit)} (the {unit} it was picked on)")
    print(
        f"held out, in {FOLDS} folds by person: {picked.held_out_wrong} of {picked.held_out} "
        f"{unit} get a wrong name; "
        f"{picked.held_out_right} of {picked.held_out_enrolled} enrolled get their own"
    )
    print(
        f"{picked.stranger_visits} {unit} by strangers show {picked.strangers} different face(s); "
        f"with 95% confidence, at most {picked.wrong_rate_at_most:.1%} of new ones get a name"
    )
    if not picked.enough:
        logger.warning(
            "too few strangers to know a rate of %s: there are %d, and it takes at least %d; "
            "the threshold is set clear of the wrong scores seen, "
            "and no lower than it was or than the default",
            *(wanted, picked.strangers, picked.strangers_needed),
        )
    if picked.threshold < (default := DecisionSettings().threshold):
        logger.warning(
            "the threshold is under the default of %g; "
            "it holds only for this camera, this gallery and strangers like these",
            default,
        )
    if sum(trial.named_wrong for trial in after.scored) > args.wrong_rate * len(after.scored):
        logger.warning("wrong names still exceed %s; `evaluate --report` shows them", wanted)
    values = {"method": tuned.method} | changed(tuned) | {"decision.threshold": picked.threshold}
    # --gallery may name a copy on another machine than the one that will read this file.
    values.pop("gallery", None)
    if gallery := changed(load_config(getattr(args, "config", None))).get("gallery"):
        values["gallery"] = gallery
    with replacing(args.output) as scratch:
        remark = f"# From `face3d calibrate`, for {wanted} of wrong names with this method.\n"
        scratch.write_text(remark + settings_yaml(values), encoding="utf-8")
        scratch.chmod(0o644)  # no secret, and a service may run as another user
    print(f"wrote {args.output}: use it as --config {args.output}, or config:= with a launch file")


def _outcome(result: "Result", unit: str) -> str:
    from face3d.evaluation import metrics

    m = metrics.measure(result.scored)
    wrong = f"{m.wrong_names} of {len(result.scored)} {unit} get a wrong name"
    return f"{wrong}; {m.named_right} of {m.enrolled} enrolled get their own"
