"""Picks a camera's topics from those of a bag or of the running ROS graph."""

import re
from collections.abc import Callable, Iterable, Mapping
from itertools import takewhile

from face3d.errors import Face3dError
from face3d.io.sensor import PRESETS, TOPIC_KEYS, SensorSettings

IMAGE, COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
INFO, CLOUD = "sensor_msgs/msg/CameraInfo", "sensor_msgs/msg/PointCloud2"

_TYPES = dict(zip(TOPIC_KEYS, [(IMAGE, COMPRESSED)] * 2 + [(INFO,), (CLOUD,)], strict=True))
_DEPTH = {"depth", "distance", "range"}
_INTENSITY = {"ir", "infra", "infrared", "intensity", "amplitude", "gray", "grey", "mono"}
_NEITHER = {"noise", "conf", "confidence", "annotated", "preview"}
_COLOUR = {"rgb", "color", "colour"}
_REPROJECTED = {"aligned", "registered", "to"} | _COLOUR


class NoDepthTopic(Face3dError):
    """Nothing offers depth, as opposed to several things or the wrong thing."""


def choose_topics(
    types: Mapping[str, str],
    sensor: SensorSettings,
    encoding: Callable[[str], str] = lambda topic: "",
) -> SensorSettings:
    """`sensor` with its preset applied, `input` decided, and the full name of each topic to read.

    `types` gives each topic's message type. `encoding` gives an image topic's, if it is known; it
    is asked only about topics whose names tell nothing.
    """

    def offered(key: str) -> list[str]:
        names = (name for name, kind in sorted(types.items()) if kind in _TYPES[key])
        return [name for name in names if "face3d/registered/" not in name]

    def named(key: str) -> list[str]:
        wanted = getattr(sensor, key)
        found = [wanted] if wanted in offered(key) else _ending(offered(key), wanted)
        if wanted and not found:
            raise NoDepthTopic(f"no topic {wanted} of type {_TYPES[key][0]}, for sensor.{key}")
        return found

    def images(words: set[str], others: set[str], encodings: tuple[str, ...]) -> list[str]:
        plain = [name for name in offered("depth_topic") if not _words(name) & _NEITHER]
        hinted = [name for name in plain if _last_hint(name) in words]
        rest = (name for name in plain if _last_hint(name) not in others)
        return hinted or [name for name in rest if encoding(name).lower() in encodings]

    def foreign(name: str, beside: str) -> bool:
        """Of another camera, or of this one's colour sensor, whose pixels are not the depth's."""
        depths = (other for other in offered("depth_topic") if _last_hint(other) in _DEPTH)
        nearest = max((_shared(name, other) for other in depths), default=0)
        colour = _last_hint(name) in _COLOUR and not _words(beside) & _REPROJECTED
        return bool(beside) and (colour or nearest > _shared(name, beside))

    def pick(key: str, guesses: Callable[[], list[str]], beside: str = "") -> str:
        found = named(key)
        if not found:
            found = _closest([name for name in guesses() if not foreign(name, beside)], beside)
            found = _ending(found, PRESETS.get(sensor.preset, {}).get(key, "")) or found
        return _best(_closest(found, beside), key, types)

    wants = sensor.input
    if wants == "auto" and bool(sensor.cloud_topic) != bool(sensor.depth_topic):
        wants = "cloud" if sensor.cloud_topic else "images"
    depth = cloud = intensity = info = ""
    if wants != "cloud":
        depth = pick("depth_topic", lambda: images(_DEPTH, _INTENSITY, ("16uc1", "32fc1")))
    if depth:
        info = pick("info_topic", lambda: offered("info_topic"), depth)
        if not info and wants == "auto" and offered("cloud_topic"):
            depth = ""  # a cloud needs no calibration
    if not depth and wants != "images":
        cloud = pick("cloud_topic", lambda: offered("cloud_topic"))
    if not (depth or cloud):
        kinds = {"images": "depth image", "cloud": "PointCloud2"}.get(wants)
        raise NoDepthTopic(f"no depth topic ({kinds or 'depth image or PointCloud2'})")
    if sensor.preset == "auto":
        sensor = sensor.model_copy(update={"preset": _preset_of(depth)})
    if sensor.intensity != "ignore":
        lit = [n for n in images(_INTENSITY, _DEPTH, ("mono8", "mono16", "8uc1")) if n != depth]
        intensity = pick("intensity_topic", lambda: lit, depth or cloud)
    chosen = dict(zip(TOPIC_KEYS, (depth, intensity, info, cloud), strict=True))
    chosen["input"] = "images" if depth else "cloud"
    rectified = sensor.rectified or "rect" in _words(depth)
    return sensor.model_copy(update={**chosen, "rectified": rectified}).with_preset()


def roles(sensor: SensorSettings) -> dict[str, str]:
    """Topic -> "depth", "intensity", "info" or "cloud", for settings from `choose_topics`."""
    topics = {key.removesuffix("_topic"): getattr(sensor, key) for key in TOPIC_KEYS}
    return {topic: role for role, topic in topics.items() if topic}


def _words(topic: str) -> set[str]:
    return set(re.findall("[a-z]+", topic.lower()))


def _last_hint(topic: str) -> str:
    """The last word that tells, as in /depth_camera/ir/image; depth_to_ir is still depth."""
    words = re.findall("[a-z]+", re.sub("_to_[a-z]+", "", topic.lower()))
    hints = [word for word in words if word in _DEPTH | _INTENSITY | _COLOUR]
    return hints[-1] if hints else ""


def _ending(topics: Iterable[str], end: str) -> list[str]:
    pattern = re.compile(f"(^|/){re.escape(end.strip('/'))}(/compressed(Depth)?)?$")
    return [topic for topic in topics if end and pattern.search(topic)]


def _closest(topics: list[str], beside: str) -> list[str]:
    """Those that share the most of their namespace with `beside`."""
    most = max((_shared(topic, beside) for topic in topics), default=0)
    return [topic for topic in topics if not beside or _shared(topic, beside) == most]


def _shared(one: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, one.split("/"), other.split("/"))))


def _best(topics: list[str], key: str, types: Mapping[str, str]) -> str:
    """The rawest of one camera's topics. Between cameras it does not guess."""

    def rank(topic: str) -> tuple[bool, ...]:
        words = _words(topic)
        second = bool(re.search("/infra2/|(_[1-9]|mono8)$", topic))
        return bool(words & _REPROJECTED), types[topic] == COMPRESSED, "rect" in words, second

    best = [topic for topic in topics if rank(topic) == min(map(rank, topics))]
    if len(best) > 1:
        raise Face3dError(f"several topics fit: {', '.join(best)}; name one as sensor.{key}")
    return best[0] if best else ""


def _preset_of(depth: str) -> str:
    # Not by a cloud's name: `point_cloud` is too common to stand for one driver.
    for name, preset in PRESETS.items():
        if _ending([depth], preset.get("depth_topic", "")):
            return name
    return "none"
