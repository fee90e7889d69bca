"""`face3d label`: the visits in bags, as a CSV to correct and a sheet of thumbnails."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from face3d.cli import options
from face3d.cli.outputs import check_output
from face3d.errors import Face3dError

if TYPE_CHECKING:
    from face3d.frame import Frame
    from face3d.io.stream import Frames


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bags", nargs="+", type=Path, metavar="BAG", help="bags or recordings")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("labels.csv"),
        metavar="FILE.csv",
        help="default: labels.csv; the sheet is FILE.html",
    )
    parser.add_argument(
        "--overwrite", action="store_true", help="replace those files if they exist"
    )
    options.add_settings(parser)


def run(args: argparse.Namespace) -> None:
    from face3d.evaluation.labelling import label_bags, open_bags, sheet_of

    if args.output.suffix.lower() != ".csv":
        raise Face3dError(f"--output takes a name that ends in .csv, not {args.output}")
    sheet, config = sheet_of(args.output), options.config_from(args)
    for path in (args.output, sheet):
        check_output(path, args.overwrite)
    sources = open_bags(args.bags, config)
    with options.existing_gallery(config, read_only=True) as gallery:
        seen_visits = label_bags(sources, args.output, gallery, config, _with_a_bar)
    to_label = sum(seen_visit.same_as is None for seen_visit in seen_visits)
    print(
        f"{len(seen_visits)} visit(s), {to_label} to label: "
        f"see them in {sheet}, and correct the labels in {args.output}"
    )


def _with_a_bar(frames: "Frames") -> Iterator["Frame"]:
    with options.progress_bar(Path(frames.source).name, frames.count) as bar:
        yield from options.counted(frames, bar)
