"""Picks a camera's topics from those of a bag or of the running ROS graph."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from face3d.config.sensor import PRESETS, TOPIC_KEYS, SensorSettings
from face3d.errors import Face3dError
from face3d.io.ros import topic_names as names
from face3d.io.ros.topic_names import closest, ending, last_hint, shared, unpacked, words

IMAGE, COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
INFO, CLOUD = "sensor_msgs/msg/CameraInfo", "sensor_msgs/msg/PointCloud2"
TF = "tf2_msgs/msg/TFMessage"

_TYPES = {key: (INFO,) if "info" in key else (IMAGE, COMPRESSED) for key in TOPIC_KEYS}
_TYPES["cloud_topic"] = (CLOUD,)
_RANGES, _GREYS = ("16uc1", "32fc1"), ("mono8", "mono16", "8uc1")  # encodings
_INTENSITY = names.INFRARED | names.GREY
# Best first. `compressed` is JPEG unless it was set otherwise, which ruins depth.
_DEPTH_PACKINGS = ("", "compressedDepth", "zstd", "compressed")
_PACKINGS = ("", "compressed", "zstd", "compressedDepth")
_ASK_FOR_COLOUR = "colour alone is read only with input color, which lets a picture pass for a face"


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
    return sensor.model_copy(update=dict.fromkeys(TOPIC_KEYS, "") | chosen).with_preset()


def roles(sensor: SensorSettings) -> dict[str, str]:
    """Topic -> its key less `_topic`, for settings from `choose_topics`."""
    topics = {key.removesuffix("_topic"): getattr(sensor, key) for key in TOPIC_KEYS}
    return {topic: role for role, topic in topics.items() if topic}


def static_transforms(types: Mapping[str, str]) -> list[str]:
    return [name for name, kind in types.items() if kind == TF and name.endswith("tf_static")]


@dataclass
class _Offer:
    types: Mapping[str, str]
    sensor: SensorSettings
    encoding: Callable[[str], str]

    def depth_camera(self) -> dict[str, str]:
        sensor, wants = self.sensor, self.sensor.input
        if wants == "auto" and bool(sensor.cloud_topic) != bool(sensor.depth_topic):
            wants = "cloud" if sensor.cloud_topic else "images"
        depth = cloud = info = ""
        if wants != "cloud":
            depth = self._pick("depth_topic", self._depths)
        if depth:
            info = self._pick("info_topic", lambda: self._depth_infos(depth), depth)
            if not info and wants == "auto" and self._offered("cloud_topic"):
                depth = ""  # a cloud needs no calibration
        if not depth and wants != "images":
            cloud = self._pick("cloud_topic", lambda: self._offered("cloud_topic"))
        if not (depth or cloud):
            kinds = {"images": "depth image", "cloud": "PointCloud2"}.get(wants)
            advice = f"; {_ASK_FOR_COLOUR}" if self._pictures() else ""
            raise NoCameraTopic(f"no depth topic ({kinds or 'depth image or PointCloud2'}){advice}")
        if sensor.preset == "auto":
            self.sensor = sensor.model_copy(update={"preset": _preset_of(depth)})
        chosen = {"depth_topic": depth, "info_topic": info, "cloud_topic": cloud}
        chosen |= self._beside(depth or cloud, info)
        # A cloud leaves it open, since its driver shows only in its messages.
        preset = self.sensor.preset if depth or sensor.preset != "auto" else "auto"
        return chosen | {"input": "images" if depth else "cloud", "preset": preset}

    def colour_camera(self) -> dict[str, str]:
        pictures = self._named("color_topic") or self._pictures()
        if not (picture := _one(pictures, "color_topic")):
            raise NoCameraTopic("no colour topic (Image or CompressedImage)")
        # By convention its calibration lies beside it. Any other is another lens's.
        beside, offered = unpacked(picture).rpartition("/")[0], self._offered("info_topic")
        usual = [f"{beside}/color/camera_info"] * picture.endswith("tof/image_color")
        usual = [name for name in (*usual, f"{beside}/camera_info") if name in offered]
        infos = self._named("color_info_topic") or self._named("info_topic") or usual[:1]
        return {"color_topic": picture, "info_topic": _one(closest(infos, picture), "info_topic")}

    def _beside(self, depth: str, info: str) -> dict[str, str]:
        """The images that go with `depth`, and their calibrations where those are not `info`."""
        colour = "" if self.sensor.color == "ignore" else self._colour(depth)
        intensity = ""
        if self.sensor.intensity != "ignore":
            intensity = self._pick("intensity_topic", lambda: self._lit(depth, colour), depth)
        chosen = {"intensity_topic": intensity, "color_topic": colour * (colour != intensity)}
        for role in ("intensity", "color"):
            if image := chosen[f"{role}_topic"]:
                own = self._own_info(f"{role}_info_topic", image, depth)
                chosen[f"{role}_info_topic"] = own * (own not in (info, *chosen.values()))
        return chosen

    def _offered(self, key: str) -> list[str]:
        offered = (name for name, kind in sorted(self.types.items()) if kind in _TYPES[key])
        return [name for name in offered if "face3d/registered/" not in name]

    def _named(self, key: str) -> list[str]:
        wanted, offered = getattr(self.sensor, key), self._offered(key)
        found = [wanted] if wanted in offered else ending(offered, wanted)
        if wanted and not found:
            raise NoCameraTopic(f"no topic {wanted} of type {_TYPES[key][0]}, for sensor.{key}")
        return found

    def _plain(self) -> list[str]:
        """image_transport offers every image in every packing, even those that cannot hold it."""
        offered = self._offered("depth_topic")
        plain = [
            name for name in offered if name == unpacked(name) or unpacked(name) not in offered
        ]
        return [name for name in plain if not words(name) & names.NEITHER]

    def _images(self, hints: frozenset[str], encodings: tuple[str, ...], space: str) -> list[str]:
        inside = [name for name in self._plain() if name.startswith(space)]
        hinted = [name for name in self._plain() if last_hint(name) in hints]
        return hinted or [
            n for n in inside if not last_hint(n) and self.encoding(n).lower() in encodings
        ]

    def _depths(self) -> list[str]:
        depths = self._images(names.DEPTH, _RANGES, "")
        moved = [name for name in depths if words(name) & names.COLOUR]
        lit = any(last_hint(name) in names.INFRARED for name in self._plain())
        # With nothing to say where the colour lens lies, only depth that was moved to it fits it.
        return moved if moved and not lit and not static_transforms(self.types) else depths

    def _depth_infos(self, depth: str) -> list[str]:
        infos = closest([n for n in self._offered("info_topic") if self._kin(n, depth)], depth)
        coloured = [name for name in infos if last_hint(name) in names.COLOUR]
        if names.on_colour_lens(depth.removeprefix(names.camera_space(depth))):
            return coloured or infos
        infos = [name for name in infos if name not in coloured or words(depth) & names.COLOUR]
        return [name for name in infos if last_hint(name) not in _INTENSITY] or infos

    def _lit(self, depth: str, colour: str) -> list[str]:
        def visible_light(name: str) -> bool:
            """A grey copy of a colour image, as image_proc and the ZED publish."""
            own = words(name.removeprefix(names.camera_space(depth)))
            return bool(colour and own & names.GREY and own & (names.COLOUR | {"left", "right"}))

        lit = self._images(_INTENSITY, _GREYS, names.camera_space(depth))
        return [name for name in lit if name != depth and not visible_light(name)]

    def _pictures(self, space: str = "") -> list[str]:
        """What may be a colour camera's."""
        plain = [n for n in self._plain() if names.packing(n) != "compressedDepth"]
        plain = [name for name in plain if name.startswith(space)]
        hinted = [name for name in plain if last_hint(name) in names.COLOUR]
        rest = (name for name in plain if not last_hint(name))
        return hinted or [name for name in rest if self.encoding(name).lower() not in _RANGES]

    def _colour(self, depth: str) -> str:
        """Of the camera with this depth. It is not needed, so doubt is no reason to stop."""
        space = names.camera_space(depth)

        def fits(name: str) -> bool:
            folder, _, rest = unpacked(name).removeprefix(space).partition("/")
            # At the root, the folders are other cameras unless they are named for a stream.
            inside = space != "/" or not rest or words(folder) & names.COLOUR
            coloured = last_hint(name) or self.encoding(name).lower() not in ("", *_GREYS)
            return bool(inside and name != depth and self._kin(name, depth) and coloured)

        found = self._named("color_topic") or list(filter(fits, self._pictures(space)))
        return min(closest(found, depth), key=lambda name: _rank(name, "color_topic"), default="")

    def _own_info(self, key: str, image: str, depth: str) -> str:
        offered = self._offered(key)
        usual = ending(offered, PRESETS.get(self.sensor.preset, {}).get(key, ""))
        found = (
            self._named(key)
            or [name for name in usual if name.startswith(names.camera_space(depth))]
            or [name for name in offered if shared(name, image) > shared(name, depth)]
        )
        return min(closest(found, image), key=len, default="")

    def _kin(self, name: str, beside: str) -> bool:
        """No other camera's depth lies nearer to it."""
        depths = (
            other for other in self._offered("depth_topic") if last_hint(other) in names.DEPTH
        )
        return max((shared(name, other) for other in depths), default=0) <= shared(name, beside)

    def _pick(self, key: str, guesses: Callable[[], list[str]], beside: str = "") -> str:
        found = self._named(key)
        if not found:
            found = closest([n for n in guesses() if not beside or self._kin(n, beside)], beside)
            found = ending(found, PRESETS.get(self.sensor.preset, {}).get(key, "")) or found
        return _one(closest(found, beside), key)


