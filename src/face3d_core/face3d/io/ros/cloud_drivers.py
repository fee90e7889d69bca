"""Knows the clouds that are not what they claim to be, and mends them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from face3d.frame import Array

# The largest canvas that the points of Arducam's 240x180 model fill. Its VGA model measures z.
ARDUCAM_RADIAL_CANVAS = (193, 257)
_SIPEED_STEP = 5.1  # its byte is this times the root of the distance in millimetres


def is_arducams(message: Any, topic: str) -> bool:
    """As the vendor's example publishes it: loose points with nothing else, said to be in `map`."""
    return (
        topic.endswith("point_cloud")
        and message.header.frame_id == "map"
        and message.height == 1
        and [field.name for field in message.fields] == ["x", "y", "z"]
    )


def is_z_back(z: Array) -> bool:
    """With y up and z towards the viewer, as librealsense and Open3D save clouds."""
    some = z.flat[:: z.size // 997 + 1]
    return bool(np.count_nonzero(some < 0) > 100 * np.count_nonzero(some > 0))


def sipeed_mended(columns: Mapping[str, Array], unit: float | None) -> Mapping[str, Array]:
    """A MaixSense A010 gives z as a byte over 1000, and paints `rgb` by that byte.

    `unit` is the metres in a count, if the camera was set to even steps. Other clouds pass as is.
    """
    z = columns["z"]
    if "rgb" not in columns or z.dtype.kind != "f" or not z.size or z.flat[z.size // 2] > 0.256:
        return columns
    counts = np.rint(z * 1000)
    if not (0 <= counts.min() < counts.max() <= 255 and abs(counts - z * 1000).max() < 0.01):
        return columns
    paint, index = np.zeros(256, columns["rgb"].dtype), counts.astype(np.uint8)
    paint[index] = columns["rgb"]
    if paint[index].tobytes() != columns["rgb"].tobytes():
        return columns
    metres = counts * unit if unit else (counts / _SIPEED_STEP) ** 2 / 1000
    gain = np.where(counts < 255, metres / z, np.nan)  # 255 is out of range
    return {name: (columns[name] * gain).astype(np.float32) for name in "xyz"}
