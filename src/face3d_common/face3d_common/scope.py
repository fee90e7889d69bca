"""Threads, timers and topics that end together: with their node, or with a state of its life."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from rclpy.clock import Clock, ClockType
from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks

if TYPE_CHECKING:
    from face3d_common.node import Face3dNode

_PATIENCE = 4.0  # seconds for a thread to end; launch allows five before it escalates


class Scope:
    def __init__(self, node: "Face3dNode") -> None:
        self.node = node
        self.stopping = threading.Event()
        self.cleanup = ExitStack()  # unwinds once the threads have ended
        self._threads: list[threading.Thread] = []

    def publisher(self, kind: Any, topic: str, qos: Any = 10) -> Any:
        """Without rclpy's QoS event handler, which the executor would poll for every message."""
        events = PublisherEventCallbacks(use_default_callbacks=False)
        publisher = self.node.create_publisher(kind, topic, qos, event_callbacks=events)
        self.cleanup.callback(self.node.destroy_publisher, publisher)
        return publisher

    def subscribe(
        self, kind: Any, topic: str, receive: Callable[[Any], object], qos: Any, raw: bool = False
    ) -> None:
        events = SubscriptionEventCallbacks(use_default_callbacks=False)
        subscription = self.node.create_subscription(
            kind, topic, receive, qos, event_callbacks=events, raw=raw
        )
        self.cleanup.callback(self.node.destroy_subscription, subscription)

    def every(self, seconds: float, callback: Callable[[], None]) -> Any:
        """A timer that goes on while simulated time stands still."""
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        timer = self.node.create_timer(seconds, callback, clock=steady)
        self.cleanup.callback(self.node.destroy_timer, timer)
        return timer

    def start_thread(self, work: Callable[[], object]) -> None:
        """Run `work` until it sees `stopping`. If it fails, so does the node, to be respawned."""

        def guarded() -> None:
            try:
                work()
            except Exception as error:  # noqa: BLE001
                if not self.stopping.is_set():
                    self.node.fail(error)

        self._threads.append(threading.Thread(target=guarded, daemon=True))
        self._threads[-1].start()

    def close(self) -> None:
        self.stopping.set()
        for thread in self._threads:
            thread.join(_PATIENCE)
            # Only a node that is ending can leave a thread behind: no successor will meet it.
            while thread.is_alive() and not self.node.stopping.is_set():
                thread.join(_PATIENCE)
        self.cleanup.close()
