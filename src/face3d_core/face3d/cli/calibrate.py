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
    from face3d.config.loading import changed, load_config
    from face3d.evaluation.tuning import tune

    check_output(args.output, args.overwrite, (".yaml", ".yml", ".txt"))
    config = options.config_from(args)
    from_photos: dict[str, Enrolled] = {}
    before = measure(args, config, from_photos, looks=True)
    tuning = tune(
        before, config, args.wrong_rate, lambda tuned: measure(args, tuned, from_photos, quiet=True)
    )
    print(*tuning.findings, sep="\n")
    for warning in tuning.warnings:
        logger.warning("%s", warning)
    # --gallery may name a copy on another machine than the one that will read this file.
    tuning.write(args.output, changed(load_config(getattr(args, "config", None))).get("gallery"))
    print(f"wrote {args.output}: use it as --config {args.output}, or config:= with a launch file")
