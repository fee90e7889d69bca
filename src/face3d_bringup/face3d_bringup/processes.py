"""Starts installed nodes as child processes, where there is no `ros2 run` or `ros2 launch`."""

import ctypes
import os
import random
import signal
import socket
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any, Self

from ament_index_python import get_package_prefix, get_package_share_directory

from face3d.cli.live import ros_arguments
from face3d.errors import Face3dError

_PR_SET_PDEATHSIG = 1
_PACKAGES = {
    "console": "face3d_console",
    "demo_director": "face3d_bringup",
    "tof_driver": "face3d_driver",
    "viewer": "face3d_bringup",
}


def package_of(node: str) -> str:
    return _PACKAGES.get(node, "face3d_recognition")


def config_file(name: str) -> Path:
    return Path(get_package_share_directory("face3d_bringup"), "config", name)


def claim_domain(claim: socket.socket) -> int:
    """A ROS domain in which no process of this host takes part.

    While the Unix socket `claim` is open, no other call gives the same.
    """
    for domain in random.sample(range(20, 100), 80):
        first = 7410 + 250 * domain  # DDS gives each participant a pair of ports from here on
        try:
            for port in range(first, first + 32, 2):
                with socket.socket(type=socket.SOCK_DGRAM) as probe:
                    probe.bind(("127.0.0.1", port))
            claim.bind(f"\0face3d-domain-{domain}")
        except OSError:
            continue
        return domain
    raise Face3dError("every ROS domain is in use")


class Nodes:
    """Nodes in a domain of their own. None outlives the `with` block, nor this process."""

    def __init__(self) -> None:
        self._claim = socket.socket(socket.AF_UNIX)
        self.domain = claim_domain(self._claim)
        self._running: dict[subprocess.Popen[bytes], str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for process in self._running:
            process.terminate()
        for process in list(self._running):
            self._reap(process)
        self._claim.close()

    def start(
        self,
        node: str,
        parameters: Mapping[str, Any] | None = None,
        namespace: str = "",
        arguments: Sequence[str] = (),
        output: IO[bytes] | None = None,
    ) -> "subprocess.Popen[bytes]":
        """`arguments` are further ROS arguments; `output` is a file for what the node prints."""
        package = package_of(node)
        program = Path(get_package_prefix(package), "lib", package, node)
        prctl = ctypes.CDLL(None).prctl
        process = subprocess.Popen(
            [program, *ros_arguments(parameters or {}, namespace), *arguments],
            env=os.environ | {"ROS_DOMAIN_ID": str(self.domain)},
            stdout=output,
            stderr=output,
            preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGTERM),
        )
        self._running[process] = node
        return process

    def stop(self, process: "subprocess.Popen[bytes]", how: int = signal.SIGINT) -> int:
        """End one node, and return its exit code."""
        process.send_signal(how)
        return self._reap(process)

    def check(self) -> None:
        """Raise if a node has ended without being stopped."""
        for process, node in self._running.items():
            if process.poll() is not None:
                raise Face3dError(f"{node} ended with code {process.returncode}")

    def _reap(self, process: "subprocess.Popen[bytes]") -> int:
        del self._running[process]
        try:
            return process.wait(20)
        except subprocess.TimeoutExpired:
            process.kill()
            return process.wait()
