"""`face3d gallery export`, `import` and `restore`."""

import argparse
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from face3d.cli import options
from face3d.cli.outputs import check_output
from face3d.config import Config
from face3d.enrolment import exchange
from face3d.enrolment.enrolment import enrol_samples
from face3d.enrolment.identity import judging, turned_away
from face3d.enrolment.importing import import_person, unseen
from face3d.errors import Face3dError
from face3d.frame import Sample
from face3d.gallery import backup
from face3d.gallery.names import clean_name
from face3d.gallery.store import Gallery
from face3d.geometry.rigid import FACING_CAMERA, make_pose
from face3d.pipeline import Pipeline
from face3d.registration.mean_face import refine, sample_at

_LEAST_COVERAGE = 0.6  # of the mean face, by a cloud in which no head was found


def export(args: argparse.Namespace, config: Config) -> None:
    path, suffix = args.file, args.file.suffix.lower()
    with Gallery(config.gallery, create=False) as gallery:
        _refuse_the_gallery(path, config)
        check_output(path, args.overwrite, (".db", ".sqlite", ".sqlite3", *exchange.CLOUD_SUFFIXES))
        names = list(dict.fromkeys(map(gallery.require, args.name or gallery.names())))
        if suffix == ".pcd" or (args.merged and suffix != ".ply"):
            raise Face3dError("a sample is exported as .npy or .ply, and --merged as .ply")
        if suffix not in exchange.CLOUD_SUFFIXES:
            if args.sample is not None:
                raise Face3dError("--sample needs a FILE that ends in .npy or .ply")
            backup.export_people(gallery, names, path)
            print(f"exported {_who(names)} to {path}")
            return
        if len(names) != 1:
            raise Face3dError(f"a {suffix} file holds one person; say who with --name")
        samples = gallery.samples(names[0])
    frontal = min(samples, key=lambda key: turned_away(samples[key]), default=None)
    if (chosen := frontal if args.sample is None else args.sample) not in samples:
        raise Face3dError(f"{names[0]} has no sample {chosen or 'with depth'}")
    if args.merged:
        exchange.export_merged(list(samples.values()), path)
    else:
        exchange.export_sample(samples[chosen], path)
    print(
        f"exported {'all samples' if args.merged else f'sample {chosen}'} of {names[0]} to {path}"
    )


def restore(args: argparse.Namespace, config: Config) -> None:
    _refuse_the_gallery(args.file, config)
    with Gallery(args.file, read_only=True) as saved:
        dropped = backup.restore(config.gallery, saved, args.replace)
        print(f"restored {_who(saved.names())} from {args.file}")
    if dropped is None:
        print("the damaged gallery was replaced")
    elif dropped:
        print(f"dropped {', '.join(dropped)}")


def _refuse_the_gallery(path: Path, config: Config) -> None:
    if path.exists() and config.gallery.exists() and path.samefile(config.gallery):
        raise Face3dError(f"{path} is the gallery itself")


def _who(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"{len(names)} people"


def load(args: argparse.Namespace, config: Config) -> None:
    clouds = [path for path in args.files if path.suffix.lower() in exchange.CLOUD_SUFFIXES]
    if clouds and (args.name is None or clouds != args.files):
        raise Face3dError("clouds are imported by themselves, with --name for whose they are")
    with Gallery(config.gallery) as gallery:
        pipeline = Pipeline(gallery, config if clouds else judging(config))
        if clouds:
            name, samples = clean_name(args.name), [_face_in(path, pipeline) for path in clouds]
            new = samples if args.replace else unseen(gallery, name, samples)
            _tell(name, enrol_samples(pipeline, name, new, args.replace, args.force) if new else 0)
            return
        for path in args.files:
            with Gallery(path, read_only=True) as other:
                names = other.names() if args.name is None else [other.require(args.name)]
                if not names:
                    raise Face3dError(f"{path} holds nobody")
                options.for_each_person(names, partial(_add_from, other, pipeline, args))


def _add_from(other: Gallery, pipeline: Pipeline, args: argparse.Namespace, name: str) -> None:
    _tell(*import_person(pipeline, other, name, args.replace, args.force))


def _tell(name: str, count: int) -> None:
    print(f"imported {name}: {count} sample(s)" if count else f"{name} has these samples already")


def _face_in(path: Path, pipeline: Pipeline) -> Sample:
    frame = exchange.read_face_cloud(path, pipeline.config.sensor)
    faces = pipeline.process_still(frame)
    if len(faces) > 1:
        raise Face3dError(f"{path}: holds {len(faces)} faces, not one")
    if faces:
        return faces[0].sample
    # The thesis's models are cut to a sphere round the nose, and show a detector no head.
    points = frame.points()[frame.depth > 0]
    if len(points) and np.ptp(points, axis=0).max() < 0.3:
        nose = np.median(points[points[:, 2] <= np.percentile(points[:, 2], 1)], axis=0)
        fit = refine(frame, make_pose(FACING_CAMERA, nose))
        if fit.coverage >= _LEAST_COVERAGE:
            return sample_at(frame, fit.pose)
    raise Face3dError(
        f"{path}: holds no face (axes must be a camera's: x right, y down, z forward)"
    )
