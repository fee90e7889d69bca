"""A recording: a folder of camera_info.yaml, <stem>_depth.png and the pictures of each stem."""

import logging
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np

from face3d.config.sensor import SensorSettings
from face3d.errors import Face3dError
from face3d.files import about, read_bytes, visible_entries
from face3d.frame import Array, Frame
from face3d.io.formats import png
from face3d.io.formats.calibration import calibration_text, read_mount
from face3d.io.optics.lens import Lens, check_size
from face3d.io.optics.pictures import Mount, with_colour, with_infrared
from face3d.io.optics.upright import frame_from_images
from face3d.io.ros import packings
from face3d.io.ros.mounts import shares_pixels
from face3d.io.stream import Entry, Frames

logger = logging.getLogger(__name__)
RATE = 30.0  # frames a second: a folder holds no stamps
INFO, DEPTH, INTENSITY = "camera_info.yaml", "_depth.png", "_intensity.png"
_KINDS = {
    "intensity": ("intensity", "ir", "infrared", "amplitude"),
    "color": ("color", "colour", "rgb"),
}
_SUFFIXES = (".png", ".jpg", ".jpeg")


def is_recording(folder: Path) -> bool:
    names = (path.name.lower() for path in visible_entries(folder))
    return any(name == INFO or name.endswith(DEPTH) for name in names)


def read_recording(folder: Path, sensor: SensorSettings, only: Path | None = None) -> Frames:
    """The folder's frames in the order of their stems, or that of the depth image `only`."""
    with about(folder):
        paths = visible_entries(folder)
        files = {path.name.lower(): path for path in paths} | {path.name: path for path in paths}
        depths = [only] if only else [p for p in paths if p.name.lower().endswith(DEPTH)]
        if not depths:
            raise Face3dError(f"holds no <stem>{DEPTH}")
        if not (info := files.get(INFO) or files.get("camera_info.yml")):
            raise Face3dError(f"has no {INFO}")
    lens = read_mount(info, sensor.rectified).lens
    stems = [path.name[: -len(DEPTH)] for path in depths]
    kinds = [kind for kind in _KINDS if getattr(sensor, kind) != "ignore"]
    pictures = {kind: _pictures(folder, files, stems, kind) for kind in kinds}
    mounts = {
        kind: read_mount(files[f"{kind}_{INFO}"], sensor.rectified)
        for kind in kinds
        if f"{kind}_{INFO}" in files
    }

    def load(index: int) -> Frame:
        stem, lit, mount = stems[index], None, None
        with about(depths[index].name):
            depth = png.decode_png(read_bytes(depths[index], png.MAX_BYTES))
            if depth.dtype != np.uint16 or depth.ndim != 2:
                raise Face3dError("is not a 16-bit grey image of millimetres")
        if path := pictures.get("intensity", {}).get(stem):
            with about(path.name):
                lit = png.grey(packings.decode_file(read_bytes(path, png.MAX_BYTES)))
                mount = _mount("intensity", lit.shape[::-1], mounts, lens)
        own = mount is not None and not shares_pixels(mount, lens)
        with about(depths[index].name):
            frame = frame_from_images(depth, None if own else lit, lens, sensor, index / RATE, stem)
        if own and mount and lit is not None:
            frame = with_infrared(frame, lit, mount, sensor)
        if path := pictures.get("color", {}).get(stem):
            frame = _with_colour_file(frame, path, mounts, lens)
        return frame

    entries = [Entry(index / RATE, partial(load, index)) for index in range(len(depths))]
    return Frames(str(only or folder), len(entries), lambda since: entries)


def _pictures(folder: Path, files: dict[str, Path], stems: list[str], kind: str) -> dict[str, Path]:
    ends = [f"_{word}{suffix}" for word in _KINDS[kind] for suffix in _SUFFIXES]
    found = {}
    for stem in stems:
        names = (start + end for start in (stem, stem.lower()) for end in ends)
        if name := next((name for name in names if name in files), None):
            found[stem] = files[name]
    if found and (missing := [stem for stem in stems if stem not in found]):
        logger.warning("%s: has no %s_%s.png; such frames go without", folder, missing[0], kind)
    return found


def _mount(kind: str, size: tuple[int, ...], mounts: dict[str, Mount], lens: Lens) -> Mount:
    """With no calibration of its own, an image shows the depth's view, at any resolution."""
    mount = mounts.get(kind) or Mount(lens)
    if (fitted := mount.lens.resized(*size)) is None:
        raise Face3dError(
            f"is {size[0]}x{size[1]}, which is not the shape of {mount.lens.width}x"
            f"{mount.lens.height}; another lens needs its calibration in {kind}_{INFO}"
        )
    return Mount(fitted, mount.from_sensor)


def _with_colour_file(frame: Frame, path: Path, mounts: dict[str, Mount], lens: Lens) -> Frame:
    def load() -> Array:
        with about(path):
            return png.rgb(packings.decode_file(data))

    try:
        with about(path):
            data = read_bytes(path, png.MAX_BYTES)
            check_size(*(size := packings.file_size(data)))
            return with_colour(frame, load, _mount("color", size, mounts, lens))
    except Face3dError as error:
        logger.warning("left out %s", error)
        return frame


def write_recording(folder: Path | str, frames: Iterable[Frame]) -> int:
    """Write frames of one camera to a folder that holds no recording yet, and count them."""
    folder, count = Path(folder), 0
    calibrations: dict[str, str] = {}
    with about(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if is_recording(folder):
            raise Face3dError("already holds a recording")
        for count, frame in enumerate(frames, 1):
            images, texts = _contents(frame)
            for name, text in texts.items():
                if text and name not in calibrations:
                    (folder / name).write_text(text)
                if calibrations.setdefault(name, text) != text:
                    raise Face3dError("the frames of a recording must share one camera")
            for kind, image in images.items():
                (folder / f"{count - 1:04d}_{kind}.png").write_bytes(png.encode_png(image))
    return count


def _contents(frame: Frame) -> tuple[dict[str, Array], dict[str, str]]:
    """Its images by kind, and its calibrations by file name."""
    images = {"depth": np.rint(frame.depth * 1000).clip(0, 65535).astype(np.uint16)}
    texts = {INFO: calibration_text(frame.camera, frame.depth.shape)}
    if frame.intensity is not None:
        images["intensity"] = _whole(frame.intensity)
        texts[f"intensity_{INFO}"] = ""  # the depth's holds for it
    if picture := frame.picture:
        pixels = picture.pixels
        kind = "color" if pixels.ndim == 3 else "intensity"
        images[kind] = pixels[..., ::-1] if pixels.ndim == 3 else _whole(pixels)
        texts[f"{kind}_{INFO}"] = calibration_text(picture.camera, pixels.shape, picture.from_depth)
    return images, texts


def _whole(intensity: Array) -> Array:
    """Whole numbers keep their values. The rest is rounded, after scaling if it would suffer."""
    peak = float(intensity.max())
    if peak <= 255 and (intensity == np.rint(intensity)).all():
        return intensity.clip(0).astype(np.uint8)
    scale = 1.0 if 255 < peak <= 65535 else 65535 / peak
    return np.asarray(np.rint(intensity * scale).clip(0, 65535).astype(np.uint16))
