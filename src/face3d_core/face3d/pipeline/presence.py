"""Who is in view: turns each frame's faces into arrivals, departures and engagements."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from face3d.face import Face

Kind = Literal["arrived", "left", "visitor_arrived", "visitor_left", "engaged", "disengaged"]
Key = tuple[Kind, str | int]  # how it began, and the id of the person, the visitor or the track
_ENDS: dict[Kind, Kind] = {
    "engaged": "disengaged",
    "visitor_arrived": "visitor_left",
    "arrived": "left",
}
_UNSEEN = 0.7  # seconds after which an engaged face that is out of sight is so no longer


@dataclass(frozen=True)
class Event:
    kind: Kind
    name: str  # empty for a face that has none
    face: Face  # as last seen in that state


def believed(face: Face, unverified: bool) -> bool:
    """Whether to take it for a person. `unverified` admits a colour camera's faces, and no more."""
    return face.verified or (unverified and face.sample.is_photo)


class Presence:
    """Goes by ids, so neither a track that breaks for a moment nor a rename is a second arrival."""

    def __init__(self, absence: float, unverified: bool = False) -> None:
        """Someone has left after `absence` seconds without being recognized."""
        self.absence, self._unverified = absence, unverified
        self._seen: dict[Key, tuple[float, Face]] = {}

    def update(self, faces: Iterable[Face], stamp: float) -> list[Event]:
        faces = list(faces)
        events = self._end([key for key in self._seen if self._is_over(key, faces, stamp)])
        for face in faces:
            for key in self._states(face):
                if key == ("arrived", face.person_id) and face.former_id:
                    self._merge(("arrived", face.former_id), key)
                if key not in self._seen:
                    events.append(Event(key[0], face.name or "", face))
                self._seen[key] = (stamp, face)
        return events

    def clear(self) -> list[Event]:
        """Everyone leaves, for when the frames have stopped."""
        return self._end(list(self._seen))

    def _states(self, face: Face) -> list[Key]:
        states: list[Key] = []
        if face.person_id and believed(face, self._unverified):
            states.append(("arrived", face.person_id))
        if face.visitor:
            states.append(("visitor_arrived", face.visitor))
        if face.engaged:
            states.append(("engaged", face.track))
        return states

    def _is_over(self, key: Key, faces: Sequence[Face], stamp: float) -> bool:
        then, last = self._seen[key]
        now = next((face for face in faces if face.track == last.track), None)
        if key[0] == "engaged":
            return not (now.engaged if now else 0 <= stamp - then <= _UNSEEN)
        named = key[0] == "visitor_arrived" and now is not None and now.name is not None
        # Time that jumps back, as in a looped bag, ends every visit.
        return named or not 0 <= stamp - then <= self.absence

    def _merge(self, former: Key, key: Key) -> None:
        if former in self._seen:
            self._seen[key] = self._seen.pop(former)

    def _end(self, keys: list[Key]) -> list[Event]:
        keys.sort(key=lambda key: key[0] != "engaged")  # nobody leaves while still engaged
        ended = ((_ENDS[key[0]], self._seen.pop(key)[1]) for key in keys)
        return [Event(kind, face.name or "", face) for kind, face in ended]
