"""From a `Frame` to the fields of sensor_msgs messages, less the header. `data` is bytes."""

from typing import Any

import numpy as np

from face3d.frame import Array, Camera, Frame, Picture

_ENCODINGS = {"|u1": "mono8", "<u2": "mono16", "<f4": "32FC1"}
_FLOAT32 = 7  # sensor_msgs/PointField


def image_fields(image: Array) -> dict[str, Any]:
    """Of an Image, from uint8, uint16 or float32 HxW, or from HxWx3 blue, green, red."""
    return {
        "height": image.shape[0],
        "width": image.shape[1],
        "encoding": "bgr8" if image.ndim == 3 else _ENCODINGS[image.dtype.str],
        "is_bigendian": 0,
        "step": image[0].nbytes,
        "data": image.tobytes(),
    }


def colour_fields(frame: Frame) -> dict[str, Any] | None:
    """rgb8. None for a frame with no colour."""
    picture = picture_of(frame, "color")
    colour = picture.pixels if picture else frame.colour
    return None if colour is None else image_fields(colour) | {"encoding": "rgb8"}


def picture_of(frame: Frame, kind: str) -> Picture | None:
    """The frame's picture, if it is of this kind: "color" or "intensity"."""
    wanted = 3 if kind == "color" else 2
    return frame.picture if frame.picture and frame.picture.pixels.ndim == wanted else None


def depth_fields(frame: Frame) -> dict[str, Any] | None:
    """32FC1 metres, with NaN where there is no depth. None for a colour camera's frame."""
    if frame.colour is not None:
        return None
    return image_fields(np.where(frame.depth > 0, frame.depth, np.float32("nan")))


def intensity_fields(frame: Frame) -> dict[str, Any] | None:
    """mono16 where that loses nothing, else 32FC1. None for a frame with no intensity."""
    picture = picture_of(frame, "intensity")
    if (intensity := picture.pixels if picture else frame.intensity) is None:
        return None
    whole = intensity.clip(0, 65535).astype(np.uint16)
    return image_fields(whole if np.array_equal(whole, intensity) else intensity)


def info_fields(frame: Frame) -> dict[str, Any]:
    return _info(frame.camera, frame.depth.shape)


def picture_info_fields(frame: Frame, kind: str) -> dict[str, Any] | None:
    """The calibration of the frame's "color" or "intensity" image, if it has one."""
    if picture := picture_of(frame, kind):
        return _info(picture.camera, picture.pixels.shape)
    plain = frame.colour if kind == "color" else frame.intensity
    return None if plain is None else info_fields(frame)


def _info(camera: Camera, shape: tuple[int, ...]) -> dict[str, Any]:
    """A guess is no calibration, and goes out as zeros, as an uncalibrated driver's does."""
    fx, fy, cx, cy = (0.0,) * 4 if camera.guessed else camera.intrinsics
    return {
        "height": shape[0],
        "width": shape[1],
        "distortion_model": "plumb_bob",
        "d": [0.0] * 5,
        "k": [fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0],
        "r": [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0],
        "p": [fx, 0.0, cx, 0.0, 0.0, fy, cy, 0.0, 0.0, 0.0, 1.0, 0.0],
    }


def cloud_fields(frame: Frame) -> dict[str, Any] | None:
    """An organised PointCloud2 of x, y, z and intensity, with NaN and None as in `depth_fields`."""
    if frame.colour is not None:
        return None
    fx, fy, cx, cy = frame.camera.intrinsics
    height, width = frame.depth.shape
    z = np.where(frame.depth > 0, frame.depth, np.float32("nan"))
    x = z * ((np.arange(width) - cx) / fx).astype(np.float32)
    y = z * ((np.arange(height) - cy) / fy).astype(np.float32)[:, None]
    extra = {} if frame.intensity is None else {"intensity": frame.intensity}
    return points_fields({"x": x, "y": y, "z": z, **extra})


def points_fields(columns: dict[str, Array]) -> dict[str, Any]:
    """A PointCloud2 of float32 columns, each HxW or N. `fields` holds PointField's fields."""
    points = np.dstack(list(columns.values())).astype("<f4", copy=False)
    height, width, count = points.shape
    return {
        "height": height,
        "width": width,
        "fields": [
            {"name": name, "offset": 4 * index, "datatype": _FLOAT32, "count": 1}
            for index, name in enumerate(columns)
        ],
        "is_bigendian": False,
        "point_step": 4 * count,
        "row_step": 4 * count * width,
        "data": points.tobytes(),
        "is_dense": not np.isnan(columns["z"]).any(),
    }
