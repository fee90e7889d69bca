"""A node's health, once a second on /diagnostics (REP 107), and in the log when it changes."""

import re
import socket
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from face3d_common.node import Face3dNode

_REPEAT = 60.0  # seconds before the log names the same trouble again
_QUIET = 2.5  # and before it names another


@dataclass(frozen=True)
class Health:
    summary: str  # what the node does when all is well
    values: Mapping[str, object] = field(default_factory=dict)
    warning: str | None = None
    error: str | None = None


class Diagnostics:
    def __init__(self, node: Face3dNode, check: Callable[[], Health]) -> None:
        self._node, self._check = node, check
        self._publisher = node.publisher(DiagnosticArray, "/diagnostics")
        self._logged: str | None = None
        self._logged_at = -_REPEAT
        node.every(1.0, self._publish)

    def _publish(self) -> None:
        health = self._check()
        trouble = health.error or health.warning
        level = DiagnosticStatus.WARN if health.warning else DiagnosticStatus.OK
        status = DiagnosticStatus(
            level=DiagnosticStatus.ERROR if health.error else level,
            name=self._node.get_fully_qualified_name().lstrip("/"),
            message=trouble or health.summary,
            hardware_id=socket.gethostname(),
            values=[KeyValue(key=key, value=str(value)) for key, value in health.values.items()],
        )
        array = DiagnosticArray(status=[status])
        array.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(array)
        self._log(trouble, health.summary)

    def _log(self, trouble: str | None, summary: str) -> None:
        now = time.monotonic()
        kind = trouble and re.sub(r"\d+", "", trouble)  # a count that grows is no news
        if trouble and now - self._logged_at > (_REPEAT if kind == self._logged else _QUIET):
            self._node.get_logger().warning(trouble)
            self._logged, self._logged_at = kind, now
        elif self._logged and not trouble:
            self._node.get_logger().info(summary)
            self._logged = None


class Rate:
    """Counts events on one thread, and tells another how many came a second since it last asked."""

    def __init__(self) -> None:
        self.count = 0
        self._last = (0, time.monotonic())

    def tick(self) -> None:
        self.count += 1

    def per_second(self) -> float:
        (count, then), self._last = self._last, (self.count, time.monotonic())
        return round((self._last[0] - count) / (self._last[1] - then), 1)
