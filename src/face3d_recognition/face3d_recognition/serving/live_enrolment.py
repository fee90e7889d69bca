"""Enrols a face of the live stream, on the caller's thread."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from face3d.enrolment import Enrolment
from face3d.enrolment.hints import Hint, Obstructed
from face3d.errors import Face3dError
from face3d.gallery.expiry import parse_expiry
from face3d.gallery.names import clean_name, clean_spoken
from face3d.pipeline import Pipeline
from face3d.pipeline.looks import Look
from face3d_common.scope import Scope
from face3d_msgs import msg
from face3d_recognition.mailbox import Mailbox
from face3d_recognition.settings import RecognizerSettings

LONGEST = 300.0  # seconds
_BACKLOG = 8  # frames; more would make the hints lag
_END_OF_STREAM = 2.0  # seconds without a frame, or without the chosen face
_REMINDER = 1.0  # seconds after which a hint that still holds is sent again
_NO_FRAMES = "no frames come from the camera: see /diagnostics"
_Looks = Sequence[Look]  # of one frame

# Its notes hold names, which would outlast their people in the node's log. Callers get them anyway.
logging.getLogger(Enrolment.__module__).setLevel(logging.ERROR)


@dataclass(frozen=True)
class Entry:
    """Under what a face is to be stored."""

    name: str
    replace: bool
    force: bool
    spoken: str | None
    expires: datetime | None

    @classmethod
    def checked(cls, name: str, replace: bool, force: bool, spoken: str, expires: str) -> "Entry":
        """So that nobody is made to pose in vain."""
        when = parse_expiry(expires) if expires.strip() else None
        return cls(clean_name(name), replace, force, clean_spoken(spoken) or None, when)


@dataclass(frozen=True)
class Stored:
    samples: int
    notes: str  # what the user should know
    track: int
    person_id: str


class LiveEnrolment:
    def __init__(self, scope: Scope, pipeline: Pipeline, settings: RecognizerSettings) -> None:
        self._pipeline, self._refusal = pipeline, _why_not(pipeline, settings)
        self._hints = scope.publisher(msg.Hint, "face3d/hints", 50)
        self._paused = threading.Event()
        self._paused.set()
        self._busy = threading.Lock()
        self._frames: Mailbox[_Looks] | None = None

    @property
    def active(self) -> bool:
        return self._frames is not None

    def activate(self, scope: Scope) -> None:
        self._paused = scope.stopping

    def offer(self, looks: _Looks) -> None:
        if (frames := self._frames) is not None:
            frames.put(looks)

    def of_visit(self, entry: Entry, visit: str) -> Stored:
        self._check_allowed()
        return self._store(Enrolment.of_visit(self._pipeline, visit), entry)

    def watch(self, entry: Entry, track: int, seconds: float) -> Stored:
        """Store the looks that a chosen track has had, and those of the next `seconds`."""
        self._check_allowed()
        enrolment = Enrolment(self._pipeline, track=track)
        if track or not seconds:
            enrolment.recall()
        if seconds:
            with self._stream(seconds) as frames:
                last = time.monotonic() if track else math.inf
                for looks in frames:
                    if looks is not None and enrolment.follow(looks) is not Hint.LOST:
                        last = time.monotonic()
                    elif time.monotonic() - last > _END_OF_STREAM:
                        break
                if last == math.inf:
                    raise Face3dError(_NO_FRAMES)
        return self._store(enrolment, entry)

    def guide(
        self,
        entry: Entry,
        track: int,
        seconds: float,
        tell: Callable[[Hint, float], None],
        cancelled: Callable[[], bool],
    ) -> Stored:
        """Store a whole head turn or nothing. `tell` gets each hint and the progress."""
        self._check_allowed()
        enrolment, hint, told = Enrolment(self._pipeline, track=track), None, None
        told_at = seen_at = time.monotonic()
        with self._stream(seconds) as frames:
            for looks in frames:
                if cancelled():
                    raise Face3dError("cancelled")
                if looks is None:
                    continue
                hint, now = enrolment.follow(looks), time.monotonic()
                if hint is not Hint.LOST:
                    seen_at = now
                elif now - seen_at > _END_OF_STREAM + self._pipeline.config.tracking.max_gap:
                    raise Obstructed(f"stopped at {enrolment.progress:.0%} of the turn", hint)
                if told != (hint, round(enrolment.progress, 2)) or now - told_at > _REMINDER:
                    told, told_at = (hint, round(enrolment.progress, 2)), now
                    tell(*told)
                    if hint is not Hint.DONE:
                        self._announce(track or (looks[0].track if looks else 0), *told)
                if hint is Hint.DONE:
                    stored = self._store(enrolment, entry)
                    self._announce(stored.track, hint, 1.0)  # no thanks for what is then refused
                    return stored
        timed_out = f"timed out at {enrolment.progress:.0%} of the turn"
        raise Obstructed(timed_out, hint) if hint else Face3dError(f"{timed_out}: {_NO_FRAMES}")

    def _check_allowed(self) -> None:
        if self._refusal:
            raise Face3dError(self._refusal)

    def _announce(self, track: int, hint: Hint, progress: float) -> None:
        self._hints.publish(
            msg.Hint(track=int(track), code=hint.code, text=str(hint), progress=float(progress))
        )

    def _store(self, enrolment: Enrolment, entry: Entry) -> Stored:
        count = enrolment.commit(
            entry.name, entry.replace, entry.force, entry.spoken, entry.expires
        )
        person = self._pipeline.gallery.person(entry.name)  # None if removed at once
        return Stored(
            count, "; ".join(enrolment.notes), int(enrolment.track), person.id if person else ""
        )

    @contextmanager
    def _stream(self, seconds: float) -> Iterator[Iterator[_Looks | None]]:
        """Each frame's looks, or None while there is no frame. One enrolment has it at a time."""
        if not 0 < seconds <= LONGEST:
            raise Face3dError(f"an enrolment takes over 0 and at most {LONGEST:g} seconds")
        if not self._busy.acquire(blocking=False):
            raise Face3dError("another enrolment is under way")
        try:
            self._frames = frames = Mailbox[_Looks](_BACKLOG)
            yield self._until(frames, seconds)
        finally:
            self._frames = None
            self._busy.release()

    def _until(self, frames: Mailbox[_Looks], seconds: float) -> Iterator[_Looks | None]:
        deadline, paused = time.monotonic() + seconds, self._paused
        while time.monotonic() < deadline:
            if paused.is_set():
                raise Face3dError("the recogniser is not active")
            yield frames.take()


def _why_not(pipeline: Pipeline, settings: RecognizerSettings) -> str | None:
    if settings.read_only:
        return "this recogniser's gallery is read-only"
    if pipeline.config.sensor.input == "color" and not settings.unverified:
        return "a colour camera cannot tell a face from a picture; unverified:=true allows it"
    return None
