"""Opens whatever a user names as a source of frames."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from face3d.config.sensor import SensorSettings
from face3d.errors import Face3dError
from face3d.files import about, read_bytes, visible_entries
from face3d.frame import Array, Frame
from face3d.io.formats.pcd import read_pcd
from face3d.io.formats.photos import PREVIEW, is_photo, read_photos
from face3d.io.formats.ply import read_ply
from face3d.io.formats.point_table import MAX_BYTES
from face3d.io.formats.recording import DEPTH, INTENSITY, RATE, is_recording, read_recording
from face3d.io.formats.video import is_video, read_videos
from face3d.io.ros.clouds import CloudProjector
from face3d.io.stream import Entry, Frames

MOST_PHOTOS = 100  # of one person
_CLOUDS = {".pcd": read_pcd, ".ply": read_ply}
_BAGS = (".mcap", ".db3", ".zstd", ".bag")
_ANY_SOURCE = "a recording folder, a bag, a PCD, a PLY, a photo or a video"
_SIDECARS = (".aae", ".xmp", ".json", "thumbs.db", "desktop.ini")


def read_frames(path: Path | str, sensor: SensorSettings | None = None) -> Frames:
    """The frames of a recording, one of its depth images, a bag, clouds, photos or a video."""
    path, sensor = Path(path).expanduser(), (sensor or SensorSettings()).with_preset()
    with about(path):
        path.stat()
        kind = source_kind(path)
        if kind is None:
            raise Face3dError(_why_not(path, _ANY_SOURCE))
    if kind == "bag":
        from face3d.io.bags.bag import read_bag

        return read_bag(path, sensor)
    if kind == "photos":
        return photos_in(path)
    if kind == "clouds":
        files = [file for file in _files(path) if file.suffix.lower() in _CLOUDS]
        entries = [
            Entry(index / RATE, partial(_cloud_frame, file, sensor, index / RATE, file != path))
            for index, file in enumerate(files)
        ]
        return Frames(str(path), len(entries), lambda since: entries)
    return (
        read_recording(path, sensor) if path.is_dir() else read_recording(path.parent, sensor, path)
    )


def source_kind(path: Path) -> str | None:
    """One of "recording", "bag", "clouds" and "photos", going by the names of files."""
    if is_recording(path) if path.is_dir() else path.name.lower().endswith(DEPTH):
        return "recording"
    files = _files(path)
    suffixes = {file.suffix.lower() for file in files}
    if suffixes & set(_BAGS) or (path / "metadata.yaml").is_file():
        return "bag"
    if suffixes & _CLOUDS.keys():
        return "clouds"
    return "photos" if any(is_photo(file) or is_video(file) for file in files) else None


def sources_in(folder: Path) -> list[Path]:
    """`folder` itself if it is one source, or else the sources in it, as takes of one person."""
    with about(folder):
        bags = [file for file in _files(folder) if file.suffix.lower() in _BAGS]
        stems = {Path(file.name.removesuffix(".zstd")).stem.rstrip("0123456789") for file in bags}
        kind = source_kind(folder)
        inside = _inside(folder)
        if kind == "photos":
            return [folder, *(path for path in inside if path.is_dir() and source_kind(path))]
        if kind and (len(stems) < 2 or (folder / "metadata.yaml").exists()):
            return [folder]
        takes = [path for path in inside if path.is_dir() or not is_photo(path)]
        return [path for path in takes if source_kind(path)] or [folder]


def without_strays(paths: Sequence[Path]) -> list[Path]:
    """The paths of a command line, less what `*` picks up beside the photos of a folder."""
    folders = {path.parent for path in paths if is_photo(path)}
    stems = {path.with_suffix("") for path in paths if is_photo(path)}

    def stray(path: Path) -> bool:
        if path.parent not in folders or not path.is_file():
            return False
        live_photo = is_video(path) and path.with_suffix("") in stems
        return live_photo or _is_mesh(path) or path.name.lower().endswith((*_SIDECARS, PREVIEW))

    return [path for path in paths if not stray(path)]


def photos_in(path: Path) -> Frames:
    """One photo or video, or a folder's photos whatever else it holds, or else its videos."""
    path = path.expanduser()
    with about(path):
        path.stat()
        photos, videos = (list(filter(test, _files(path))) for test in (is_photo, is_video))
        if not (photos or videos):
            raise Face3dError(_why_not(path, "a photo or a folder of photos, nor a video"))
    return read_photos(path, photos) if photos else read_videos(path, videos)


def limit_photos(count: int) -> None:
    if count > MOST_PHOTOS:
        raise Face3dError(f"{count} photos are more than the limit of {MOST_PHOTOS}")


def read_cloud(path: Path) -> dict[str, Array]:
    """The fields of a PCD or PLY file."""
    return _CLOUDS[path.suffix.lower()](read_bytes(path, MAX_BYTES))


def _cloud_frame(path: Path, sensor: SensorSettings, stamp: float, in_folder: bool) -> Frame:
    with about(path.name if in_folder else ""):
        return CloudProjector(sensor).frame(read_cloud(path), stamp, path.stem)


def _files(path: Path) -> list[Path]:
    return [entry for entry in _inside(path) if entry.is_file()] if path.is_dir() else [path]


def _inside(path: Path) -> list[Path]:
    return (
        [entry for entry in visible_entries(path) if not _is_mesh(entry)] if path.is_dir() else []
    )


def _is_mesh(path: Path) -> bool:
    """Written by `face3d reconstruct`, perhaps among its photos. It is no camera's cloud."""
    return path.suffix.lower() in (".ply", ".obj") and path.with_suffix(PREVIEW).exists()


def _why_not(path: Path, wanted: str) -> str:
    if source_kind(path):
        return f"is not {wanted}"
    if any(file.name.lower().endswith(INTENSITY) for file in _files(path)):
        return f"intensity has no depth; a recording has camera_info.yaml and <stem>{DEPTH}"
    inside = [entry for entry in _inside(path) if source_kind(entry)]
    if inside:
        return f"holds no frames itself; name the sources in it, such as {inside[0]}"
    return f"is not {wanted}"
