"""Finds the camera's topics in the ROS graph, and follows them as drivers come and go."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs import msg

from face3d.errors import Face3dError
from face3d.io.pairing import SILENCE
from face3d.io.sensor import PRESETS, TOPIC_KEYS, SensorSettings
from face3d.io.topics import CLOUD, COMPRESSED, IMAGE, INFO, choose_topics, roles
from face3d_driver.ros.node import Face3dNode

_OURS = tuple(PRESETS["face3d"].values())
_COLOUR = PRESETS["face3d"]["color_topic"]
_OUTPUTS = ("/face3d/registered/", "/face3d/scene", "/face3d/annotated", "/humans/")
_MOST_LISTED = 8


class CameraTopics:
    """Gives `on_change` the chosen topics and their types, at first and whenever they change."""

    def __init__(
        self,
        node: Face3dNode,
        sensor: SensorSettings,
        on_change: Callable[[SensorSettings, dict[str, str]], None],
    ) -> None:
        self._node, self._sensor, self._on_change = node, sensor, on_change
        self._chosen: tuple[SensorSettings, dict[str, str], object] | None = None
        self._subscriptions: list[Any] = []
        self._trouble: str | None = None
        self._well_at = time.monotonic()
        self._ticks = 0
        node.every(0.1, self._tick)

    @property
    def problem(self) -> str | None:
        """Why no topics can be chosen, once discovery has had its time."""
        return self._trouble if time.monotonic() - self._well_at > SILENCE else None

    def subscribe(
        self, types: dict[str, str], depth: int, on_message: Callable[[str, bytes], None]
    ) -> None:
        """Replace the subscriptions. `on_message` gets a topic and its message, serialised."""
        while self._subscriptions:
            self._node.destroy_subscription(self._subscriptions.pop())
        for topic, kind in types.items():
            subscription = self._node.create_subscription(
                getattr(msg, kind.rpartition("/")[2]),
                topic,
                partial(on_message, topic),
                QoSProfile(depth=depth, **self._policies(topic, kind)),
                event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
                raw=True,
            )
            self._subscriptions.append(subscription)

    def look(self) -> None:
        offered = self._offered()
        try:
            sensor = choose_topics(offered, self._sensor)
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

    def _tick(self) -> None:
        """Twice a second is enough, once there is a camera."""
        self._ticks += 1
        if self._chosen is None or self._ticks % 5 == 0:
            self.look()

    def _offered(self) -> dict[str, str]:
        """The published topics that may be this node's camera, with their types."""
        node = self._node
        graph = {
            topic: kind
            for topic, kinds in node.get_topic_names_and_types()
            for kind in kinds
            if kind in (IMAGE, COMPRESSED, INFO, CLOUD) and node.count_publishers(topic)
        }
        named = [name for key in TOPIC_KEYS if (name := getattr(self._sensor, key))]
        if not named and self._sensor.preset in ("auto", "face3d"):
            ours = {
                node.resolve_topic_name(name, only_expand=True): graph[remapped]
                for name in _OURS
                if (remapped := node.resolve_topic_name(name)) in graph
            }
            # Our depth camera does not hide a webcam beside it.
            fit = self._sensor.input != "color" or any(name.endswith(_COLOUR) for name in ours)
            if (ours and fit) or self._sensor.preset == "face3d":
                return ours
        # Our driver in another namespace is another camera, or a replay. It has to be named.
        places = [node.get_namespace().rstrip("/") + "/"]
        places += [name.rpartition("/")[0] + "/" for name in named if name.startswith("/")]
        return {
            topic: kind
            for topic, kind in graph.items()
            if topic.startswith(tuple(places))
            and not any(output in topic for output in _OUTPUTS)
            and (named or not topic.endswith(_OURS))
        }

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
