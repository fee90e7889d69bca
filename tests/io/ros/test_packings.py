"""image_transport's packings. The packers here are written from the formats' definitions."""

import gzip
import random
import struct
import tracemalloc
from collections import Counter

import cv2
import numpy as np
import pytest
import zstandard

from face3d.errors import Face3dError
from face3d.io.ros.messages import image_array
from face3d.io.ros.topics import COMPRESSED
from tests.io.damage import mangled
from tests.io.layouts import message


def rvl(depth, size=None):
    numbers, previous, pixels = [], 0, depth.ravel().astype(int)
    ends = np.flatnonzero(np.diff(pixels > 0, prepend=False))
    runs = np.split(pixels, ends)
    runs += [[]] * (len(runs) % 2)
    for holes, depths in zip(runs[::2], runs[1::2], strict=True):
        numbers += [len(holes), len(depths)]
        for value in depths:
            numbers.append(2 * abs(value - previous) - int(value < previous))
            previous = value
    digits = ""
    for number in numbers:
        *low, top = (int(digit) for digit in reversed(f"{number:o}"))
        digits += "".join(f"{digit + 8:x}" for digit in low) + str(top)
    words = np.frombuffer(bytes.fromhex(digits + "0" * (-len(digits) % 8)), ">u4")
    return struct.pack("<II", *size or depth.shape[::-1]) + words.astype("<u4").tobytes()


def as_rvl(depth, encoding="16UC1", constants=(0, 0), size=None):
    data = struct.pack("<iff", 0, *constants) + rvl(depth, size)
    return COMPRESSED, {"format": f"{encoding}; compressedDepth rvl", "data": data}


def as_zstd(image, encoding, pack=gzip.compress, size=None):
    height, width = size or image.shape[:2]
    start = struct.pack("<IIBII", height, width, 0, image[0].nbytes, len(encoding))
    return COMPRESSED, {"format": "zstd", "data": start + encoding.encode() + pack(image.tobytes())}


def as_jpeg(image, encoding="mono8"):
    data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 98])[1].tobytes()
    return COMPRESSED, {"format": f"{encoding}; jpeg compressed {encoding}", "data": data}


def holed(seed):
    rng = np.random.default_rng(seed)
    depth = rng.integers(1, rng.choice([9, 3000, 65536]), (24, 32)).astype(np.uint16)
    return depth * (rng.random(depth.shape) < rng.choice([0, 0.1, 0.9, 1]))


def test_lossless_packings_come_back_bit_for_bit():
    for seed in range(30):
        depth = holed(seed)
        zipped = (as_zstd(depth, "16UC1", pack) for pack in (gzip.compress, zstandard.compress))
        for packed in (as_rvl(depth), *zipped):
            assert np.array_equal(image_array(message(packed)), depth), seed


def test_float_depth_in_rvl_is_inverse():
    metres, a, b = np.linspace(0.5, 4, 768).reshape(24, 32), 10100.0, -1009.0
    packed = as_rvl((a / metres + b).round().astype(np.uint16), "32FC1", (a, b))
    assert image_array(message(packed)) == pytest.approx(metres, abs=0.001)


def test_infrared_as_jpeg():
    ramp = np.add.outer(np.arange(24), 5 * np.arange(32)).astype(np.uint8)
    assert image_array(message(as_jpeg(ramp))) == pytest.approx(ramp.astype(float), abs=2)


@pytest.mark.parametrize(
    "packed",
    [
        as_rvl(holed(1)),
        as_zstd(holed(1), "16UC1"),
        as_zstd(holed(1), "16UC1", zstandard.compress),
        as_jpeg(holed(1).astype(np.uint8)),
    ],
    ids=["rvl", "gzip", "zstd", "jpeg"],
)
def test_damage_gives_an_image_within_the_limits_or_a_cause(packed):
    outcomes = Counter()
    for seed in range(400):
        content = packed[1] | {"data": mangled(packed[1]["data"], random.Random(seed))}
        try:
            assert max(image_array(message((COMPRESSED, content))).shape) <= 4096
        except Face3dError:
            outcomes["refused"] += 1
    assert outcomes["refused"] > 100


def test_nothing_past_the_limits_is_unpacked():
    flood = bytes(50 << 20)
    cases = [
        (as_rvl(holed(1), size=(60_000, 60_000)), "size limit"),
        (as_zstd(holed(1), "16UC1", size=(60_000, 60_000)), "size limit"),
        (as_zstd(holed(1), "16UC1", lambda _: gzip.compress(flood, 1)), "damaged"),
        (as_zstd(holed(1), "16UC1", lambda _: zstandard.compress(flood)), "does not fit"),
    ]
    tracemalloc.start()
    for packed, cause in cases:
        with pytest.raises(Face3dError, match=cause):
            image_array(message(packed))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 << 20
