"""Matches a camera's messages by stamp, the same way for live topics and for bags."""

from collections import deque
from dataclasses import dataclass
from typing import Any

from face3d.io.sensor import SensorSettings

SILENCE = 3.0  # seconds without a message that count as a fault
FRAME_ROLES = ("depth", "cloud", "color")  # of which each message is a frame
_KEPT = 60  # intensity images that may wait for their depth


@dataclass(frozen=True, eq=False)
class Capture:
    """The undecoded messages of one frame."""

    depth: Any  # Image, CompressedImage or PointCloud2; a colour camera's picture in its place
    intensity: Any = None
    info: Any = None

    @property
    def header(self) -> Any:
        return self.depth.header


def stamp_of(message: Any) -> float:
    return float(message.header.stamp.sec + message.header.stamp.nanosec * 1e-9)


def has_intensity(cloud: Any) -> bool:
    names = {field.name.lower() for field in getattr(cloud, "fields", ())}
    return not names.isdisjoint(INTENSITY_FIELDS)


INTENSITY_FIELDS = ("intensity", "amplitude", "gray", "grey", "ir", "scalar_intensity")


class Pairer:
    """Gives out every depth message once, in order, with its intensity where that came."""

    def __init__(self, sensor: SensorSettings, patience: int = 3) -> None:
        """`sensor` names the topics. Depth waits for `patience` more before it goes out alone."""
        self._sensor, self._patience = sensor, patience
        self._depths: deque[Any] = deque(maxlen=patience + 1)
        self._intensities: deque[Any] = deque(maxlen=_KEPT)
        self._alone: deque[float] = deque(maxlen=_KEPT)  # stamps given out with no intensity
        self._info: Any = None
        self._waiting = bool(sensor.intensity_topic)  # off while intensity is absent, for latency
        self._seen: dict[str, float] = {}  # role, "start" or "pair" -> when last
        self.paired = 0  # captures given out with an intensity image

    def add(self, role: str, message: Any, now: float = 0.0) -> list[Capture]:
        """`role` is "intensity", "info" or in `FRAME_ROLES`. `now` serves `problem` alone."""
        self._seen.setdefault("start", now)
        self._seen["depth" if role in FRAME_ROLES else role] = now
        if role == "info":
            self._info = message
        elif role == "intensity":
            self._intensities.append(message)
            self._waiting |= any(self._same(stamp_of(message), stamp) for stamp in self._alone)
        else:
            self._depths.append(message)
        if self._lacks_info():
            return []
        before = self.paired
        captures = self._ready(self._patience if self._waiting else 0)
        if self.paired > before:
            self._seen["pair"] = now
        return captures

    def flush(self) -> list[Capture]:
        """What is still waiting, at the end of a bag."""
        return self._ready(0)

    def problem(self, now: float) -> str | None:
        """What has been missing or mismatched for the last few seconds, in words."""
        start, sensor = self._seen.setdefault("start", now), self._sensor

        def silent(role: str) -> bool:
            return now - self._seen.get(role, start) > SILENCE

        if silent("depth"):
            seconds = now - self._seen.get("depth", start)
            return f"no message on {sensor.frame_topic} for {seconds:.0f} s"
        if self._lacks_info() and silent("info"):
            return f"depth arrives, but no CameraInfo on {sensor.info_topic or 'any topic'}"
        if sensor.intensity_topic and silent("pair"):
            if silent("intensity"):
                return f"no message on {sensor.intensity_topic}; using depth alone"
            return self.mismatch()
        return None

    def mismatch(self) -> str:
        """Why no intensity image is paired."""
        gaps = [
            abs(stamp_of(image) - stamp) for image in self._intensities for stamp in self._alone
        ]
        if not gaps:
            return f"no message on {self._sensor.intensity_topic} can be read; using depth alone"
        return (
            f"stamps on {self._sensor.intensity_topic} are {min(gaps):.3f} s from the depth's, "
            f"past sensor.max_skew ({self._sensor.max_skew:g} s); using depth alone"
        )

    def _lacks_info(self) -> bool:
        return self._info is None and self._sensor.input not in ("cloud", "color")

    def _ready(self, patience: int) -> list[Capture]:
        captures = []
        while self._depths:
            depth = self._depths[0]
            index = self._partner(depth)
            intensity = None
            if index is not None:
                for _ in range(index + 1):
                    intensity = self._intensities.popleft()
                self.paired += 1
                self._waiting = True
                self._alone.clear()
            elif has_intensity(depth):
                self.paired += 1
            elif len(self._depths) <= patience and not self._overtaken():
                break
            else:
                self._give_up(depth)
            captures.append(Capture(self._depths.popleft(), intensity, self._info))
        return captures

    def _give_up(self, depth: Any) -> None:
        self._alone.append(stamp_of(depth))
        self._waiting &= len(self._alone) <= 2 * self._patience

    def _overtaken(self) -> bool:
        """A later depth has its intensity, so the first one's was lost."""
        return any(self._partner(depth) is not None for depth in list(self._depths)[1:])

    def _partner(self, depth: Any) -> int | None:
        stamp = stamp_of(depth)
        matches = (i for i, m in enumerate(self._intensities) if self._same(stamp_of(m), stamp))
        return next(matches, None)

    def _same(self, one: float, other: float) -> bool:
        return abs(one - other) <= self._sensor.max_skew
