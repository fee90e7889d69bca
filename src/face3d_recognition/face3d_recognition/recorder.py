"""The recorder node, which `face3d record` runs. It needs no rosbag2."""

import importlib
import sys
from functools import partial
from typing import Any

from pydantic import Field
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message

from face3d.config.sensor import SensorSettings
from face3d.io.bags import recorder
from face3d.io.bags.writer import Topic
from face3d_common.diagnostics import Diagnostics, Health, Rate
from face3d_common.node import Face3dNode, run
from face3d_msgs.msg import RecognitionResult
from face3d_recognition.camera_topics import CameraTopics
from face3d_recognition.definitions import definition
from face3d_recognition.recording import TOPICS, RecordingSettings, yield_to_recognition

_QUEUE = 100  # messages a topic that may wait while this process has no CPU


class RecorderSettings(RecordingSettings):
    faces_only: bool = Field(False, description="Keep only the seconds round each visit.")
    margin: float = Field(
        3.0, ge=0.5, le=60.0, description="Seconds kept before and after a face, with faces_only."
    )


class Recorder(Face3dNode):
    def __init__(self) -> None:
        super().__init__("recorder")
        self._settings = settings = self.parameters.read(RecorderSettings)
        sensor = self.parameters.read_config(["sensor"]).sensor
        margin = settings.margin if settings.faces_only else None
        self._bag = self.cleanup.enter_context(
            recorder.Recorder(settings.bag.expanduser(), settings.max_bytes, margin=margin)
        )
        self._frames = Rate()
        self._camera = CameraTopics(self, sensor, self._subscribe)
        for name, (kind, latched) in TOPICS.items():
            topic = Topic(self.resolve_topic_name(name), kind, definition(kind), latched)
            keep = DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE
            qos = QoSProfile(depth=_QUEUE, durability=keep)
            self.create_subscription(_type(kind), name, partial(self._write, topic), qos, raw=True)
        Diagnostics(self, self._health)
        self.get_logger().info(f"recording to {settings.bag}; Ctrl-C ends it")

    def _subscribe(self, sensor: SensorSettings, types: dict[str, str]) -> None:
        topics = {name: Topic(name, kind, definition(kind)) for name, kind in types.items()}

        def receive(name: str, data: bytes) -> None:
            self._write(topics[name], data)
            if name == sensor.frame_topic:
                self._frames.tick()

        self._camera.subscribe(types, _QUEUE, receive)

    def _write(self, topic: Topic, data: bytes) -> None:
        now = self.get_clock().now().nanoseconds
        watching = self._settings.faces_only and topic.type.endswith("/RecognitionResult")
        if watching and deserialize_message(data, RecognitionResult).faces:
            self._bag.saw_face(now)
        self._bag.write(topic, now, data)

    def _health(self) -> Health:
        rate, dropped = self._frames.per_second(), self._bag.dropped
        values = {"rate_hz": rate, "frames": self._frames.count, "messages_dropped": dropped}
        error = self._camera.problem
        results = self.resolve_topic_name("face3d/results")
        if self._settings.faces_only and rate and not self.count_publishers(results):
            error = f"keeping nothing: faces_only needs the recogniser's {results}"
        slow = "the disk was too slow, and messages were dropped" if dropped else None
        return Health("recording" if rate else "waiting for frames", values, slow, error)


def _type(kind: str) -> Any:
    package, _, name = kind.split("/")
    return getattr(importlib.import_module(f"{package}.msg"), name)


def main() -> int:
    yield_to_recognition()
    return run(Recorder)


if __name__ == "__main__":
    sys.exit(main())
