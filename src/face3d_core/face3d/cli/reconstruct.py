"""`face3d reconstruct`: a coloured mesh of a face from photos, and a picture of it."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from face3d.cli import options
from face3d.cli.outputs import check_output
from face3d.errors import Face3dError

if TYPE_CHECKING:
    from face3d.photos.shapes import PhotoFace, Surface


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "photos", nargs="+", type=Path, metavar="PHOTOS", help="of one person: files or folders"
    )
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        type=Path,
        metavar="FILE",
        help="a .ply or .obj, in metres; a preview picture is put beside it",
    )
    parser.add_argument(
        "--method",
        dest="way",
        type=str.lower,
        choices=("model", "sfm"),
        default="model",
        help="fit a head model to one photo or many (default), or triangulate close views",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace FILE if it exists")
    options.add_settings(parser, method=False, sensor=False, gallery=False)


def run(args: argparse.Namespace) -> None:
    from face3d.files import replacing
    from face3d.io.formats.photos import PREVIEW
    from face3d.io.formats.ply import write_ply
    from face3d.io.formats.png import encode_png
    from face3d.io.sources import limit_photos, photos_in, without_strays
    from face3d.io.stream import chained
    from face3d.models import catalogue
    from face3d.models.obj import write_obj

    config, mesh = options.config_from(args), args.output.expanduser()
    if mesh.suffix.lower() not in (".ply", ".obj"):
        raise Face3dError(f"{mesh} must end in .ply or .obj")
    picture = mesh.with_suffix(PREVIEW)
    check_output(mesh, args.overwrite)
    check_output(picture, overwrite=True)
    sources = [photos_in(path) for path in dict.fromkeys(without_strays(args.photos))]
    count = sum(frames.count for frames in sources)
    limit_photos(count)
    if args.way == "model":
        catalogue.require_model(catalogue.HEAD_MODEL)

    from face3d.enrolment.album import one_persons_faces
    from face3d.reconstruction.preview import preview

    with options.progress_bar("reading", count, "photo") as bar:
        faces = one_persons_faces(options.counted(chained(sources), bar), config)
    surface, used = _rebuilt(faces, args.way)
    png = encode_png(preview(surface)[..., ::-1])
    write = write_ply if mesh.suffix.lower() == ".ply" else write_obj
    with replacing(picture) as scratch:
        scratch.write_bytes(png)
        write(mesh, surface.vertices, surface.colours, surface.triangles)
    size = f"{len(surface.vertices)} vertices"
    print(f"wrote {mesh} and {picture.name}: {size}, from {used} of {count} photo(s)")


def _rebuilt(faces: list["PhotoFace"], way: str) -> tuple["Surface", int]:
    """The surface, and how many photos went into it."""
    if way == "sfm":
        from face3d.reconstruction.sfm import rebuild as sfm

        structure = sfm.reconstruct(faces)
        return structure.surface, len(structure.faces)
    from face3d.reconstruction import fit

    reconstruction = fit.reconstruct(faces)
    return reconstruction.surface, len(reconstruction.views)
