"""`face3d evaluate`: figures for methods, on a data set or on labelled bags."""

import argparse
import json
import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING

from face3d.cli import options
from face3d.cli.outputs import check_output
from face3d.errors import Face3dError

if TYPE_CHECKING:
    from face3d.config import Config
    from face3d.evaluation.enrolling import Enrolled
    from face3d.evaluation.results import Result

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--method",
        action="append",
        metavar="M",
        type=str.lower,
        help="repeat it to compare methods",
    )
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")
    parser.add_argument("--report", type=Path, metavar="FILE.html", help="also write a report")
    parser.add_argument(
        "--sizes",
        type=sizes,
        default=(5, 10, 20),
        metavar="N,N",
        help="smaller galleries to try too, or `all` for none (default: 5,10,20)",
    )
    add_truth(parser)
    options.add_settings(parser, method=False)


def add_truth(parser: argparse.ArgumentParser) -> None:
    """The arguments that say what to measure on."""
    parser.add_argument(
        "dataset",
        nargs="?",
        type=Path,
        metavar="DATASET",
        help="a folder of enroll/<person>, probe/<person> and optionally spoof/<person>",
    )
    parser.add_argument(
        "--labels",
        type=Path,
        metavar="FILE.csv",
        help="visits from `face3d label`, with your gallery",
    )
    parser.add_argument("--stills", action="store_true", help="judge each frame on its own")
    parser.add_argument(
        "--jobs",
        type=int,
        default=0,
        metavar="N",
        help="processes for a data set (default: all cores)",
    )


def sizes(text: str) -> tuple[int, ...]:
    return tuple(int(word) for word in text.lower().replace(",", " ").split() if word != "all")


def run(args: argparse.Namespace) -> None:
    from face3d.evaluation.report import write_report
    from face3d.evaluation.results import as_data, breakdown_tables, summary_tables
    from face3d.methods.registry import make_matcher

    if args.report and args.report.suffix.lower() not in (".html", ".htm"):
        raise Face3dError(f"--report takes a name that ends in .html, not {args.report}")
    if args.report:
        check_output(args.report, overwrite=True)
    methods = dict.fromkeys(args.method or [options.config_from(args).method])
    configs = [options.config_from(args, method=method) for method in methods]
    for config in configs[1:]:
        make_matcher(config)  # a missing model is refused before the other methods have run
    from_photos: dict[str, Enrolled] = {}
    results = [measure(args, c, from_photos, args.sizes, bool(args.report)) for c in configs]
    subject = str(args.labels or args.dataset)
    if args.json:
        data = {"source": subject, "results": [as_data(result) for result in results]}
        print(json.dumps(data, allow_nan=False))
    else:
        details = (table for result in results for table in breakdown_tables(result))
        print(*summary_tables(results), *details, sep="\n\n")
    if args.report:
        write_report(args.report, Path(subject).resolve().name, results)


def measure(
    args: argparse.Namespace,
    config: "Config",
    from_photos: dict[str, "Enrolled"],
    sizes: tuple[int, ...] = (),
    pictures: bool = False,
    quiet: bool = False,
    looks: bool = False,
) -> "Result":
    """Run `config` on what the arguments of `add_truth` name."""
    from face3d.evaluation.dataset import read_dataset
    from face3d.evaluation.labelled import evaluate_labels
    from face3d.evaluation.running import evaluate

    if args.dataset and args.dataset.suffix.lower() == ".csv" and not args.labels:
        args.dataset, args.labels = None, args.dataset
    if not (args.dataset or args.labels):
        raise Face3dError("name a DATASET folder, or a labels file with --labels")
    with options.progress_bar(config.method) as bar:
        progress = options.follow(bar)
        if args.labels:
            from face3d.evaluation.labels import read_labels
            from face3d.gallery.store import Gallery

            if args.stills:
                raise Face3dError("--labels scores visits, so it does not go with --stills")
            visits = read_labels(args.labels, args.dataset)
            with Gallery(config.gallery, read_only=True) as gallery:
                result = evaluate_labels(visits, gallery, config, pictures, progress, looks)
        else:
            jobs = args.jobs or os.cpu_count() or 1
            dataset = read_dataset(args.dataset)
            result = evaluate(
                dataset, config, args.stills, sizes, pictures, jobs, progress, from_photos, looks
            )
    for note in [] if quiet else result.notes:
        logger.warning("%s", note)
    return result
