"""The recogniser's picture, faces and health, subscribed to only while a page asks for them."""

import threading
import time
from collections import deque
from dataclasses import replace
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage

from face3d.console.robot import FaceInView, State, View
from face3d.errors import Face3dError
from face3d_common.node import Face3dNode
from face3d_common.scope import Scope
from face3d_msgs.msg import RecognitionResult

_LEASE = 3.0  # seconds after the last request for which the subscriptions stay
_WAIT = 0.5  # seconds that a request waits for a new picture
_SILENCE = 3.5  # seconds without a diagnostic after which a node is taken to be gone
_STILL = 2.0  # seconds after which a picture is no longer live
_RESULTS = 30  # that are kept, since a picture is drawn after its result is sent
_MOST_TRACKS = 1000
# A console that falls behind loses messages, and never holds up the recogniser.
_LOSSY = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)


class Watch:
    def __init__(self, node: Face3dNode) -> None:
        self._node = node
        self._changed = threading.Condition()
        self._scope: Scope | None = None
        self._asked = self._since = self._answered = self._drawn = 0.0
        self._results: deque[Any] = deque(maxlen=_RESULTS)
        self._ids: dict[int, str] = {}  # of each track, as it was last seen
        self._health: dict[str, tuple[float, Any]] = {}  # by node, with the time it came
        self._newest = View(State.WATCHING)
        node.every(1.0, self._lapse)

    def view(self, after: int) -> View:
        with self._changed:
            self._renew()
            self._changed.wait_for(lambda: self._has_news(after), _WAIT)
            state, trouble, values = self._state()
            shown = self._newest if self._has_news(after) else View(state, number=after)
        rate, gallery = float(values.get("rate_hz", 0)), values.get("gallery", "")
        return replace(shown, state=state, trouble=trouble, rate=rate, gallery=gallery)

    def track_of(self, face: str) -> int:
        """Tracks count from 1 again after a restart, so an old page's number may be another's."""
        with self._changed:
            self._forget_after_a_gap()
            for track, known in self._ids.items():
                if known == face:
                    return track
        raise Face3dError("that face is no longer followed; tap it again")

    def _forget_after_a_gap(self) -> None:
        if time.monotonic() - self._answered > _STILL:
            self._ids.clear()

    def _has_news(self, after: int) -> bool:
        return self._newest.number != after and time.monotonic() - self._drawn < _STILL

    def _state(self) -> tuple[State, str, dict[str, str]]:
        now, own, driver = time.monotonic(), self._status("recognizer"), self._status("tof_driver")
        live = now - self._drawn < _STILL
        if own is None:
            waiting = State.CONNECTING if now - self._since < _SILENCE else State.ABSENT
            return State.WATCHING if live else waiting, "", {}
        values = {pair.key: pair.value for pair in own.values}
        if own.message == "inactive":
            return State.PAUSED, "", values
        if live or float(values.get("rate_hz", 0)):
            return State.WATCHING, _trouble(own), values
        # Without frames, the driver knows more of the cause.
        cause = f". The camera's driver says: {driver.message}" if driver else ""
        return State.BLIND, own.message + cause, values

    def _status(self, name: str) -> Any:
        came, status = self._health.get(self._node.frame_name(name), (0.0, None))
        return status if time.monotonic() - came < _SILENCE else None

    def _renew(self) -> None:
        self._asked = time.monotonic()
        if self._scope is None:
            self._scope, self._since = Scope(self._node), self._asked
            for kind, topic, receive in (
                (RecognitionResult, "face3d/results", self._on_result),
                (CompressedImage, "face3d/annotated/compressed", self._on_picture),
                (DiagnosticArray, "/diagnostics", self._on_health),
            ):
                self._scope.subscribe(kind, topic, receive, _LOSSY)

    def _lapse(self) -> None:
        with self._changed:
            if self._scope and time.monotonic() - self._asked > _LEASE:
                self._scope.close()
                self._scope, self._newest = None, View(State.WATCHING, number=self._newest.number)
                for seen in (self._results, self._ids, self._health):
                    seen.clear()

    def _on_result(self, result: Any) -> None:
        with self._changed:
            self._forget_after_a_gap()
            self._answered = time.monotonic()
            self._results.append(result)
            for face in result.faces:
                self._ids.pop(face.track, None)
                self._ids[face.track] = face.id
            while len(self._ids) > _MOST_TRACKS:
                del self._ids[next(iter(self._ids))]

    def _on_picture(self, picture: Any) -> None:
        with self._changed:
            # Only with its own result, or a tap could land on another face than it shows.
            for result in reversed(self._results):
                if result.header.stamp == picture.header.stamp:
                    faces = [_in_view(face, *result.image_size) for face in result.faces]
                    number, data = self._newest.number + 1, picture.data.tobytes()
                    self._newest = View(State.WATCHING, number=number, picture=data, faces=faces)
                    self._drawn = time.monotonic()
                    self._changed.notify_all()
                    return

    def _on_health(self, report: Any) -> None:
        with self._changed:
            self._health |= {status.name: (time.monotonic(), status) for status in report.status}


def _trouble(status: Any) -> str:
    return str(status.message) if status.level != DiagnosticStatus.OK else ""


def _in_view(face: Any, width: int, height: int) -> FaceInView:
    x, y, across, down = map(float, face.box / (width, height, width, height))
    return FaceInView(face.id, face.status, face.name, face.reason, (x, y, across, down))
