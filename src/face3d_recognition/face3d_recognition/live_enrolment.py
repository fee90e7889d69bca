"""Feeds the live stream to one enrolment at a time, on the caller's thread."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from face3d.enrolment import Enrolment
from face3d.enrolment.hints import Hint
from face3d.errors import Face3dError
from face3d.frame import Frame
from face3d.gallery.names import clean_name
from face3d.pipeline import Pipeline
from face3d_common.scope import Scope
from face3d_recognition.mailbox import Mailbox
from face3d_recognition.settings import RecognizerSettings

LONGEST = 300.0  # seconds
_BACKLOG = 8  # frames; more would make the hints lag
_END_OF_STREAM = 2.0  # seconds without a frame
Stored = tuple[int, str]  # how many samples, and what the user should know
_NO_FRAMES = "no frames come from the camera: see /diagnostics"


class LiveEnrolment:
    def __init__(self, pipeline: Pipeline, settings: RecognizerSettings) -> None:
        self._pipeline, self._stills = pipeline, settings.stills
        self._refusal = _why_not(pipeline, settings)
        self._paused = threading.Event()
        self._paused.set()
        self._busy = threading.Lock()
        self._frames: Mailbox[Frame] | None = None

    @property
    def active(self) -> bool:
        return self._frames is not None

    def activate(self, scope: Scope) -> None:
        self._paused = scope.stopping

    def offer(self, frame: Frame) -> None:
        if (frames := self._frames) is not None:
            frames.put(frame)

    def watch(self, name: str, seconds: float, replace: bool, force: bool) -> Stored:
        """Store what is seen in `seconds`, or until the stream ends."""
        with self._begin(name, seconds) as (enrolment, frames):
            last = math.inf
            for frame in frames:
                if frame is not None:
                    enrolment.add(frame)
                    last = time.monotonic()
                elif time.monotonic() - last > _END_OF_STREAM:
                    break
            if last == math.inf:
                raise Face3dError(_NO_FRAMES)
            return enrolment.commit(name, replace, force), "; ".join(enrolment.notes)

    def guide(
        self,
        name: str,
        seconds: float,
        replace: bool,
        force: bool,
        tell: Callable[[str, float], None],
        cancelled: Callable[[], bool],
    ) -> Stored:
        """Store a whole head turn or nothing. `tell` gets each hint and the progress."""
        with self._begin(name, seconds) as (enrolment, frames):
            hint, told = _NO_FRAMES, None
            for frame in frames:
                if cancelled():
                    raise Face3dError("cancelled")
                if frame is None:
                    continue
                hint = enrolment.add(frame)
                if told != (hint, round(enrolment.progress, 2)):
                    told = (hint, round(enrolment.progress, 2))
                    tell(*told)
                if hint is Hint.DONE:
                    return enrolment.commit(name, replace, force), "; ".join(enrolment.notes)
            raise Face3dError(f"timed out at {enrolment.progress:.0%} of the turn: {hint}")

    @contextmanager
    def _begin(
        self, name: str, seconds: float
    ) -> Iterator[tuple[Enrolment, Iterator[Frame | None]]]:
        clean_name(name)  # before anyone is made to pose
        if self._refusal:
            raise Face3dError(self._refusal)
        if not 0 < seconds <= LONGEST:
            raise Face3dError(f"an enrolment takes over 0 and at most {LONGEST:g} seconds")
        if not self._busy.acquire(blocking=False):
            raise Face3dError("another enrolment is under way")
        try:
            self._frames = frames = Mailbox[Frame](_BACKLOG)
            yield Enrolment(self._pipeline, self._stills), self._until(frames, seconds)
        finally:
            self._frames = None
            self._busy.release()

    def _until(self, frames: Mailbox[Frame], seconds: float) -> Iterator[Frame | None]:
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
