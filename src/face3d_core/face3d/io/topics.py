"""Picks a camera's topics from those of a bag or of the running ROS graph."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import takewhile

from face3d.errors import Face3dError
from face3d.io.sensor import PRESETS, TOPIC_KEYS, SensorSettings

IMAGE, COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
INFO, CLOUD = "sensor_msgs/msg/CameraInfo", "sensor_msgs/msg/PointCloud2"

_TYPES: dict[str, tuple[str, ...]] = dict.fromkeys(TOPIC_KEYS, (IMAGE, COMPRESSED))
_TYPES |= {"info_topic": (INFO,), "cloud_topic": (CLOUD,)}
_RANGES, _GREYS = ("16uc1", "32fc1"), ("mono8", "mono16", "8uc1")  # encodings
_DEPTH = {"depth", "distance", "range"}
_INTENSITY = {"ir", "infra", "infrared", "intensity", "amplitude", "gray", "grey", "mono"}
_NEITHER = {"noise", "conf", "confidence", "annotated", "preview"}
_COLOUR = {"rgb", "color", "colour"}
_REPROJECTED = {"aligned", "registered", "to"}
_ASK_FOR_COLOUR = "colour is read only with input color, which lets a picture pass for a face"


class NoCameraTopic(Face3dError):
    """Nothing offers frames, as opposed to several things or the wrong thing."""


def choose_topics(
    types: Mapping[str, str],
    sensor: SensorSettings,
    encoding: Callable[[str], str] = lambda topic: "",
) -> SensorSettings:
    """`sensor` with its preset applied, `input` decided, and the full name of each topic to read.

    `types` gives each topic's message type. `encoding` gives an image topic's, if it is known; it
    is asked only about topics whose names tell nothing.
    """
    offer = _Offer(types, sensor, encoding)
    chosen = offer.colour_camera() if sensor.input == "color" else offer.depth_camera()
    picture = chosen.get("depth_topic") or chosen.get("color_topic", "")
    rectified = sensor.rectified or "rect" in _words(picture)
    update = dict.fromkeys(TOPIC_KEYS, "") | chosen | {"rectified": rectified}
    return sensor.model_copy(update=update).with_preset()


def roles(sensor: SensorSettings) -> dict[str, str]:
    """Topic -> its key less `_topic`, for settings from `choose_topics`."""
    topics = {key.removesuffix("_topic"): getattr(sensor, key) for key in TOPIC_KEYS}
    return {topic: role for role, topic in topics.items() if topic}


@dataclass
class _Offer:
    types: Mapping[str, str]
    sensor: SensorSettings
    encoding: Callable[[str], str]

    def depth_camera(self) -> dict[str, str]:
        sensor, wants = self.sensor, self.sensor.input
        if sensor.color_topic and not (sensor.depth_topic or sensor.cloud_topic):
            raise Face3dError(f"sensor.color_topic is named, but {_ASK_FOR_COLOUR}")
        if wants == "auto" and bool(sensor.cloud_topic) != bool(sensor.depth_topic):
            wants = "cloud" if sensor.cloud_topic else "images"
        depth = cloud = intensity = info = ""
        if wants != "cloud":
            depth = self._pick("depth_topic", lambda: self._images(_DEPTH, _INTENSITY, _RANGES))
        if depth:
            info = self._pick("info_topic", lambda: self._offered("info_topic"), depth)
            if not info and wants == "auto" and self._offered("cloud_topic"):
                depth = info = ""  # a cloud needs no calibration
        if not depth and wants != "images":
            cloud = self._pick("cloud_topic", lambda: self._offered("cloud_topic"))
        if not (depth or cloud):
            kinds = {"images": "depth image", "cloud": "PointCloud2"}.get(wants)
            advice = f"; {_ASK_FOR_COLOUR}" if self._pictures() else ""
            raise NoCameraTopic(f"no depth topic ({kinds or 'depth image or PointCloud2'}){advice}")
        if sensor.preset == "auto":
            self.sensor = sensor.model_copy(update={"preset": _preset_of(depth)})
        if sensor.intensity != "ignore":
            lit = [name for name in self._images(_INTENSITY, _DEPTH, _GREYS) if name != depth]
            intensity = self._pick("intensity_topic", lambda: lit, depth or cloud)
        chosen = dict(zip(TOPIC_KEYS, (depth, intensity, info, cloud), strict=False))
        return chosen | {"input": "images" if depth else "cloud", "preset": self.sensor.preset}

    def colour_camera(self) -> dict[str, str]:
        pictures = self._named("color_topic") or self._pictures()
        if not (picture := _best(pictures, "color_topic", self.types)):
            raise NoCameraTopic("no colour topic (Image or CompressedImage)")
        # By convention its calibration lies beside it. Any other is another lens's.
        beside = picture.removesuffix("/compressed").rpartition("/")[0] + "/camera_info"
        infos = self._named("info_topic") or [n for n in self._offered("info_topic") if n == beside]
        info = _best(_closest(infos, picture), "info_topic", self.types)
        return {"color_topic": picture, "info_topic": info}

    def _offered(self, key: str) -> list[str]:
        names = (name for name, kind in sorted(self.types.items()) if kind in _TYPES[key])
        return [name for name in names if "face3d/registered/" not in name]

    def _named(self, key: str) -> list[str]:
        wanted, offered = getattr(self.sensor, key), self._offered(key)
        found = [wanted] if wanted in offered else _ending(offered, wanted)
        if wanted and not found:
            raise NoCameraTopic(f"no topic {wanted} of type {_TYPES[key][0]}, for sensor.{key}")
        return found

    def _plain(self) -> list[str]:
        return [name for name in self._offered("depth_topic") if not _words(name) & _NEITHER]

    def _images(self, words: set[str], others: set[str], encodings: tuple[str, ...]) -> list[str]:
        hinted = [name for name in self._plain() if _last_hint(name) in words]
        rest = (name for name in self._plain() if _last_hint(name) not in others)
        return hinted or [name for name in rest if self.encoding(name).lower() in encodings]

    def _pictures(self) -> list[str]:
        """What may be a colour camera's. image_transport offers every image in every packing."""
        plain = [name for name in self._plain() if not name.endswith(("/compressedDepth", "/zstd"))]
        hinted = [name for name in plain if _last_hint(name) in _COLOUR]
        rest = (name for name in plain if not _last_hint(name))
        return hinted or [name for name in rest if self.encoding(name).lower() not in _RANGES]

    def _foreign(self, name: str, beside: str) -> bool:
        """Of another camera, or of this one's colour sensor, whose pixels are not the depth's."""
        depths = (other for other in self._offered("depth_topic") if _last_hint(other) in _DEPTH)
        nearest = max((_shared(name, other) for other in depths), default=0)
        colour = _last_hint(name) in _COLOUR and not _words(beside) & (_REPROJECTED | _COLOUR)
        return bool(beside) and (colour or nearest > _shared(name, beside))

    def _pick(self, key: str, guesses: Callable[[], list[str]], beside: str = "") -> str:
        found = self._named(key)
        if not found:
            found = _closest([n for n in guesses() if not self._foreign(n, beside)], beside)
            found = _ending(found, PRESETS.get(self.sensor.preset, {}).get(key, "")) or found
        return _best(_closest(found, beside), key, self.types)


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
        moved = words & (_REPROJECTED if key == "color_topic" else _REPROJECTED | _COLOUR)
        return bool(moved), types[topic] == COMPRESSED, "rect" in words, second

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
