"""What it costs to read each format, and to import and check galleries."""

import gzip
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import zstandard
from rosbags.rosbag2 import CompressionMode, StoragePlugin

from benchmarks import crowd, people
from benchmarks.interfaces import face3d, write_video
from benchmarks.table import Row, timed
from face3d.config import Config
from face3d.enrolment.importing import import_person
from face3d.enrolment.rating import rate
from face3d.errors import Face3dError
from face3d.frame import Frame
from face3d.gallery.backup import export_people
from face3d.gallery.store import Gallery
from face3d.io.formats.png import encode_png
from face3d.io.formats.recording import write_recording
from face3d.io.ros.messages import image_array
from face3d.io.ros.topics import COMPRESSED
from face3d.io.sources import read_frames
from face3d.pipeline import Pipeline
from face3d.simulation import scenes
from face3d.simulation.camera import TofCamera
from face3d.views.annotated import picture_of
from tests.io.bags.test_bag import rewritten
from tests.io.bags.test_other_bags import as_ros1
from tests.io.layouts import message
from tests.io.ros.test_packings import as_jpeg, as_rvl, as_zstd

_CAMERAS = TofCamera(), TofCamera().resized(708, 541)
_FRAMES = 30  # of the shorter bag


def _tenfold(what: str, work: Callable, inputs: Sequence, repeats: int = 5) -> Row:
    """The larger of two `inputs` against the smaller, each at its fastest."""
    small, large = (min(timed(work, [each])[0] for _ in range(repeats)) for each in inputs)
    return Row(what, large, small, faster=False)


def _read(path: Path) -> None:
    for _ in read_frames(path):
        pass


@cache
def _video(camera: TofCamera, frames: int = 1) -> list[Frame]:
    return people.film(islice(scenes.head_turn(people.person(0), 0), frames), 0, camera)


def _packings(_: Path) -> Iterator[Row]:
    def as_png(depth: np.ndarray) -> tuple[str, dict]:
        data = bytes(12) + encode_png(depth)
        return COMPRESSED, {"format": "16UC1; compressedDepth png", "data": data}

    frames = [_video(camera)[0] for camera in _CAMERAS]
    for name, pack in {
        "RVL": as_rvl,
        "zstd": partial(as_zstd, encoding="16UC1", pack=zstandard.compress),
        "zstd that is gzip": partial(as_zstd, encoding="16UC1", pack=gzip.compress),
        "PNG": as_png,
    }.items():
        packed = [message(pack(np.rint(1000 * frame.depth).astype("<u2"))) for frame in frames]
        yield _tenfold(f"depth in {name}: ten times the pixels", image_array, packed)
    packed = [message(as_jpeg(picture_of(frame, frame), "bgr8")) for frame in frames]
    yield _tenfold("colour in JPEG: ten times the pixels", image_array, packed)


def _files(folder: Path) -> Iterator[Row]:
    import open3d

    frames = [_video(camera)[0] for camera in _CAMERAS]
    for size, frame in enumerate(frames):
        write_recording(folder / str(size), [frame])
    yield _tenfold("a recording's frame: ten times the pixels", _read, [folder / "0", folder / "1"])
    for name, options in {
        "binary.ply": {},
        "text.ply": {"write_ascii": True},
        "binary.pcd": {},
        "packed.pcd": {"compressed": True},
        "text.pcd": {"write_ascii": True},
    }.items():
        paths = [folder / f"{size}{name}" for size in range(2)]
        for path, frame in zip(paths, frames, strict=True):
            seen, vectors = frame.depth > 0, open3d.utility.Vector3dVector
            cloud = open3d.geometry.PointCloud(vectors(frame.points()[seen].astype(float)))
            cloud.colors = vectors(picture_of(frame, frame)[seen] / 255)
            open3d.io.write_point_cloud(str(path), cloud, **options)
        yield _tenfold(f"a loose cloud in {name}: ten times the points", _read, paths, repeats=3)


def _bags(folder: Path) -> Iterator[Row]:
    video = _video(_CAMERAS[0], 5)
    ours = [write_video(folder / str(n), video, n) for n in (_FRAMES, 10 * _FRAMES)]
    mcap, db3 = StoragePlugin.MCAP, StoragePlugin.SQLITE3
    for number, (name, convert) in enumerate(
        {
            "our MCAP": lambda source, _: source,
            "db3": partial(rewritten, plugin=db3),
            "MCAP, zstd by file": partial(rewritten, plugin=mcap, mode=CompressionMode.FILE),
            "db3, zstd by file": partial(rewritten, plugin=db3, mode=CompressionMode.FILE),
            "db3, zstd by message": partial(rewritten, plugin=db3, mode=CompressionMode.MESSAGE),
            "ROS 1": lambda source, target: as_ros1(source, target.with_suffix(".bag")),
            "ROS 1, LZ4": lambda source, to: as_ros1(source, to.with_suffix(".bag"), "LZ4"),
        }.items()
    ):
        paths = [convert(bag, folder / f"{bag.name}_{number}") for bag in ours]
        yield _tenfold(f"a bag in {name}: {10 * _FRAMES} against {_FRAMES} frames", _read, paths, 2)


def decoders() -> Iterator[Row]:
    for part in (_packings, _files, _bags):
        with TemporaryDirectory(prefix="face3d-bench-") as folder:
            yield from part(Path(folder))


def _imported(what: str, source: Path, limit: float | None = None) -> Row:
    """Into a new gallery beside `source`, without the command's start."""

    def take(name: str) -> bool:
        with suppress(Face3dError):
            return import_person(pipeline, saved, name)[1] > 0
        return False

    with Gallery(source, read_only=True) as saved, Gallery(source.with_suffix(".db")) as gallery:
        pipeline = Pipeline(gallery, Config())
        pipeline.warm_up()
        took, taken = timed(take, saved.names())
    note = f"{taken.count(False)} refused as look-alikes" if not all(taken) else ""
    valid = np.mean(taken) > 0.95
    return Row(f"gallery import, a person: {what}", took, limit=limit, valid=valid, note=note)


def galleries() -> Iterator[Row]:
    with TemporaryDirectory(prefix="face3d-bench-") as name, Gallery(crowd.FILE) as everyone:
        folder, turned = Path(name), [str(number) for number in range(people.PEOPLE)]
        stills = [str(number) for number in range(people.PEOPLE, people.PEOPLE + 1000)]
        for file, what, names in (
            ("turns", f"{len(turned)} head turns", turned),
            ("100", "100 of one sample", stills[:100]),
            ("1000", "1,000 of one sample", stills),
        ):
            export_people(everyone, names, folder / file)
            yield _imported(what, folder / file, limit=30)
        with Gallery(folder / "bare") as bare:
            everyone.copy_to(bare, turned)
        yield _imported("head turns with no templates", folder / "bare")
        took = timed(lambda name: rate(everyone.sample_info(name)), turned)[0]
        yield Row("rating a page of 50 people with a head turn each", 50 * took)
        small, large = (
            timed(partial(face3d, "gallery", "check", "--gallery"), [path])[0] / 1000
            for path in (folder / "1000.db", crowd.FILE)
        )
        what = f"gallery check: {crowd.SIZE:,} against 1,000 people"
        yield Row(what, large, small, faster=False, unit="s")
