"""From a plain colour camera's messages to a `Frame`, which has no depth."""

import logging
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import cv2
import numpy as np

from face3d.config.sensor import SensorSettings
from face3d.errors import Face3dError
from face3d.frame import Array, Frame
from face3d.io.formats import png
from face3d.io.formats.photos import guessed_camera
from face3d.io.optics.lens import Lens
from face3d.io.optics.rectify import rectifier_for
from face3d.io.optics.upright import turn_upright
from face3d.io.ros import packings
from face3d.io.ros.messages import lens_of, pixels_of
from face3d.io.ros.topic_names import is_rectified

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


def colour_frame(
    message: Any, info: Any, sensor: SensorSettings, stamp: float = 0.0, label: str = ""
) -> Frame:
    """Without a CameraInfo that fits, the lens is guessed."""
    rgb = np.array(_rgb(message))
    lens = _lens(info, sensor, rgb.shape[1], rgb.shape[0])
    camera = lens.camera
    if not lens.is_pinhole:
        rectifier = rectifier_for(lens)
        rgb, camera = rectifier.colour(rgb), rectifier.camera
    return turn_upright(Frame.of_colour(rgb, camera, stamp, label), sensor.roll)


def rgb_loader(message: Any) -> Callable[[], Array] | None:
    """What decodes a message when called, after the checks that cost nothing. None if blank."""
    if hasattr(message, "encoding"):
        some = _pixels(message)[:: message.height // 32 | 1, :: message.width // 32 | 1]
        if some.min() == some.max():
            return None
    return partial(_rgb, message)


def _rgb(message: Any) -> Array:
    """It may share the message's memory."""
    message = packings.unzipped(message)
    if not hasattr(message, "encoding"):
        return _compressed(message)
    pixels, conversion = _pixels(message), _ENCODINGS[message.encoding.lower()][2]
    if pixels.itemsize == 2:
        pixels = png.eight_bits(pixels)
    return pixels if conversion is None else np.asarray(cv2.cvtColor(pixels, conversion))


def _pixels(message: Any) -> Array:
    encoding = message.encoding.lower()
    if encoding not in _ENCODINGS:
        raise Face3dError(
            f"encoding {message.encoding[:40]!r} is not rgb, bgr, rgba, bgra, mono or bayer_* "
            "of 8 or 16 bits, nor 8UC3, uyvy, yuyv, nv12 or nv21"
        )
    code, channels, _ = _ENCODINGS[encoding]
    planar = encoding in _PLANAR
    if (message.width % 2 and (planar or channels == 2)) or (planar and message.height % 2):
        raise Face3dError(f"{encoding} cannot be {message.width}x{message.height}: a side is odd")
    return pixels_of(message, code, channels, message.height // 2 if planar else 0)


def _compressed(message: Any) -> Array:
    image = packings.decompress(message)
    if image.dtype.kind != "u":
        raise Face3dError("holds depth, not colour")
    # image_transport says when it handed the encoder red first, which takes blue first.
    swapped = "compressed rgb" in message.format.lower() and image.ndim == 3
    return png.rgb(image[..., 2::-1] if swapped else image)


def _lens(info: Any, sensor: SensorSettings, width: int, height: int) -> Lens:
    if info is not None and (info.k[0] or info.p[0]):  # an uncalibrated driver publishes zeros
        lens = lens_of(info, is_rectified(sensor.color_topic, sensor))
        if (lens.width, lens.height) == (width, height):
            return lens
        _warn_once(f"{lens.width}x{lens.height}", f"{width}x{height}")
    return Lens(width, height, guessed_camera(width, height))


@lru_cache(maxsize=16)
def _warn_once(calibrated: str, given: str) -> None:
    logger.warning("the calibration is for %s but the picture is %s: not used", calibrated, given)
