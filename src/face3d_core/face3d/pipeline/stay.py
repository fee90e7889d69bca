"""What is remembered of one track, from its first frame to its last."""

import secrets
from concurrent.futures import Future

from face3d.face import Face, Status
from face3d.pipeline.looks import Look
from face3d.pipeline.run import Run
from face3d.pipeline.visitors import Answer

_RUNS = 4  # that are kept
_BRIEF = 1.0  # seconds


class Stay:
    def __init__(self, track: int, stamp: float) -> None:
        self.id = secrets.token_hex(8)  # a page from before a restart must not reach another face
        self.track, self.began, self.ended = track, stamp, stamp
        self.seen = 0.0  # on the clock of `Visits`
        self.runs: list[Run] = []  # oldest first
        self.asked: Future[Answer] | None = None  # about the last run

    @property
    def shown(self) -> Run:
        return max(self.runs, key=_worth)

    @property
    def tells_nothing(self) -> bool:
        """Something like a face that came and went. Such would crowd out the real visits."""
        unjudged = self.shown.rank == 0 and self.shown.face.status is not Status.FAKE
        return unjudged and self.ended - self.began < _BRIEF

    def see(self, look: Look, face: Face, clock: float) -> Run | None:
        """It returns the run that has ended, if any."""
        runs = self.runs
        last = runs[-1] if runs else None
        if last is not None and last.number == look.run and last.contradicts(face):
            runs.pop()  # its looks may be of two faces
        if not runs or runs[-1].number != look.run:
            if len(runs) == _RUNS:
                runs.remove(min(runs, key=_worth))
            runs.append(Run(look.run, face))
            self.asked = None
        runs[-1].frames += 1
        runs[-1].kept.see(clock, look.sighting)
        self.ended, self.seen = face.sample.frame.stamp, clock
        return None if last is runs[-1] else last


def _worth(run: Run) -> tuple[float, int]:
    return run.rank, run.frames
