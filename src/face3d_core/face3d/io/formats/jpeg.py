"""JPEG bytes to arrays."""

import struct

import cv2
import numpy as np

from face3d.errors import Face3dError
from face3d.frame import Array
from face3d.io.optics.lens import check_size

SIGNATURE = b"\xff\xd8"
_FRAMES = (0xC0, 0xC1, 0xC2)  # the markers that give a picture's size


def decode_jpeg(data: bytes) -> Array:
    """HxW, or HxWx3 in blue, green, red order. It lies as the sensor does, whatever EXIF says."""
    width, height = size_of(data)
    check_size(width, height)
    image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if image is None or image.shape[:2] != (height, width):
        raise Face3dError("is a damaged JPEG image")
    return np.asarray(image)


def size_of(data: bytes) -> tuple[int, int]:
    """Width and height, from the header alone."""
    at = len(SIGNATURE)
    while at + 9 <= len(data) and data[at] == 0xFF:
        if data[at + 1] in _FRAMES:
            height, width = struct.unpack_from(">HH", data, at + 5)
            return width, height
        at += 1 if data[at + 1] == 0xFF else 2 + int.from_bytes(data[at + 2 : at + 4])
    raise Face3dError("is a damaged JPEG image")
