"""Calibration files: those of ROS, of OpenCV's FileStorage, and saved from `ros2 topic echo`."""

import re
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from face3d.errors import Face3dError
from face3d.files import MAX_YAML_BYTES, about, parse_yaml, read_bytes
from face3d.frame import Array, Camera
from face3d.io.optics.pictures import Mount
from face3d.io.ros.messages import lens_of

# What else each key is called, in lower case and without underscores.
_ALIASES = {
    "image_width": ("width",),
    "image_height": ("height",),
    "camera_matrix": ("k", "mtx", "intrinsics", "intrinsicmatrix"),
    "projection_matrix": ("p",),
    "distortion_coefficients": ("d", "dist", "distcoeffs", "distortion", "distortioncoeffs"),
}


def read_mount(path: Path, rectified: bool = False) -> Mount:
    """The lens, and its place from the key `from_depth` if there is one."""
    with about(path):
        content = {_plain(key): value for key, value in _parse(path).items()}
        lens = lens_of(_as_message(content), rectified)
        if _find(content, "from_depth") is None:
            return Mount(lens)
        pose = np.reshape(_numbers(content, "from_depth", 16), (4, 4))
        if abs(pose).max() > 1.001 or abs(pose[:3, :3] @ pose[:3, :3].T - np.eye(3)).max() > 0.001:
            raise Face3dError("from_depth should be a rotation, and a shift of less than a metre")
        return Mount(lens, pose)


def calibration_text(camera: Camera, shape: tuple[int, ...], pose: Array | None = None) -> str:
    """In the ROS calibration format, with `pose` as `from_depth`."""

    def matrix(key: str, rows: int, data: list[float]) -> str:
        values = [float(value) for value in data]
        return f"{key}:\n  rows: {rows}\n  cols: {len(data) // rows}\n  data: {values}\n"

    fx, fy, cx, cy = camera.intrinsics
    return (
        f"image_width: {shape[1]}\nimage_height: {shape[0]}\ncamera_name: tof\n"
        + matrix("camera_matrix", 3, [fx, 0, cx, 0, fy, cy, 0, 0, 1])
        + "distortion_model: plumb_bob\n"
        + matrix("distortion_coefficients", 1, [0] * 5)
        + matrix("rectification_matrix", 3, [1, 0, 0, 0, 1, 0, 0, 0, 1])
        + matrix("projection_matrix", 3, [fx, 0, cx, 0, 0, fy, cy, 0, 0, 0, 1, 0])
        + ("" if pose is None else matrix("from_depth", 4, pose.ravel().tolist()))
    )


def _parse(path: Path) -> dict[Any, Any]:
    """The first document, less OpenCV's directive and tags, which are not YAML's own."""
    data = read_bytes(path, MAX_YAML_BYTES)
    data = re.sub(rb"%YAML[: ]1\.\d|!!opencv-[a-z-]+", b"", data)
    documents = re.split(rb"(?m)^---[ \t\r]*$", data)
    first = next((i for i, text in enumerate(documents) if re.search(rb"(?m)^[^#\n]*:", text)), 0)
    skipped = sum(text.count(b"\n") for text in documents[:first])  # so that errors name its line
    return parse_yaml(b"\n" * skipped + documents[first])


def _as_message(content: dict[str, Any]) -> SimpleNamespace:
    """With the fields of a CameraInfo."""
    if _find(content, "image_width") is None and _find(content, "image_size") is not None:
        content["width"], content["height"] = _numbers(content, "image_size", 2)
    has_p = _find(content, "projection_matrix") is not None
    for key in ("image_width", "image_height", *["camera_matrix"] * (not has_p)):
        if _find(content, key) is None:
            raise Face3dError(f"has no {key}")
    has_k = _find(content, "camera_matrix") is not None
    model, roi = _find(content, "distortion_model"), content.get("roi")
    if not isinstance(model, str):
        model = "equidistant" if _find(content, "fisheye_model") == 1 else "plumb_bob"
    roi = {_plain(key): value for key, value in roi.items()} if isinstance(roi, dict) else {}
    return SimpleNamespace(
        **{key: _whole(content, f"image_{key}") for key in ("width", "height")},
        **{key: _whole(content, key) for key in ("binning_x", "binning_y")},
        k=_numbers(content, "camera_matrix", 9) if has_k else [0.0] * 9,
        p=_numbers(content, "projection_matrix", 12) if has_p else [0.0] * 12,
        d=_numbers(content, "distortion_coefficients"),
        distortion_model=model,
        roi=SimpleNamespace(
            **{key: _whole(roi, key) for key in ("x_offset", "y_offset", "width", "height")}
        ),
    )


def _plain(key: object) -> str:
    return str(key).lower().replace("_", "")


def _find(content: dict[str, Any], key: str) -> Any:
    names = (_plain(key), *_ALIASES.get(key, ()))
    return next((content[name] for name in names if content.get(name) is not None), None)


def _whole(content: dict[str, Any], key: str) -> int:
    return int(_numbers(content, key, 1)[0]) if _find(content, key) else 0


def _numbers(content: dict[str, Any], key: str, count: int | None = None) -> list[float]:
    value: Any = _find(content, key) or []
    value = value.get("data", "") if isinstance(value, dict) else value
    rows = value if isinstance(value, list) else [value]
    try:
        numbers = [float(x) for row in rows[:99] for x in (row if isinstance(row, list) else [row])]
    except (TypeError, ValueError, OverflowError):
        raise Face3dError(f"{key} should hold plain numbers, such as 365.5") from None
    if count not in (None, len(numbers)) or not np.isfinite(numbers).all():
        raise Face3dError(f"{key} should hold {count or 'only'} finite number(s)")
    return numbers
