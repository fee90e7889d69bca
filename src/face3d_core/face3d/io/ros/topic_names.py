"""What the name of a topic, or of a TF frame, says about its images."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import takewhile

from face3d.config.sensor import SensorSettings

DEPTH = frozenset({"depth", "distance", "range"})
INFRARED = frozenset({"ir", "infra", "infrared", "intensity", "amplitude", "ab"})
GREY = frozenset({"gray", "grey", "mono"})
COLOUR = frozenset({"rgb", "color", "colour"})
NEITHER = frozenset({"noise", "conf", "confidence", "annotated", "preview", "disparity"})
REPROJECTED = frozenset({"aligned", "registered", "to"})
_PACKING = re.compile("/(compressed|compressedDepth|zstd)$")


@lru_cache(maxsize=1024)
def words(name: str) -> frozenset[str]:
    return frozenset(re.findall("[a-z]+", name.lower()))


def last_hint(topic: str) -> str:
    """The last word that tells, as in /depth_camera/ir/image; depth_to_ir is still depth."""
    found = re.findall("[a-z]+", re.sub("_to_[a-z]+", "", unpacked(topic).lower()))
    hints = [word for word in found if word in DEPTH | INFRARED | GREY | COLOUR]
    return hints[-1] if hints else ""


def on_colour_lens(name: str) -> bool:
    """Of the colour sensor, or moved to its point of view."""
    return bool(words(name) & COLOUR) or "registered" in words(name)


def is_right_imager(name: str) -> bool:
    """Of a stereo pair, whose depth is as a rule measured on the left one's pixels."""
    return "right" in words(name) or bool(re.search("(?i)infra(red_?)?2", name))


def is_rectified(topic: str, sensor: SensorSettings) -> bool:
    return sensor.rectified or "rect" in words(topic)


def unpacked(topic: str) -> str:
    """The image topic of which `topic` may be one of image_transport's packings."""
    return _PACKING.sub("", topic)


def packing(topic: str) -> str:
    return topic.removeprefix(unpacked(topic)).lstrip("/")


def camera_space(depth: str) -> str:
    """The namespace that holds all streams of the camera with this depth topic, ending in /."""
    if recorded := re.match(r"/device_\d+/", depth):  # by librealsense
        return recorded[0]
    parent, _, leaf = unpacked(depth).rpartition("/")
    above, _, folder = parent.rpartition("/")
    flat = words(leaf) & (DEPTH | {"points", "cloud"}) and not words(folder) & (DEPTH | {"cloud"})
    return f"{parent if flat else above}/"


def ending(topics: Iterable[str], end: str) -> list[str]:
    """Those whose names end in `end`, in any packing."""
    tail = "/" + end.strip("/")
    return [t for t in topics if end and any(f"/{n}".endswith(tail) for n in (t, unpacked(t)))]


def closest(topics: list[str], beside: str) -> list[str]:
    """Those that share the most of their namespace with `beside`."""
    most = max((shared(topic, beside) for topic in topics), default=0)
    return [topic for topic in topics if not beside or shared(topic, beside) == most]


def shared(one: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, one.split("/"), other.split("/"))))
