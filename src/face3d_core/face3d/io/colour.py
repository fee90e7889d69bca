"""From a plain colour camera's messages to a `Frame`, which has no depth."""

import logging
import struct
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from face3d.errors import Face3dError
from face3d.frame import Array, Frame
from face3d.io import png
from face3d.io.lens import Lens, check_size
from face3d.io.messages import lens_of, pixels_of
from face3d.io.photos import guessed_camera
from face3d.io.rectify import rectifier_for
from face3d.io.sensor import SensorSettings
from face3d.io.upright import turn_upright

logger = logging.getLogger(__name__)

# OpenCV names a Bayer pattern by its second row, from the second column on.
_PLAIN = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
    "bayer_rggb": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2RGB),
}
_PLANAR = {"nv12": cv2.COLOR_YUV2RGB_NV12, "nv21": cv2.COLOR_YUV2RGB_NV21}
# encoding -> number type, channels, conversion
_ENCODINGS: dict[str, tuple[str, int, int | None]] = {
    **{f"{name}{8 * size}": (f"u{size}", *_PLAIN[name]) for name in _PLAIN for size in (1, 2)},
    **dict.fromkeys(("uyvy", "yuv422"), ("u1", 2, cv2.COLOR_YUV2RGB_UYVY)),
    **dict.fromkeys(("yuyv", "yuv422_yuy2"), ("u1", 2, cv2.COLOR_YUV2RGB_YUY2)),
    **{name: ("u1", 1, conversion) for name, conversion in _PLANAR.items()},
    "8uc3": ("u1", *_PLAIN["bgr"]),
}
_JPEG_FRAMES = (0xC0, 0xC1, 0xC2)  # the markers that give a picture's size


def colour_frame(
    message: Any, info: Any, sensor: SensorSettings, stamp: float = 0.0, label: str = ""
) -> Frame:
    """Without a CameraInfo that fits, the lens is guessed."""
    rgb = _raw(message) if hasattr(message, "encoding") else _compressed(message)
    lens = _lens(info, sensor, rgb.shape[1], rgb.shape[0])
    camera = lens.camera
    if not lens.is_pinhole:
        rectifier = rectifier_for(lens)
        rgb, camera = rectifier.colour(rgb), rectifier.camera
    return turn_upright(Frame.of_colour(rgb, camera, stamp, label), sensor.roll)


def _raw(message: Any) -> Array:
    encoding = message.encoding.lower()
    if encoding not in _ENCODINGS:
        raise Face3dError(
            f"encoding {message.encoding[:40]!r} is not rgb, bgr, rgba, bgra, mono or bayer_* "
            "of 8 or 16 bits, nor 8UC3, uyvy, yuyv, nv12 or nv21"
        )
    code, channels, conversion = _ENCODINGS[encoding]
    planar = encoding in _PLANAR
    if (message.width % 2 and (planar or channels == 2)) or (planar and message.height % 2):
        raise Face3dError(f"{encoding} cannot be {message.width}x{message.height}: a side is odd")
    pixels = pixels_of(message, code, channels, message.height // 2 if planar else 0)
    if pixels.itemsize == 2:
        # Sensors put 10 or 12 bits in the low ones, and do not say so.
        pixels = (pixels >> max(int(pixels.max()).bit_length() - 8, 0)).astype(np.uint8)
    return np.array(pixels) if conversion is None else np.asarray(cv2.cvtColor(pixels, conversion))


def _compressed(message: Any) -> Array:
    data = np.frombuffer(message.data, np.uint8).tobytes()
    check_size(*(png.size_of(data) if data.startswith(png.SIGNATURE) else _jpeg_size(data)))
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION
    if (image := cv2.imdecode(np.frombuffer(data, np.uint8), flags)) is None:
        raise Face3dError("is a damaged JPEG or PNG image")
    # image_transport says when it handed the encoder red first, which takes blue first.
    swapped = "compressed rgb" in message.format.lower()
    return np.asarray(image if swapped else cv2.cvtColor(image, cv2.COLOR_BGR2RGB))


def _jpeg_size(data: bytes) -> tuple[int, int]:
    at = 2 if data.startswith(b"\xff\xd8") else len(data)
    while at + 9 <= len(data) and data[at] == 0xFF:
        if data[at + 1] in _JPEG_FRAMES:
            height, width = struct.unpack_from(">HH", data, at + 5)
            return width, height
        at += 1 if data[at + 1] == 0xFF else 2 + int.from_bytes(data[at + 2 : at + 4])
    raise Face3dError("is not a JPEG or PNG image")


def _lens(info: Any, sensor: SensorSettings, width: int, height: int) -> Lens:
    if info is not None and info.k[0]:  # an uncalibrated driver publishes zeros
        lens = lens_of(info, sensor.rectified)
        if (lens.width, lens.height) == (width, height):
            return lens
        _warn_once(f"{lens.width}x{lens.height}", f"{width}x{height}")
    return Lens(width, height, guessed_camera(width, height))


@lru_cache(maxsize=16)
def _warn_once(calibrated: str, given: str) -> None:
    logger.warning("the calibration is for %s but the picture is %s: not used", calibrated, given)
