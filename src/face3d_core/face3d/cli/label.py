"""`face3d label`: the visits in bags, as a CSV to correct and a sheet of thumbnails."""

import argparse
from pathlib import Path

from face3d.cli import options
from face3d.cli.outputs import check_output
from face3d.errors import Face3dError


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
    from face3d.evaluation.labels import write_labels
    from face3d.evaluation.recorded import add_recorded_names
    from face3d.evaluation.sheet import write_sheet
    from face3d.evaluation.visits import find_visits, link_returns
    from face3d.io.sources import read_frames, source_kind
    from face3d.pipeline import Pipeline

    if args.output.suffix.lower() != ".csv":
        raise Face3dError(f"--output takes a name that ends in .csv, not {args.output}")
    sheet, config = args.output.with_suffix(".html"), options.config_from(args)
    for path in (args.output, sheet):
        check_output(path, args.overwrite)
    sources = {bag: read_frames(bag, config.sensor) for bag in args.bags}
    if photos := [bag for bag, frames in sources.items() if frames.stills]:
        raise Face3dError(
            f"{photos[0]}: photos hold no visits; sort them into probe/<person> for `evaluate`"
        )
    seen_visits = []
    with options.existing_gallery(config, read_only=True) as gallery:
        pipeline = Pipeline(gallery, config)
        for bag, frames in sources.items():
            with options.progress_bar(bag.name, frames.count) as bar:
                found = find_visits(pipeline, options.counted(frames, bar), bag)
            if source_kind(bag) == "bag":
                add_recorded_names(bag, found)
            seen_visits += found
    link_returns(seen_visits, config)
    write_labels(args.output, seen_visits)
    write_sheet(sheet, args.output, seen_visits)
    to_label = sum(seen_visit.same_as is None for seen_visit in seen_visits)
    print(
        f"{len(seen_visits)} visit(s), {to_label} to label: "
        f"see them in {sheet}, and correct the labels in {args.output}"
    )
