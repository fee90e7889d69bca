"""The base of every face3d node, and its life from start to a clean stop."""

import faulthandler
import logging
import os
import signal
import sys
import traceback
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import ExitStack
from typing import Any, TypeVar

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future

from face3d.errors import Face3dError
from face3d_common import network
from face3d_common.parameters import Parameters
from face3d_common.scope import Scope

Result = TypeVar("Result")
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class _OtherNetwork(Exception):
    """Only a node can read `network`, and by then DDS has opened its sockets: start again."""


class Face3dNode(Scope, Node):  # type: ignore[misc]
    """It is itself the scope of all that lasts as long as it does."""

    def __init__(self, name: str) -> None:
        super(Scope, self).__init__(name)
        Scope.__init__(self, self)
        self.exit_code = 0
        self.cleanup.callback(self.destroy_node)
        self.parameters = Parameters(self)
        reach = self.parameters.read(network.NetworkSettings).network
        if reach != os.environ[network.VARIABLE]:
            raise _OtherNetwork(reach)
        _log_through(self.get_logger())

    def start(self) -> None:
        """Called once the node is made, before it spins."""

    def fail(self, error: Exception) -> None:
        self.exit_code = report(error)
        self.stopping.set()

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
        return report(error)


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
        node.start()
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


def report(error: Exception) -> int:
    """Log the error that is being handled, and return the exit code for it."""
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
