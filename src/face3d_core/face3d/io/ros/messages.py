"""The arrays inside sensor_msgs messages, whether rclpy or rosbags made them."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from face3d.errors import Face3dError
from face3d.frame import Array, Camera
from face3d.io.optics.lens import MAX_PIXELS, Lens, check_size
from face3d.io.ros import packings

# encoding -> number type, channels
_ENCODINGS = {
    "mono8": ("u1", 1),
    "8uc1": ("u1", 1),
    "mono16": ("u2", 1),
    "16uc1": ("u2", 1),
    "16sc1": ("i2", 1),
    "32sc1": ("i4", 1),
    "32fc1": ("f4", 1),
    "64fc1": ("f8", 1),
    "rgb8": ("u1", 3),
    "bgr8": ("u1", 3),
    "rgba8": ("u1", 4),
    "bgra8": ("u1", 4),
}
_FIELD_TYPES = dict(enumerate(["i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"], 1))


def image_array(message: Any) -> Array:
    """HxW or HxWxC, from an Image or a CompressedImage. It may share the message's memory."""
    message = packings.unzipped(message)
    if not hasattr(message, "encoding"):
        return packings.decompress(message)
    if message.encoding.lower() not in _ENCODINGS:
        raise Face3dError(
            f"encoding {message.encoding[:40]!r} is not one of {', '.join(_ENCODINGS)}"
        )
    return pixels_of(message, *_ENCODINGS[message.encoding.lower()])


def pixels_of(message: Any, code: str, channels: int, extra_rows: int = 0) -> Array:
    """An Image's data as numbers of type `code`. Planar encodings have `extra_rows` of colour."""
    kind = np.dtype((">" if message.is_bigendian else "<") + code)
    width, height, pixel = int(message.width), int(message.height), channels * kind.itemsize
    check_size(width, height)
    height += extra_rows
    data, step = _bytes(message), int(message.step)
    if step < width * pixel or len(data) != step * height:
        if len(data) != width * height * pixel or step == height * pixel:
            swapped = " (width and height swapped?)" if step == height * pixel else ""
            raise Face3dError(
                f"{width}x{message.height} {message.encoding} with step {step} "
                f"does not fit its {len(data)} bytes{swapped}"
            )
        step = width * pixel  # the size leaves no doubt
    image: Array = np.ndarray(
        (height, width, channels), kind, data, 0, (step, pixel, kind.itemsize)
    )
    return image[..., 0] if channels == 1 else image


def cloud_columns(message: Any) -> dict[str, Array]:
    """A PointCloud2's fields by lower-case name, each HxW and sharing the message's memory."""
    width, height, point = int(message.width), int(message.height), int(message.point_step)
    if width * height > MAX_PIXELS:
        raise Face3dError(f"{width}x{height} is past the size limit of {MAX_PIXELS} points")
    data, row = _bytes(message), int(message.row_step)
    if width * height == 0:
        return {name: np.zeros((1, 0), np.float32) for name in "xyz"}
    if row < width * point or len(data) != row * height:
        if len(data) != width * height * point:
            raise Face3dError(
                f"{width}x{height} points of {point} bytes with row_step {row} "
                f"do not fit the cloud's {len(data)} bytes"
            )
        row = width * point  # many publishers get row_step wrong
    columns: dict[str, Array] = {}
    for field in message.fields:
        if field.datatype not in _FIELD_TYPES:
            continue
        kind = np.dtype((">" if message.is_bigendian else "<") + _FIELD_TYPES[field.datatype])
        if field.offset + kind.itemsize > point:
            raise Face3dError(
                f"field {field.name[:40]!r} lies outside the {point} bytes of a point"
            )
        view: Array = np.ndarray((height, width), kind, data, field.offset, (row, point))
        columns.setdefault(field.name.lower(), view)
    return columns


def lens_of(info: Any, rectified: bool) -> Lens:
    """The calibration of the images as published, after any region of interest and binning."""
    rectified = rectified or not info.k[0]  # some drivers fill in P alone
    matrix = info.p if rectified and info.p[0] else info.k
    distortion = ("", ()) if rectified else (info.distortion_model, info.d)
    full = Lens.from_calibration(int(info.width), int(info.height), matrix, *distortion)
    roi, across, down = info.roi, max(int(info.binning_x), 1), max(int(info.binning_y), 1)
    width, height = int(roi.width) or full.width, int(roi.height) or full.height
    if (width, height, across, down) == (full.width, full.height, 1, 1):
        return full
    fx, fy, cx, cy = full.camera.intrinsics
    cx, cy = (cx - roi.x_offset + 0.5) / across - 0.5, (cy - roi.y_offset + 0.5) / down - 0.5
    camera = Camera(fx / across, fy / down, cx, cy)
    return Lens(width // across, height // down, camera, full.coefficients, full.equidistant)


def calibration_key(info: Any) -> Hashable:
    """Equal for two CameraInfo messages that differ in their headers alone."""
    if info is None:
        return None
    roi = info.roi.x_offset, info.roi.y_offset, info.roi.width, info.roi.height
    numbers = np.concatenate([info.d, info.k, info.r, info.p]).tobytes()
    return (
        info.width,
        info.height,
        info.binning_x,
        info.binning_y,
        roi,
        info.distortion_model,
        numbers,
    )


def _bytes(message: Any) -> Array:
    return np.frombuffer(message.data, np.uint8)
