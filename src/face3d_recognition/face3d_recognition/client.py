"""Talks to running face3d nodes from an ordinary program, with blocking calls."""

import os
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from face3d.errors import Face3dError
from face3d.io.sources import read_frames
from face3d_common import network
from face3d_msgs.action import GuidedEnroll

Found = TypeVar("Found")
_SILENCE = 2.0  # seconds


class Client:
    """A node of its own, spun on a thread. Relative names are in `namespace`."""

    def __init__(
        self, namespace: str = "", domain: int | None = None, patience: float = 10.0
    ) -> None:
        """`patience` is how many seconds it waits for a node to appear or to answer."""
        network.configure()
        self.patience = patience
        self.check: Callable[[], object] = lambda: None  # may raise, to end any wait early
        self._context = rclpy.Context()
        rclpy.init(
            args=[],
            context=self._context,
            domain_id=domain,
            signal_handler_options=SignalHandlerOptions.NO,
        )
        self.node = rclpy.create_node(
            f"face3d_client_{os.getpid()}",
            namespace=namespace,
            context=self._context,
            start_parameter_services=False,
        )
        self._services: dict[str, Any] = {}
        self._action: Any = None
        self._health: Any = None  # a subscription
        self._playing = False  # as the driver last said
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._thread = threading.Thread(target=self._executor.spin, daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._executor.shutdown(self.patience)
        self._thread.join(self.patience)
        self.node.destroy_node()
        self._context.try_shutdown()

    def wait(self, condition: Callable[[], Found], what: str, extra: float = 0.0) -> Found:
        """The first true value of `condition`. `what` completes "gave up waiting for"."""
        deadline = time.monotonic() + self.patience + extra
        while not (found := condition()):
            self.check()
            if time.monotonic() > deadline:
                raise Face3dError(f"gave up waiting for {what}")
            time.sleep(0.02)
        return found

    def listen(self, kind: Any, topic: str, qos: Any = 1000) -> list[Any]:
        """A list that gathers the topic's messages, once the topic has a publisher."""
        messages: list[Any] = []
        subscription = self.node.create_subscription(kind, topic, messages.append, qos)
        self.wait(subscription.get_publisher_count, f"a publisher of {subscription.topic_name}")
        return messages

    def send(self, kind: Any, service: str, **fields: Any) -> Any:
        """Send a request, and return the future of its response."""
        if service not in self._services:
            self._services[service] = self.node.create_client(kind, service)
        client = self._services[service]
        self.wait(client.service_is_ready, f"the service {service}")
        return client.call_async(kind.Request(**fields))

    def result(self, future: Any, extra: float = 0.0) -> Any:
        self.wait(future.done, "an answer", extra)
        return future.result()

    def call(self, kind: Any, service: str, **fields: Any) -> Any:
        return self.result(self.send(kind, service, **fields))

    def play(self, source: Path | str) -> None:
        """Have the driver play a recording or bag from its start."""
        value = Parameter("source", value=str(source)).to_parameter_msg()
        (answer,) = self.call(
            SetParameters, "tof_driver/set_parameters", parameters=[value]
        ).results
        if not answer.successful:
            raise Face3dError(answer.reason)

    def watch(self, source: Path, results: list[Any]) -> list[Any]:
        """Play `source` to its end, and return the part of `results` that answers it."""
        first, frames = len(results), read_frames(source).count
        self._health = self._health or self.node.create_subscription(
            DiagnosticArray, "/diagnostics", self._note_driver, 100
        )
        self.play(source)
        self.wait(lambda: len(results) > first, f"an answer to {source}")
        count, changed = first, time.monotonic()
        while count < first + frames:
            if count != len(results):
                count, changed = len(results), time.monotonic()
            # If a frame was skipped, only silence tells that it is over; but a stall is silent too.
            if time.monotonic() - changed > (self.patience if self._playing else _SILENCE):
                break
            time.sleep(0.1)
        return results[first:]

    def _note_driver(self, report: Any) -> None:
        for status in report.status:
            if f"/{status.name}" == self.node.resolve_topic_name("tof_driver"):
                self._playing = status.message == "playing"

    def guide(self, on_hint: Callable[[Any], object], **fields: Any) -> Any:
        """Start a guided enrolment, and return its goal handle."""
        name = "face3d/guided_enroll"
        self._action = self._action or ActionClient(self.node, GuidedEnroll, name)
        self.wait(
            self._action.server_is_ready,
            f"{self.node.resolve_topic_name(name)}: is the recogniser running?",
        )
        goal = GuidedEnroll.Goal(**fields)
        send = partial(self._action.send_goal_async, goal, lambda told: on_hint(told.feedback))
        return self.result(self.ask(send))

    def ask(self, send: Callable[[], Any]) -> Any:
        """Call one of an action's `*_async` methods, and return its future.

        rclpy notes such a request only after it is sent, and drops an answer that comes first. So
        it is sent from the thread that takes the answers.
        """
        return self.result(self._executor.create_task(send))