def _rank(topic: str, key: str) -> tuple[int, ...]:
    """The rawest of one camera's topics comes first."""
    said, name = words(topic), unpacked(topic)
    moved = said & (names.REPROJECTED if key == "color_topic" else names.REPROJECTED | names.COLOUR)
    second = key not in ("depth_topic", "cloud_topic") and names.is_right_imager(name)
    second |= bool(re.search("(_[1-9]|mono8)$", name))
    side = key == "color_topic" and bool(said & {"left", "stereo"})
    order = _DEPTH_PACKINGS if key == "depth_topic" else _PACKINGS
    return bool(moved), second, side, order.index(names.packing(topic)), "rect" in said


def _one(topics: list[str], key: str) -> str:
    """The best of them. Between cameras it does not guess."""
    least = min((_rank(topic, key) for topic in topics), default=())
    best = [topic for topic in topics if _rank(topic, key) == least]
    if len(best) > 1:
        raise Face3dError(f"several topics fit: {', '.join(best)}; name one as sensor.{key}")
    return best[0] if best else ""


def _preset_of(depth: str) -> str:
    # Not by a cloud's name: `point_cloud` is too common to stand for one driver.
    if re.match(r"/device_\d+/sensor_\d+/Depth_", depth):  # librealsense's own recording
        return "realsense"
    for name, preset in PRESETS.items():
        if ending([depth], preset.get("depth_topic", "")):
            return name
    return "none"
