"""Blocking calls from the web server's threads, which end when the other node does."""

import threading
import time
from collections.abc import Callable
from typing import Any

from face3d.errors import Face3dError
from face3d_common.node import Face3dNode

_NOT_RUNNING = "the recogniser is not running, or is still starting"
_DISCOVERY, _PATIENCE = 2.0, 60.0  # seconds for a server to be found, and to do its work
_PULSE = 8.0  # seconds for an answer that takes no work
_STEP = 0.1


class Calls:
    def __init__(self, node: Face3dNode, pulse: Any) -> None:
        """`pulse` is the client of a service that the recogniser answers at once."""
        self._node, self._pulse = node, pulse

    def call(self, client: Any, **fields: Any) -> Any:
        # The services of a node that crashed look ready for a while, and swallow requests.
        try:
            self._call(self._pulse, _PULSE)
        except Face3dError:
            raise Face3dError(_NOT_RUNNING) from None
        return self._call(client, _PATIENCE, **fields)

    def _call(self, client: Any, patience: float, /, **fields: Any) -> Any:
        self.find(client.service_is_ready)
        future = client.call_async(client.srv_type.Request(**fields))
        try:
            return self.result(future, client.service_is_ready, patience=patience)
        finally:
            client.remove_pending_request(future)

    def send(self, request: Callable[[], Any], is_there: Callable[[], bool]) -> Any:
        """Call one of an action's `*_async` methods, and return its future.

        rclpy drops an answer that comes before it has noted the request, so the thread that takes
        the answers sends it.
        """
        return self.result(self._node.executor.create_task(request), is_there)

    def ask(self, request: Callable[[], Any], is_there: Callable[[], bool]) -> Any:
        return self.result(self.send(request, is_there), is_there)

    def find(self, is_there: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _DISCOVERY
        while not is_there():
            if time.monotonic() > deadline or self._node.stopping.wait(_STEP):
                raise Face3dError(_NOT_RUNNING)

    def result(
        self,
        future: Any,
        is_there: Callable[[], bool],
        meanwhile: Callable[[], None] = lambda: None,
        patience: float = _PATIENCE,
    ) -> Any:
        answered, deadline = threading.Event(), time.monotonic() + patience
        future.add_done_callback(lambda _: answered.set())
        while not (future.done() or answered.wait(_STEP)):
            meanwhile()
            if self._node.stopping.is_set() or not is_there() or time.monotonic() > deadline:
                raise Face3dError("the recogniser did not answer; see whether this was done")
        return future.result()
