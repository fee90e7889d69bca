"""Runs `ros2 bag record` on the camera's topics, and adds what it lacks: privacy and a disk cap."""

import signal
import subprocess
from pathlib import Path

from face3d.config.sensor import SensorSettings
from face3d.errors import Face3dError
from face3d.io.bags.writer import SPLIT_BYTES
from face3d_common.diagnostics import Diagnostics, Health
from face3d_common.node import Face3dNode, run
from face3d_recognition.camera_topics import CameraTopics
from face3d_recognition.recording import TOPICS, RecordingSettings, yield_to_recognition

_SETTLE = 2.0  # seconds for all of a camera's topics to appear: rosbag2 takes its list once


class Rosbag2Recorder(Face3dNode):
    def __init__(self) -> None:
        super().__init__("recorder")
        self._settings = self.parameters.read(RecordingSettings)
        self._bag = self._settings.bag.expanduser().absolute()
        if self._bag.exists():
            raise Face3dError(f"{self._bag} exists, and a bag is never overwritten")
        self._split_bytes = min(SPLIT_BYTES, self._settings.max_bytes // 8)
        self._topics: list[str] = []
        self._camera = CameraTopics(self, self.parameters.read_config(["sensor"]).sensor, self._see)
        self._process: subprocess.Popen[bytes] | None = None
        self._pruned = False
        self.cleanup.callback(self._finish)
        Diagnostics(self, self._health)
        self.start_thread(self._record)

    def _see(self, _: SensorSettings, types: dict[str, str]) -> None:
        self._topics = [self.resolve_topic_name(name) for name in (*types, *TOPICS)]

    def _record(self) -> None:
        seen: list[str] = []
        while not seen or seen != self._topics:
            seen = self._topics
            if self.stopping.wait(_SETTLE):
                return
        self._process = _ros2_bag(
            *("record", "--output", str(self._bag), "--disable-keyboard-controls"),
            *("--storage", "mcap", "--storage-preset-profile", "zstd_fast"),
            *("--max-bag-size", str(self._split_bytes), "--topics", *seen),
        )
        while not self.stopping.wait(1.0):
            if self._process.poll() is not None:
                raise Face3dError(f"ros2 bag record ended with code {self._process.returncode}")
            self._pruned |= prune(self._bag, self._settings.max_bytes - self._split_bytes)

    def _finish(self) -> None:
        if self._process:
            self._process.send_signal(signal.SIGINT)
            self._process.wait()
        if self._pruned:  # its index still lists the files that were deleted
            _ros2_bag("reindex", str(self._bag), "--storage", "mcap").wait()

    def _health(self) -> Health:
        return Health("recording" if self._process else "waiting", error=self._camera.problem)


def prune(bag: Path, max_bytes: int) -> bool:
    """Delete the oldest files, never the open one, until the bag fits. True if any went."""
    files = sorted(bag.glob("*_[0-9]*.mcap"), key=lambda file: (len(file.name), file.name))
    count = len(files)
    while len(files) > 1 and sum(file.stat().st_size for file in files) > max_bytes:
        files.pop(0).unlink()
    return len(files) < count


def _ros2_bag(*arguments: str) -> "subprocess.Popen[bytes]":
    """It inherits this node's reach on the network, and its priority."""
    try:
        # setpriv ends it should this node be killed: it would go on with no cap.
        command = ["setpriv", "--pdeathsig", "INT", "ros2", "bag", *arguments]
        return subprocess.Popen(command, stdin=subprocess.DEVNULL, umask=0o077)
    except OSError as error:
        raise Face3dError(f"cannot run ros2 bag: {error}; `face3d record` needs none") from None


def main() -> int:
    yield_to_recognition()
    return run(Rosbag2Recorder)
