"""Plays frames at the pace of their stamps."""

import threading
import time
from collections.abc import Iterable, Iterator

from face3d.frame import Frame

_LONGEST_PAUSE = 2.0  # seconds; a faces-only bag has hours between its visits
_MOST_BEHIND = 0.1  # seconds; after a longer stall, catching up would be a burst
_LOOP_PAUSE = 1.0  # long enough to end every track


class Playback:
    """It keeps its place, so that `play` goes on where it was interrupted."""

    def __init__(self, frames: Iterable[Frame], loop: bool) -> None:
        self._coming = _rounds(frames, loop)
        self._waiting: tuple[float | None, Frame] | None = None

    def play(self, rate: float, interrupt: threading.Event) -> Iterator[Frame]:
        """Yield each frame when it is due, none left out, until the end or `interrupt`."""
        due = time.monotonic()
        while waiting := self._waiting or next(self._coming, None):
            self._waiting = step, frame = waiting
            now = time.monotonic()
            due += _LOOP_PAUSE if step is None else step / rate
            if due < now - _MOST_BEHIND:
                due = now
            if interrupt.wait(max(due - now, 0.0)):
                return
            self._waiting = None
            yield frame


def _rounds(frames: Iterable[Frame], loop: bool) -> Iterator[tuple[float | None, Frame]]:
    """Each frame with the seconds since the one before; None where a further round begins."""
    first: float | None = 0.0
    while True:
        last = None
        for frame in frames:
            step = first if last is None else min(max(frame.stamp - last, 0.0), _LONGEST_PAUSE)
            yield step, frame
            last = frame.stamp
        if not loop or last is None:
            return
        first = None
