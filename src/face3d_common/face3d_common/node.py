"""The base of every face3d node, and its life from start to a clean stop."""

import faulthandler
import logging
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import ExitStack
from typing import Any, TypeVar

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.event_handler import PublisherEventCallbacks
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future

from face3d.errors import Face3dError
from face3d_common import network
from face3d_common.parameters import Parameters

Result = TypeVar("Result")
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_PATIENCE = 4.0  # seconds for a thread to end; launch allows five before it escalates


class _OtherNetwork(Exception):
    """Only a node can read `network`, and by then DDS has opened its sockets: start again."""


class Face3dNode(Node):  # type: ignore[misc]
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.stopping = threading.Event()
        self.exit_code = 0
        self.cleanup = ExitStack()  # unwinds once the node's threads have ended
        self.cleanup.callback(self.destroy_node)
        self.parameters = Parameters(self)
        reach = self.parameters.read(network.NetworkSettings).network
        if reach != os.environ[network.VARIABLE]:
            raise _OtherNetwork(reach)
        self._threads: list[threading.Thread] = []
        self._steady = Clock(clock_type=ClockType.STEADY_TIME)
        _log_through(self.get_logger())

    def publisher(self, kind: Any, topic: str, qos: Any = 10) -> Any:
        """Without rclpy's QoS event handler, which the executor would poll for every message."""
        events = PublisherEventCallbacks(use_default_callbacks=False)
        return self.create_publisher(kind, topic, qos, event_callbacks=events)

    async def off_thread(self, pool: Executor, work: Callable[[], Result]) -> Result:
        """Await slow work in a callback, while the node's other callbacks go on."""
        executor = self.executor
        done = Future(executor=executor)

        def wake(_: object) -> None:
            done.set_result(None)
            executor.wake()

        future = pool.submit(work)
        future.add_done_callback(wake)
        await done
        return future.result()

    def frame_name(self, name: str) -> str:
        """A TF frame of this camera's: TF has no namespaces, so the name carries ours."""
        return f"{self.get_namespace()}/{name}".lstrip("/")

    def every(self, seconds: float, callback: Callable[[], None]) -> None:
        """A timer that goes on while simulated time stands still."""
        self.create_timer(seconds, callback, clock=self._steady)

    def start_thread(self, work: Callable[[], object]) -> None:
        """Run `work` until it sees `stopping`. If it fails, so does the node, to be respawned."""

        def guarded() -> None:
            try:
                work()
            except Exception as error:  # noqa: BLE001
                if not self.stopping.is_set():
                    self.exit_code = _report(error)
                    self.stopping.set()

        self._threads.append(threading.Thread(target=guarded, daemon=True))
        self._threads[-1].start()

    def close(self) -> None:
        self.stopping.set()
        for thread in self._threads:
            thread.join(_PATIENCE)
        self.cleanup.close()


def run(make: Callable[[], Face3dNode], camera: bool = False) -> int:
    """Run a node until a signal or a failure. Returns 2 for bad input, as the command does.

    `camera` says that it publishes one, and needs more shared memory.
    """
    faulthandler.enable()  # a crash in a kernel or a camera's SDK then says where it was
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.default_int_handler)
    inherited = dict(os.environ)
    try:
        with ExitStack() as stack:
            return _serve(make, stack, camera)
    except KeyboardInterrupt:
        return 0
    except _OtherNetwork as other:
        os.execve(sys.executable, sys.orig_argv, inherited | {network.VARIABLE: str(other)})
    except Face3dError as error:
        return _report(error)


def _serve(make: Callable[[], Face3dNode], stack: ExitStack, camera: bool) -> int:
    try:
        network.configure(camera)
        try:
            rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        except RuntimeError as error:
            raise Face3dError(f"ROS did not start: {' '.join(str(error).split())}") from None
        stack.callback(rclpy.try_shutdown)
        node = make()
        stack.callback(node.close)
        for warning in node.parameters.unused():
            node.get_logger().warning(warning)
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        stack.callback(executor.shutdown, 0.0)
        stack.callback(node.stopping.set)
        node.start_thread(executor.spin)
        node.stopping.wait()
        return node.exit_code
    finally:
        # Ctrl-C comes twice under launch: from the terminal, and passed on.
        for number in _STOP_SIGNALS:
            signal.signal(number, lambda *_: None)


def _report(error: Exception) -> int:
    expected = isinstance(error, Face3dError)
    rclpy.logging.get_logger("face3d").fatal(str(error) if expected else traceback.format_exc())
    return 2 if expected else 1


class _RosLog(logging.Handler):
    def __init__(self, logger: Any) -> None:
        super().__init__()
        self._logger = logger

    def emit(self, record: logging.LogRecord) -> None:
        # rclpy ties a severity to each calling line.
        if record.levelno >= logging.ERROR:
            self._logger.error(self.format(record))
        elif record.levelno >= logging.WARNING:
            self._logger.warning(self.format(record))
        else:
            self._logger.info(self.format(record))


def _log_through(logger: Any) -> None:
    library = logging.getLogger("face3d")
    library.handlers = [_RosLog(logger)]
    library.setLevel(logging.INFO)
