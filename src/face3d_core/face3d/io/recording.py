"""A recording: a folder of camera_info.yaml, <stem>_depth.png and <stem>_intensity.png."""

import logging
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from face3d.errors import Face3dError
from face3d.frame import Array, Frame
from face3d.io import png
from face3d.io.files import about, read_bytes, read_yaml, visible_entries
from face3d.io.lens import Lens
from face3d.io.sensor import SensorSettings
from face3d.io.stream import Entry, Frames
from face3d.io.upright import frame_from_images

logger = logging.getLogger(__name__)
RATE = 30.0  # frames a second: a folder holds no stamps
INFO, DEPTH, INTENSITY = "camera_info.yaml", "_depth.png", "_intensity.png"


def is_recording(folder: Path) -> bool:
    names = (path.name.lower() for path in visible_entries(folder))
    return any(name == INFO or name.endswith(DEPTH) for name in names)


def read_recording(folder: Path, sensor: SensorSettings, only: Path | None = None) -> Frames:
    """The folder's frames in the order of their stems, or that of the depth image `only`."""
    with about(folder):
        paths = visible_entries(folder)
        files = {path.name.lower(): path for path in paths}
        depths = [only] if only else [p for p in paths if p.name.lower().endswith(DEPTH)]
        if not depths:
            raise Face3dError(f"holds no <stem>{DEPTH}")
        if INFO not in files:
            raise Face3dError(f"has no {INFO}")
    lens = read_lens(files[INFO], sensor.rectified)
    stems = [path.name[: -len(DEPTH)] for path in depths]
    exact = {path.name: path for path in paths}
    intensities = [exact.get(s + INTENSITY) or files.get(s.lower() + INTENSITY) for s in stems]
    if any(intensities) and None in intensities:
        missing = stems[intensities.index(None)] + INTENSITY
        logger.warning("%s: has no %s; such frames are read as depth alone", folder, missing)

    def load(index: int) -> Frame:
        depth, path = _read_png(depths[index]), intensities[index]
        intensity = png.grey(_read_png(path)) if path else None
        with about(depths[index].name):
            if depth.dtype != np.uint16 or depth.ndim != 2:
                raise Face3dError("is not a 16-bit grey image of millimetres")
            return frame_from_images(depth, intensity, lens, sensor, index / RATE, stems[index])

    entries = [Entry(index / RATE, partial(load, index)) for index in range(len(depths))]
    return Frames(str(only or folder), len(entries), lambda since: entries)


def _read_png(path: Path) -> Array:
    with about(path.name):
        return png.decode_png(read_bytes(path, png.MAX_BYTES))


def read_lens(path: Path, rectified: bool = False) -> Lens:
    """From a file in the ROS calibration format."""
    with about(path):
        content = {str(key).lower(): value for key, value in read_yaml(path).items()}
        matrix = "projection_matrix" if rectified else "camera_matrix"
        for key in ("image_width", "image_height", matrix):
            if content.get(key) is None:
                raise Face3dError(f"has no {key}")
        (width,), (height,) = (
            _numbers(content, "image_width", 1),
            _numbers(content, "image_height", 1),
        )
        model = content.get("distortion_model")
        return Lens.from_calibration(
            int(width),
            int(height),
            _numbers(content, matrix, 12 if rectified else 9),
            model if isinstance(model, str) else "plumb_bob",
            _numbers(content, "distortion_coefficients"),
        )


def _numbers(content: dict[str, Any], key: str, count: int | None = None) -> list[float]:
    value: Any = content.get(key) or []
    value = value.get("data", "") if isinstance(value, dict) else value
    try:
        numbers = [float(item) for item in (value if isinstance(value, list) else [value])]
    except (TypeError, ValueError, OverflowError):
        raise Face3dError(f"{key} should hold plain numbers, such as 365.5") from None
    if count not in (None, len(numbers)) or not np.isfinite(numbers).all():
        raise Face3dError(f"{key} should hold {count or 'only'} finite number(s)")
    return numbers


def write_recording(folder: Path | str, frames: Iterable[Frame]) -> int:
    """Write frames of one camera to a folder that holds no recording yet, and count them."""
    folder, count = Path(folder), 0
    with about(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if is_recording(folder):
            raise Face3dError("already holds a recording")
        for count, frame in enumerate(frames, 1):
            if count == 1:
                first = _calibration(frame)
                (folder / INFO).write_text(first)
            if _calibration(frame) != first:
                raise Face3dError("the frames of a recording must share one camera")
            stem = f"{count - 1:04d}"
            millimetres = np.rint(frame.depth * 1000).clip(0, 65535).astype(np.uint16)
            (folder / (stem + DEPTH)).write_bytes(png.encode_png(millimetres))
            if frame.intensity is not None:
                (folder / (stem + INTENSITY)).write_bytes(png.encode_png(_whole(frame.intensity)))
    return count


def _whole(intensity: Array) -> Array:
    """Whole numbers keep their values. The rest is rounded, after scaling if it would suffer."""
    peak = float(intensity.max())
    if peak <= 255 and (intensity == np.rint(intensity)).all():
        return intensity.clip(0).astype(np.uint8)
    scale = 1.0 if 255 < peak <= 65535 else 65535 / peak
    return np.asarray(np.rint(intensity * scale).clip(0, 65535).astype(np.uint16))


def _calibration(frame: Frame) -> str:
    def matrix(key: str, rows: int, data: list[float]) -> str:
        values = [float(value) for value in data]
        return f"{key}:\n  rows: {rows}\n  cols: {len(data) // rows}\n  data: {values}\n"

    fx, fy, cx, cy = frame.camera.intrinsics
    height, width = frame.depth.shape
    return (
        f"image_width: {width}\nimage_height: {height}\ncamera_name: tof\n"
        + matrix("camera_matrix", 3, [fx, 0, cx, 0, fy, cy, 0, 0, 1])
        + "distortion_model: plumb_bob\n"
        + matrix("distortion_coefficients", 1, [0] * 5)
        + matrix("rectification_matrix", 3, [1, 0, 0, 0, 1, 0, 0, 0, 1])
        + matrix("projection_matrix", 3, [fx, 0, cx, 0, 0, fy, cy, 0, 0, 0, 1, 0])
    )
