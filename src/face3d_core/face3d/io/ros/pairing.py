"""Gathers the messages of each frame, the same way for live topics and for bags."""

from dataclasses import dataclass, field
from typing import Any

from face3d.config.sensor import SensorSettings
from face3d.io.ros.synchroniser import Companion, Synchroniser
from face3d.io.ros.transforms import StaticTransforms

SILENCE = 3.0  # seconds without a message that count as a fault
INTENSITY_FIELDS = ("intensity", "amplitude", "gray", "grey", "ir", "scalar_intensity")
_KEPT = 60  # intensity images that may wait for their depth; colour is larger, and fewer do


@dataclass(frozen=True, eq=False)
class Capture:
    """The undecoded messages of one frame."""

    depth: Any  # Image, CompressedImage or PointCloud2; a colour camera's picture in its place
    intensity: Any = None
    info: Any = None
    color: Any = None
    intensity_info: Any = None
    color_info: Any = None
    links: StaticTransforms = field(default_factory=StaticTransforms)

    @property
    def header(self) -> Any:
        return self.depth.header


def stamp_of(message: Any) -> float:
    return float(message.header.stamp.sec + message.header.stamp.nanosec * 1e-9)


def has_intensity(cloud: Any) -> bool:
    names = {field.name.lower() for field in getattr(cloud, "fields", ())}
    return not names.isdisjoint(INTENSITY_FIELDS)


class Pairer:
    """Gives out every depth message once, in order, with the images that came for it."""

    def __init__(
        self,
        sensor: SensorSettings,
        patience: int = 3,
        recorded: bool = False,
        links: StaticTransforms | None = None,
    ) -> None:
        """`sensor` names the topics. Depth waits for `patience` more before it goes out alone.

        If they are `recorded`, every topic is known to have messages.
        """
        self._sensor = sensor
        self._companions: dict[str, Companion] = {}
        if sensor.intensity_topic:
            self._companions["intensity"] = Companion(sensor.max_skew, _KEPT, strict=True)
        if sensor.color_topic and sensor.input != "color":
            self._companions["color"] = Companion(sensor.max_skew, patience + 12)
        self._waiting = Synchroniser(self._companions, patience, recorded)
        self._infos: dict[str, Any] = {}
        self._seen: dict[str, float] = {}  # role, "start" or a role's "pair" -> when last
        self._lit_clouds = False
        self._grace = patience  # frames for which a picture's calibration is waited for
        self.links = links or StaticTransforms()

    def is_frame(self, role: str) -> bool:
        return role in ("depth", "cloud", "color") and role not in self._companions

    def add(self, role: str, message: Any, now: float = 0.0) -> list[Capture]:
        """`role` is "tf" or one from `face3d.io.ros.topics.roles`. `now` serves `problem` alone."""
        self._seen.setdefault("start", now)
        self._seen["depth" if self.is_frame(role) else role] = now
        if role == "tf":
            self.links.add(message)
        elif role in self._companions:
            self._companions[role].add(stamp_of(message), message)
        elif self.is_frame(role):
            self._grace -= 1
            self._lit_clouds = has_intensity(message)
            self._waiting.add(stamp_of(message), message, ["intensity"] * self._lit_clouds)
        else:
            self._infos[role] = message
        return [] if self._lacks_info() or self._awaits_picture_info() else self._captures(now)

    def flush(self) -> list[Capture]:
        """What is still waiting, at the end of a bag."""
        return self._captures(0.0, flush=True)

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
        unpaired = [role for role in self._wanted() if silent(f"{role} pair")]
        alone = self._is_alone(unpaired)
        for role in sorted(unpaired, key=silent):
            if not silent(role):
                return self._mismatch(role, alone)
            if alone or role in self._seen:  # drivers offer streams that are switched off
                return f"no message on {self._topic(role)}; {_without(alone)}"
        return None

    def mismatches(self) -> list[str]:
        """For each stream of which no image was ever paired, why not."""
        unpaired = [role for role in self._wanted() if not self._companions[role].paired]
        return [self._mismatch(role, self._is_alone(unpaired)) for role in unpaired]

    def _mismatch(self, role: str, alone: bool) -> str:
        if (gap := self._companions[role].least_gap()) is None:
            return f"no message on {self._topic(role)} can be read; {_without(alone)}"
        return (
            f"stamps on {self._topic(role)} are {gap:.3f} s from the depth's, "
            f"past sensor.max_skew ({self._sensor.max_skew:g} s); {_without(alone)}"
        )

    def _wanted(self) -> list[str]:
        return [role for role in self._companions if not (self._lit_clouds and role == "intensity")]

    def _is_alone(self, unpaired: list[str]) -> bool:
        return len(unpaired) == len(self._companions) and not self._lit_clouds

    def _topic(self, role: str) -> str:
        return str(getattr(self._sensor, f"{role}_topic"))

    def _lacks_info(self) -> bool:
        return "info" not in self._infos and self._sensor.input not in ("cloud", "color")

    def _awaits_picture_info(self) -> bool:
        """The first image may overtake its calibration."""
        return self._grace >= 0 and any(
            companion.heard and self._topic(f"{role}_info") and f"{role}_info" not in self._infos
            for role, companion in self._companions.items()
        )

    def _captures(self, now: float, flush: bool = False) -> list[Capture]:
        captures = []
        for depth, images in self._waiting.ready(flush):
            self._seen |= {f"{role} pair": now for role in images}
            captures.append(Capture(depth, **images, **self._infos, links=self.links))
        return captures


def _without(alone: bool) -> str:
    return "using depth alone" if alone else "going on without it"
