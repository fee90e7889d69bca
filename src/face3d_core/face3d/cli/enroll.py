"""`face3d enroll`: add people from recordings or photos, from labelled visits, or live."""

import argparse
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from face3d.cli import options
from face3d.errors import Face3dError
from face3d.gallery.names import clean_name

if TYPE_CHECKING:
    from face3d.config import Config
    from face3d.frame import Frame
    from face3d.io.stream import Frames
    from face3d.pipeline import Pipeline


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME")
    parser.add_argument("sources", nargs="*", type=Path, metavar="SOURCE", help=options.SOURCES)
    parser.add_argument("--each", type=Path, metavar="DIR", help="one sub-folder or file a person")
    parser.add_argument("--stills", action="store_true", help="the frames are not a video")
    options.add_identity_checks(parser)
    options.add_details(parser)
    visit = parser.add_argument_group("from a visit that `face3d label` found")
    visit.add_argument("--labels", type=Path, metavar="FILE.csv")
    visit.add_argument("--visit", action="append", metavar="N", help="its number; may be repeated")
    live = parser.add_argument_group("from a running recogniser")
    live.add_argument("--live", action="store_true", help="guide the person through a head turn")
    live.add_argument("--namespace", default="", help="the recogniser's ROS namespace")
    live.add_argument("--timeout", type=float, default=30.0, metavar="SECONDS", help="default: 30")
    options.add_settings(parser)


def run(args: argparse.Namespace) -> int:
    ways = [args.sources, args.each, args.live, args.labels or args.visit]
    if sum(map(bool, ways)) != 1 or bool(args.labels) != bool(args.visit):
        raise Face3dError("give NAME SOURCE..., --each DIR, NAME --live, or --labels with --visit")
    if args.each and args.name is not None:
        raise Face3dError("--each takes the names from the folder; leave NAME out")
    if args.each and args.spoken is not None:
        raise Face3dError("--spoken is one person's name, so it does not go with --each")
    if args.live:
        return _live(args)
    from face3d.evaluation.dataset import people_in
    from face3d.io.sources import sources_in, without_strays
    from face3d.io.stream import chained

    config = options.config_from(args)
    if args.labels:
        with _pipeline(config) as pipeline:
            _enrol_visits(args, pipeline)
        return 0
    if args.each:
        people = people_in(args.each)
    else:
        paths = [path for given in without_strays(args.sources) for path in sources_in(given)]
        people = {clean_name(args.name): paths}
        _opened(paths, config)  # a bad source is refused before a gallery is made
    with _pipeline(config) as pipeline:

        def enrol(name: str) -> None:
            sources = _opened(people[name], config)
            count = sum(frames.count for frames in sources)
            unit = "photo" if all(frames.stills for frames in sources) else "frame"
            _enrol(args, pipeline, name, chained(sources), count, unit)

        options.for_each_person(list(people), enrol)
    return 0


@contextmanager
def _pipeline(config: "Config") -> Iterator["Pipeline"]:
    from face3d.gallery.store import Gallery
    from face3d.pipeline import Pipeline

    with Gallery(config.gallery) as gallery:
        yield Pipeline(gallery, config)


def _opened(paths: Iterable[Path], config: "Config") -> list["Frames"]:
    """One person's sources, of which nothing is decoded yet."""
    from face3d.io.sources import limit_photos, read_frames

    sources = [read_frames(path, config.sensor) for path in paths]
    limit_photos(sum(frames.count for frames in sources if frames.stills))
    return sources


def _live(args: argparse.Namespace) -> int:
    from face3d.cli.live import enroll_live

    if options.overrides_from(args) or hasattr(args, "config"):
        raise Face3dError(
            "--live uses the running recogniser's gallery and settings; give none here"
        )
    name = clean_name(args.name or "")
    return enroll_live(name, args)


def _enrol_visits(args: argparse.Namespace, pipeline: "Pipeline") -> None:
    from face3d.evaluation.labelled import frames_of
    from face3d.evaluation.labels import read_labels
    from face3d.evaluation.trials import Kind
    from face3d.gallery.names import name_key

    listed = {visit.id: visit for visit in read_labels(args.labels)}
    if missing := [number for number in args.visit if number not in listed]:
        raise Face3dError(f"{args.labels} has no visit {missing[0]}")
    visits = [listed[number] for number in dict.fromkeys(args.visit)]
    name = visits[0].name if args.name is None else clean_name(args.name)
    if not name:
        raise Face3dError(f"visit {visits[0].id} is not labelled with a name; give NAME")
    for visit in visits:
        if visit.kind is Kind.SPOOF or name_key(visit.name or name) != name_key(name):
            label = visit.name or visit.kind
            raise Face3dError(
                f"visit {visit.id} is labelled {label}, not {name}; correct its label"
            )
    _enrol(args, pipeline, name, chain(*(frames_of(visit, pipeline) for visit in visits)))


def _enrol(
    args: argparse.Namespace,
    pipeline: "Pipeline",
    name: str,
    frames: Iterable["Frame"],
    count: int = 0,
    unit: str = "frame",
) -> None:
    from face3d.enrolment import Enrolment
    from face3d.enrolment.hints import Hint
    from face3d.pipeline.troubleshooter import Troubleshooter

    enrolment, seen = Enrolment(pipeline, args.stills), 0
    trouble = Troubleshooter(pipeline.config.sensor)
    with options.progress_bar(name, count, unit) as bar:
        for frame in frames:
            if enrolment.add(frame) is Hint.NO_FACE and not enrolment.count:
                trouble.see(frame, [])
            seen += 1
            bar.update()
    if trouble.cause and not enrolment.count:
        raise Face3dError(f"no usable face to enrol: {trouble.cause}")
    stored = enrolment.commit(name, args.replace, args.force, args.spoken, args.expires)
    name = pipeline.gallery.resolve(name) or name
    print(f"enrolled {name}: {stored} sample(s), from {enrolment.count} usable of {seen} {unit}(s)")
