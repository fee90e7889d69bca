"""Who is in view: turns each frame's faces into arrivals and departures."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from face3d.face import Face, Status


@dataclass(frozen=True)
class Event:
    kind: Literal["arrived", "left"]
    name: str
    face: Face  # as last recognized


def believed(face: Face, unverified: bool) -> bool:
    """Whether to take it for a person. `unverified` admits a colour camera's faces, and no more."""
    return face.verified or (unverified and face.sample.is_photo)


class Presence:
    """Goes by name, so a track that breaks for a moment is not a second arrival."""

    def __init__(self, absence: float, unverified: bool = False) -> None:
        """A person has left after `absence` seconds without being recognized."""
        self._absence, self._unverified = absence, unverified
        self._seen: dict[str, tuple[float, Face]] = {}

    def update(self, faces: Iterable[Face], stamp: float) -> list[Event]:
        # Time that jumps back, as in a looped bag, ends every visit.
        gone = [n for n, (then, _) in self._seen.items() if not 0 <= stamp - then <= self._absence]
        events = self._leave(gone)
        for face in faces:
            if face.status is Status.RECOGNIZED and face.name and believed(face, self._unverified):
                if face.name not in self._seen:
                    events.append(Event("arrived", face.name, face))
                self._seen[face.name] = (stamp, face)
        return events

    def clear(self) -> list[Event]:
        """Everyone leaves, for when the frames have stopped."""
        return self._leave(list(self._seen))

    def _leave(self, names: list[str]) -> list[Event]:
        return [Event("left", name, self._seen.pop(name)[1]) for name in names]
