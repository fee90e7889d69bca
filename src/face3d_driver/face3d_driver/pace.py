"""Lowers a stream's rate by leaving frames out."""

import math


class Pace:
    def __init__(self, frame_rate: float) -> None:
        self._period, self._due, self._last = 1 / frame_rate, -math.inf, -math.inf

    def admits(self, time: float) -> bool:
        """Whether to keep the frame of this time. It allows for jitter, and for time going back."""
        if time < self._last:
            self._due = -math.inf
        self._last = time
        if time < self._due - self._period / 2:
            return False
        self._due = max(self._due + self._period, time + self._period * 0.6)
        return True
