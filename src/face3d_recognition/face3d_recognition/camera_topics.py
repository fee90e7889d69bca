"""Finds the camera's topics in the ROS graph, and follows them as drivers come and go."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs import msg

from face3d.config.sensor import PRESETS, TOPIC_KEYS, SensorSettings
from face3d.errors import Face3dError
from face3d.io.ros import cdr
from face3d.io.ros.packings import encoding_of
from face3d.io.ros.pairing import SILENCE
from face3d.io.ros.topic_names import camera_space
from face3d.io.ros.topics import CLOUD, COMPRESSED, IMAGE, INFO, TF, choose_topics, roles
from face3d_common.scope import Scope

_OURS = tuple(PRESETS["face3d"].values())
_COLOUR = PRESETS["face3d"]["color_topic"]
_OUTPUTS = ("/face3d/registered/", "/face3d/scene", "/face3d/annotated", "/humans/")
_FRAME_KEYS = {"depth_topic", "cloud_topic"}
_MOST_LISTED = 8


class CameraTopics:
    """Gives `on_change` the chosen topics and their types, at first and whenever they change."""

    def __init__(
        self,
        scope: Scope,
        sensor: SensorSettings,
        on_change: Callable[[SensorSettings, dict[str, str]], None],
    ) -> None:
        self._node, self._sensor, self._on_change = scope.node, sensor, on_change
        self._chosen: tuple[SensorSettings, dict[str, str], object] | None = None
        self._subscriptions = Scope(scope.node)
        self._encodings: dict[str, str] = {}
        self._probes: dict[str, Scope] = {}  # subscriptions that wait for a topic's encoding
        self._trouble: str | None = None
        self._well_at = time.monotonic()
        self._ticks = 0
        scope.every(0.1, self._tick)
        scope.cleanup.callback(self._close)

    @property
    def problem(self) -> str | None:
        """Why no topics can be chosen, once discovery has had its time."""
        return self._trouble if time.monotonic() - self._well_at > SILENCE else None

    def subscribe(
        self, types: dict[str, str], depth: int, on_message: Callable[[str, bytes], None]
    ) -> None:
        """Replace the subscriptions. `on_message` gets a topic and its message, serialised."""
        self._subscriptions.close()
        self._subscriptions = Scope(self._node)
        for topic, kind in types.items():
            self._listen(self._subscriptions, topic, kind, depth, partial(on_message, topic))

    def look(self) -> None:
        graph = self._graph()
        for topic in [t for t in self._probes if t in self._encodings or t not in graph]:
            self._probes.pop(topic).close()
        self._encodings = {t: encoding for t, encoding in self._encodings.items() if t in graph}
        wanted = self._resolved(graph)
        offered = self._offered(graph, wanted)
        try:
            # Whoever has lenses to relate publishes /tf_static, sooner or later.
            sensor = choose_topics(offered | {"/tf_static": TF}, wanted, partial(self._ask, graph))
        except Face3dError as error:
            listed = ", ".join(sorted(offered)[:_MOST_LISTED]) or "none"
            self._trouble = f"{error}; camera topics in {self._node.get_namespace()}: {listed}"
            return
        self._trouble, self._well_at = None, time.monotonic()
        types = {topic: offered[topic] for topic in roles(sensor)}
        chosen = (sensor, types, [self._policies(*item) for item in types.items()])
        if chosen != self._chosen:
            self._chosen = chosen
            self._node.get_logger().info(f"reading {', '.join(types)}")
            self._on_change(sensor, types)

    def _close(self) -> None:
        for scope in (self._subscriptions, *self._probes.values()):
            scope.close()

    def _tick(self) -> None:
        """Twice a second is enough, once there is a camera."""
        self._ticks += 1
        if self._chosen is None or self._ticks % 5 == 0:
            self.look()

    def _graph(self) -> dict[str, str]:
        """The published topics that a camera may have, with their types."""
        return {
            topic: kind
            for topic, kinds in self._node.get_topic_names_and_types()
            for kind in kinds
            if kind in (IMAGE, COMPRESSED, INFO, CLOUD) and self._node.count_publishers(topic)
        }

    def _resolved(self, graph: dict[str, str]) -> SensorSettings:
        """The settings, with the real names of the topics that they or a remapping point to."""
        sensor, resolve = self._sensor, self._node.resolve_topic_name
        update = {}
        for key in TOPIC_KEYS:
            named = getattr(sensor, key)
            usual = (PRESETS.get(preset, {}).get(key) for preset in (sensor.preset, "face3d"))
            for name in [named] if named else filter(None, usual):
                with suppress(RuntimeError):  # the end of a name need not be a valid one
                    real = resolve(name)
                    if real != resolve(name, only_expand=True) or (named and real in graph):
                        update[key] = real
        # A launch file may remap every topic, of which this camera publishes only some.
        published = {key: name for key, name in update.items() if name in graph}
        has_frames = published.keys() & _FRAME_KEYS or (
            sensor.input == "color" and "color_topic" in published
        )
        if not has_frames:
            return sensor.model_copy(update=update)
        if sensor.preset == "face3d":  # what was not remapped is still where our driver puts it
            for key, name in PRESETS["face3d"].items():
                unset = key not in _FRAME_KEYS and not getattr(sensor, key)
                if unset and resolve(name) in graph:
                    published.setdefault(key, resolve(name))
        return sensor.model_copy(update=dict.fromkeys(update, "") | published)

    def _offered(self, graph: dict[str, str], sensor: SensorSettings) -> dict[str, str]:
        """Those of the graph that may be this node's camera."""
        node = self._node
        named = [name for key in TOPIC_KEYS if (name := getattr(sensor, key))]
        expanded = (node.resolve_topic_name(name, only_expand=True) for name in _OURS)
        ours = {name: graph[name] for name in expanded if name in graph}
        if not named and sensor.preset in ("auto", "face3d"):
            # Our depth camera does not hide a webcam beside it.
            fit = sensor.input != "color" or any(name.endswith(_COLOUR) for name in ours)
            if (ours and fit) or sensor.preset == "face3d":
                return ours
        # Our driver in another namespace is another camera, or a replay. It has to be named.
        places = [node.get_namespace().rstrip("/") + "/"]
        places += [camera_space(name) for name in named if name.startswith("/")]
        return {
            topic: kind
            for topic, kind in graph.items()
            if topic.startswith(tuple(places))
            and not any(output in topic for output in _OUTPUTS)
            and (named or not topic.endswith(_OURS))
        }

    def _ask(self, graph: dict[str, str], topic: str) -> str:
        """An image topic's encoding; empty until one of its messages has been seen."""

        def learn(data: bytes) -> None:
            with suppress(Face3dError):
                self._encodings[topic] = encoding_of(cdr.deserialize(data, graph[topic]))

        if topic not in self._encodings and topic not in self._probes:
            self._probes[topic] = Scope(self._node)
            self._listen(self._probes[topic], topic, graph[topic], 1, learn)
        return self._encodings.get(topic, "")

    def _listen(
        self, scope: Scope, topic: str, kind: str, depth: int, receive: Callable[[bytes], None]
    ) -> None:
        qos = QoSProfile(depth=depth, **self._policies(topic, kind))
        scope.subscribe(getattr(msg, kind.rpartition("/")[2]), topic, receive, qos, raw=True)

    def _policies(self, topic: str, kind: str) -> dict[str, Any]:
        """The best QoS that every publisher of `topic` offers."""
        publishers = self._node.get_publishers_info_by_topic(self._node.resolve_topic_name(topic))
        offers = [publisher.qos_profile for publisher in publishers]
        policies = {}
        # Reliable if it can be: a stock DDS loses most large messages under best effort.
        if any(offer.reliability != ReliabilityPolicy.RELIABLE for offer in offers):
            policies["reliability"] = ReliabilityPolicy.BEST_EFFORT
        # Some drivers send their calibration once. An old image, though, is no news.
        if kind == INFO and all(o.durability == DurabilityPolicy.TRANSIENT_LOCAL for o in offers):
            policies["durability"] = DurabilityPolicy.TRANSIENT_LOCAL
        return policies
