"""Plays frames at the pace of their stamps."""

import threading
import time
from collections.abc import Iterable, Iterator

from face3d.frame import Frame

_LONGEST_PAUSE = 2.0  # seconds; a faces-only bag has hours between its visits
_MOST_BEHIND = 0.1  # seconds; after a longer stall, catching up would be a burst
_LOOP_PAUSE = 1.0  # long enough to end every track


def play(
    frames: Iterable[Frame], rate: float, loop: bool, interrupt: threading.Event
) -> Iterator[Frame]:
    """Yield each frame when it is due, none left out, until the end or `interrupt`."""
    while True:
        due, last = 0.0, None
        for frame in frames:
            now = time.monotonic()
            step = 0.0 if last is None else min(max(frame.stamp - last, 0.0), _LONGEST_PAUSE)
            due, last = due + step / rate, frame.stamp
            if due < now - _MOST_BEHIND:
                due = now
            if interrupt.wait(max(due - now, 0.0)):
                return
            yield frame
        if not loop or last is None or interrupt.wait(_LOOP_PAUSE):
            return
