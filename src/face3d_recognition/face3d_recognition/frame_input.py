"""The newest frame of the camera's topics, or the reason why there is none."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from builtin_interfaces.msg import Time
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from face3d.config.sensor import SensorSettings
from face3d.errors import Face3dError
from face3d.files import about
from face3d.frame import Frame
from face3d.io.ros import cdr
from face3d.io.ros.codec import Decoder, Repeated
from face3d.io.ros.pairing import SILENCE, Capture, Pairer
from face3d.io.ros.topics import TF, roles
from face3d.io.ros.transforms import StaticTransforms
from face3d_common.messages import STATIC_TF
from face3d_common.scope import Scope
from face3d_recognition.camera_topics import CameraTopics
from face3d_recognition.mailbox import Mailbox

_QUEUE = 4  # messages a topic, so that the parts of a frame can still be paired after a stall


@dataclass(frozen=True, eq=False)
class Arrival:
    frame: Frame
    header: Any
    time: float  # on the monotonic clock; a camera's stamps may follow a clock of its own


class FrameInput:
    """Pairs messages on the node's thread, and decodes only the newest, on the caller's."""

    def __init__(self, scope: Scope, sensor: SensorSettings) -> None:
        self._sensor = sensor
        self.refused = 0
        self._unstamped = False
        self._refusal = (-SILENCE, "")
        self._newest = Mailbox[tuple[Capture, Decoder, float]]()
        self._pairer: Pairer | None = None
        self._left_out = (-SILENCE, "")
        self._links = StaticTransforms()
        scope.subscribe(TFMessage, "/tf_static", self._link, STATIC_TF, raw=True)

    def activate(self, scope: Scope) -> None:
        scope.cleanup.callback(self._forget)
        self._topics = CameraTopics(scope, self._sensor, self._subscribe)
        self._topics.look()  # discovery has had the whole warm-up

    @property
    def dropped(self) -> int:
        """Frames that a newer one overtook."""
        return self._newest.dropped

    def problem(self) -> str | None:
        now, (then, refusal) = time.monotonic(), self._refusal
        if now - then < SILENCE:
            return f"a frame was refused: {refusal}"
        missing = self._topics.problem or (self._pairer.problem(now) if self._pairer else None)
        then, left_out = self._left_out
        return missing or (left_out if now - then < 1.0 else None)

    def take(self) -> Arrival | None:
        """Waits for a moment."""
        if (newest := self._newest.take()) is None:
            return None
        capture, decoder, arrived = newest
        try:
            frame = decoder.decode(capture)
        except Repeated:
            return None
        except Face3dError as error:
            self.refuse(str(error))
            return None
        if decoder.left_out:
            self._left_out = (time.monotonic(), decoder.left_out)
        given = capture.header
        stamp = Time(sec=given.stamp.sec, nanosec=given.stamp.nanosec)
        unstamped, self._unstamped = self._unstamped, not frame.stamp
        if unstamped and self._unstamped:  # the driver leaves its stamps empty; tracks need time
            frame = replace(frame, stamp=arrived)
        return Arrival(frame, Header(stamp=stamp, frame_id=given.frame_id), arrived)

    def refuse(self, cause: str) -> None:
        self.refused += 1
        self._refusal = (time.monotonic(), cause)

    def _forget(self) -> None:
        """A frame from before a pause is no news after it."""
        self._pairer = None
        self._newest.clear()

    def _link(self, data: bytes) -> None:
        with suppress(Face3dError):
            self._links.add(cdr.deserialize(data, TF))

    def _subscribe(self, sensor: SensorSettings, types: dict[str, str]) -> None:
        self._pairer = pairer = Pairer(sensor, links=self._links)
        decoder, role_of = Decoder(sensor), roles(sensor)

        def receive(topic: str, data: bytes) -> None:
            now = time.monotonic()
            try:
                # As a bag's are. rclpy would copy the pixels, and die of a malformed message.
                with about(topic):
                    message = cdr.deserialize(data, types[topic])
            except Face3dError as error:
                self.refuse(str(error))
                return
            for capture in pairer.add(role_of[topic], message, now):
                self._newest.put((capture, decoder, now))

        self._topics.subscribe(types, _QUEUE, receive)
