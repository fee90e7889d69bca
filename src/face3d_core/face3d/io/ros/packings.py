"""The ways in which image_transport packs an image into a CompressedImage."""

import struct
import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import zstandard

from face3d.errors import Face3dError
from face3d.frame import Array
from face3d.io.formats import jpeg, png, rvl
from face3d.io.optics.lens import check_size

_ZSTD_HEADER = struct.Struct("<IIBII")
_WIDEST_PIXEL, _MOST_PADDING = 8, 4096  # bytes, of a pixel and of a row
_DEPTH_HEADER = 12  # bytes: a format's number, and the two constants of inverse depth


@dataclass(frozen=True)
class _Zipped:
    """An Image whose data is unpacked when it is asked for."""

    height: int
    width: int
    is_bigendian: int
    step: int
    encoding: str
    packed: bytes

    @cached_property
    def data(self) -> bytes:
        check_size(self.width, self.height)
        if not 0 < self.step <= self.width * _WIDEST_PIXEL + _MOST_PADDING:
            raise Face3dError(f"a step of {self.step} bytes does not fit {self.width} pixels")
        most = 2 * self.step * self.height  # planar encodings have more rows than their height
        try:
            if self.packed.startswith(zstandard.FRAME_HEADER):
                return zstandard.ZstdDecompressor().stream_reader(self.packed).read(most)
            # In spite of its name, the plug-in in Jazzy writes gzip.
            unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)
            data = unpacker.decompress(self.packed, most)
        except (zlib.error, zstandard.ZstdError) as error:
            raise Face3dError("is a damaged zstd image") from error
        if not unpacker.eof:
            raise Face3dError("is a damaged zstd image")
        return data


def unzipped(message: Any) -> Any:
    """The Image in a message of the zstd transport. Any other message is returned as it is."""
    if getattr(message, "format", "").strip().lower() != "zstd":
        return message
    data = _bytes(message)
    if len(data) < _ZSTD_HEADER.size:
        raise Face3dError("is not a zstd image")
    height, width, order, step, length = _ZSTD_HEADER.unpack_from(data)
    end = _ZSTD_HEADER.size + length
    encoding = data[_ZSTD_HEADER.size : end][:99].decode(errors="replace")
    return _Zipped(height, width, order, step, encoding, data[end:])


def encoding_of(message: Any) -> str:
    """That of the image before it was packed, as far as the message says."""
    image = unzipped(message)
    return str(image.encoding if hasattr(image, "encoding") else image.format.partition(";")[0])


def size_of(message: Any) -> tuple[int, int]:
    """Width and height of an Image or a CompressedImage, within the limits, without decoding it."""
    image = unzipped(message)
    if hasattr(image, "encoding"):
        size = int(image.width), int(image.height)
    elif _is_depth(image):
        size = (rvl if _is_rvl(image) else png).size_of(_bytes(image)[_DEPTH_HEADER:])
    else:
        size = file_size(_bytes(image))
    check_size(*size)
    return size


def decompress(message: Any) -> Array:
    """HxW or HxWxC, from a message of the transports `compressed` and `compressedDepth`."""
    data = _bytes(message)
    if not _is_depth(message):
        return decode_file(data)
    image = (rvl.decode_rvl if _is_rvl(message) else png.decode_png)(data[_DEPTH_HEADER:])
    if not message.format.lower().startswith("32fc1"):
        return image
    scale, offset = struct.unpack_from("<ff", data, 4)
    with np.errstate(all="ignore"):
        return np.where(image > 0, scale / (image.astype(np.float32) - offset), 0)


def file_size(data: bytes) -> tuple[int, int]:
    return jpeg.size_of(data) if _is_jpeg(data) else png.size_of(data)


def decode_file(data: bytes) -> Array:
    """A JPEG or a PNG, as HxW or as HxWxC in blue, green, red order."""
    return jpeg.decode_jpeg(data) if _is_jpeg(data) else png.decode_png(data)


def _is_jpeg(data: bytes) -> bool:
    if not data.startswith((jpeg.SIGNATURE, png.SIGNATURE)):
        raise Face3dError("is not a JPEG or PNG image")
    return data.startswith(jpeg.SIGNATURE)


def _is_depth(message: Any) -> bool:
    return "compresseddepth" in message.format.lower()


def _is_rvl(message: Any) -> bool:
    return "rvl" in message.format.lower()


def _bytes(message: Any) -> bytes:
    return np.frombuffer(message.data, np.uint8).tobytes()
