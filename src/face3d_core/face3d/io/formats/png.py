"""PNG bytes to arrays and back."""

import struct
import zlib

import cv2
import numpy as np

from face3d.errors import Face3dError
from face3d.frame import Array
from face3d.io.optics.lens import check_size

SIGNATURE = b"\x89PNG\r\n\x1a\n"
MAX_BYTES = 64 << 20


def decode_png(data: bytes) -> Array:
    """HxW, or HxWxC in blue, green, red order."""
    check_size(*size_of(data))
    try:
        pixels = np.frombuffer(data, np.uint8)
        image = cv2.imdecode(pixels, cv2.IMREAD_UNCHANGED) if _is_whole(data) else None
    except cv2.error:
        image = None
    if image is None:
        raise Face3dError("is a damaged PNG image")
    return np.asarray(image)


def size_of(data: bytes) -> tuple[int, int]:
    """Width and height, from the header alone."""
    if not data.startswith(SIGNATURE) or len(data) < 24:
        raise Face3dError("is not a PNG image")
    return struct.unpack_from(">II", data, 16)


def _is_whole(data: bytes) -> bool:
    """Asked first, because libpng prints its own complaints and reads on past some of them."""
    at = len(SIGNATURE)
    while (end := at + 8 + int.from_bytes(data[at : at + 4])) + 4 <= len(data):
        if zlib.crc32(data[at + 4 : end]) != int.from_bytes(data[end : end + 4]):
            break
        if data[at + 4 : at + 8] == b"IEND":
            return True
        at = end + 4
    return False


def encode_png(image: Array) -> bytes:
    return bytes(cv2.imencode(".png", image, [cv2.IMWRITE_PNG_COMPRESSION, 6])[1])


def grey(image: Array) -> Array:
    """The mean of the colour channels, so that their order does not matter."""
    return image if image.ndim == 2 else image[..., :3].mean(axis=-1, dtype=np.float32)


def rgb(image: Array) -> Array:
    """HxWx3 uint8, from what `decode_png` gives."""
    if image.itemsize == 2:
        image = eight_bits(image)
    conversion = cv2.COLOR_GRAY2RGB if image.ndim == 2 else cv2.COLOR_BGR2RGB
    return np.asarray(cv2.cvtColor(image, conversion))


def eight_bits(image: Array) -> Array:
    """Sensors put 10 or 12 bits in the low ones of 16, and do not say so."""
    return np.asarray((image >> max(int(image.max()).bit_length() - 8, 0)).astype(np.uint8))
