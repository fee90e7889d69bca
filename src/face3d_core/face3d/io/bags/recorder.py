"""Records messages on a thread of its own, all of them or only those round each visit."""

import threading
import time
from collections import deque
from pathlib import Path
from typing import Self

from face3d.errors import Face3dError
from face3d.io.bags.writer import SPLIT_BYTES, BagWriter, Topic

_FLUSH_PERIOD = 0.25  # seconds of messages that a kill can lose
_SYNC_PERIOD = 5.0  # seconds of messages that a power cut can lose
_MAX_WAITING_BYTES = 400 * 10**6


class Recorder:
    """`write` never waits for the disk: if that falls far behind, messages are dropped and counted.

    With `margin`, only what comes within that many seconds of a `saw_face` is kept.
    """

    def __init__(
        self,
        folder: Path,
        max_bytes: int | None = None,
        split_bytes: int = SPLIT_BYTES,
        margin: float | None = None,
    ) -> None:
        self._writer = BagWriter(folder, max_bytes, split_bytes)
        self._margin = None if margin is None else round(margin * 1e9)
        self._keep_until = -1
        self._held: deque[tuple[Topic, int, bytes]] = deque()  # in case a face follows
        self._queue: deque[tuple[Topic, int, bytes]] = deque()
        self._waiting_bytes = 0
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._error: Face3dError | None = None
        self.written = self.dropped = 0
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def write(self, topic: Topic, time: int, data: bytes) -> None:
        """Add a serialised message received at `time` nanoseconds. Raises once the disk failed."""
        if self._error:
            raise self._error
        with self._lock:
            while self._held and abs(time - self._held[0][1]) > (self._margin or 0):
                self._waiting_bytes -= len(self._held.popleft()[2])
            if self._waiting_bytes + len(data) > _MAX_WAITING_BYTES:
                self.dropped += 1
                return
            self._waiting_bytes += len(data)
            wanted = self._margin is None or topic.durable or time <= self._keep_until
            (self._queue if wanted else self._held).append((topic, time, data))

    def saw_face(self, time: int) -> None:
        """A face was in view at `time`, on the clock of `write`."""
        with self._lock:
            self._keep_until = time + (self._margin or 0)
            self._queue.extend(self._held)
            self._held.clear()

    def close(self) -> None:
        """Write what is waiting, and finish the bag."""
        self._closing.set()
        self._thread.join()
        if self._error:
            raise self._error

    def _run(self) -> None:
        synced = time.monotonic()
        try:
            with self._writer:
                while not self._closing.wait(_FLUSH_PERIOD):
                    self._drain()
                    sync = time.monotonic() - synced > _SYNC_PERIOD
                    self._writer.flush(sync)
                    synced = time.monotonic() if sync else synced
                self._drain()
        except Face3dError as error:
            self._error = error

    def _drain(self) -> None:
        for _ in range(len(self._queue)):
            message = self._queue.popleft()
            self._writer.write(*message)
            self.written += 1
            with self._lock:
                self._waiting_bytes -= len(message[2])
