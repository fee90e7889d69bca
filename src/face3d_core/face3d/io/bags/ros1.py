"""A ROS 1 bag, whose camera messages are handed on in the form that ROS 2 gives them."""

import bz2
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

import lz4.frame
from rosbags.rosbag1 import Reader
from rosbags.rosbag1.reader import Chunk

from face3d.errors import Face3dError
from face3d.io.ros import cdr
from face3d.io.ros.topics import IMAGE, TF

_LZ4 = b"\x04\x22\x4d\x18"


class _BoundedReader(Reader):
    """rosbags would unpack a chunk of any size."""

    def read_chunk(self) -> Chunk:
        chunk = super().read_chunk()
        if chunk.datasize > cdr.MAX_RECORD_BYTES:
            raise Face3dError(f"a chunk is past the size limit of {cdr.MAX_RECORD_BYTES >> 20} MB")
        return Chunk(chunk.datasize, chunk.datapos, _unpack)


def _unpack(data: bytes) -> bytes:
    if data.startswith(b"BZh"):
        return bz2.BZ2Decompressor().decompress(data, cdr.MAX_RECORD_BYTES)
    if data.startswith(_LZ4):
        return bytes(lz4.frame.LZ4FrameDecompressor().decompress(data, cdr.MAX_RECORD_BYTES))
    return data


class Ros1File:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.types: dict[str, str] = {}
        self.definitions: dict[str, str] = {}
        self.counts: Counter[str] = Counter()
        try:
            with _BoundedReader(path) as reader:
                for link in reader.connections:
                    self.types[link.topic] = link.msgtype.replace("tf/msg/tfMessage", TF)
                    self.counts[link.topic] += link.msgcount
        except (Face3dError, PermissionError):
            raise
        except Exception as error:  # damage surfaces as whatever its parser raises
            raise Face3dError(
                "is damaged, or is not a ROS 1 bag; `rosbag reindex` mends one that was cut off"
            ) from error

    def messages(self, topics: Collection[str]) -> Iterator[cdr.RawMessage]:
        with _BoundedReader(self.path) as reader:
            wanted = [link for link in reader.connections if link.topic in topics]
            for link, time, data in reader.messages(wanted):
                kind, converted = self.types[link.topic], b""
                with suppress(Face3dError):  # left empty, it is refused by name like any other
                    converted = cdr.from_ros1(_standard(data) if kind == IMAGE else data, kind)
                yield link.topic, time, converted


def _standard(image: bytes) -> bytes:
    """Less the depth unit that librealsense appends, which its definition does not list."""
    end = 0
    for fixed in (12, 8, 5):  # the bytes before the frame's name, the encoding and the pixels
        end += fixed + 4 + int.from_bytes(image[end + fixed : end + fixed + 4], "little")
    return image[:end]
