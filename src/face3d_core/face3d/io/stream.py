"""The frames of one source, read as they are needed."""

import logging
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from face3d.errors import Face3dError
from face3d.frame import Frame

logger = logging.getLogger(__name__)
_MOST_WARNINGS = 5


class Entry(NamedTuple):
    """A frame that is not decoded yet."""

    stamp: float | None  # None if the damage hides it
    load: Callable[[], Frame]


@dataclass(frozen=True)
class Frames:
    """Can be iterated again and again. It skips a bad frame with a warning, and is never empty."""

    source: str
    count: int  # as the source's index has it, bad frames included; 0 if it is not known
    entries: Callable[[float], Iterable[Entry]]  # may leave out those before the stamp it is given
    stills: bool = False  # photos, of which none follows from the one before

    def __iter__(self) -> Iterator[Frame]:
        good = bad = 0
        causes: list[str] = []  # held back until a good frame shows that they are only warnings
        for entry in self.entries(-math.inf):
            try:
                frame = entry.load()
            except Face3dError as error:
                bad += 1
                if bad <= _MOST_WARNINGS or self.stills:
                    causes.append(str(error))
                continue
            self._warn(causes)
            good += 1
            yield frame
        if not good:
            raise Face3dError(f"{self.source}: {causes[0] if causes else 'holds no frame'}")
        self._warn(causes)
        if bad > _MOST_WARNINGS:
            logger.warning("%s: skipped %d of %d frames in all", self.source, bad, good + bad)

    def first_stamp(self) -> float:
        stamps = (entry.stamp for entry in self.entries(-math.inf) if entry.stamp is not None)
        return next(stamps, 0.0)

    def between(self, start: float, end: float) -> "Frames":
        """Those stamped from `start` to `end`. The others are not decoded."""

        def entries(since: float) -> Iterator[Entry]:
            for entry in self.entries(max(since, start)):
                if entry.stamp is not None and entry.stamp > end:
                    return
                if entry.stamp is not None and entry.stamp >= start:
                    yield entry

        return Frames(self.source, 0, entries, self.stills)

    def _warn(self, causes: list[str]) -> None:
        kind = "photo" if self.stills else "frame"
        while causes:
            logger.warning("%s: skipped a %s: %s", self.source, kind, causes.pop(0))


def chained(sources: Sequence[Frames]) -> Iterator[Frame]:
    return (frame for _, frame in numbered(sources))


def numbered(sources: Sequence[Frames]) -> Iterator[tuple[int, Frame]]:
    """Of each in turn. A bad photo that was named by itself is skipped, as it is in a folder."""
    good = False
    for index, frames in enumerate(sources):
        try:
            yield from ((index, frame) for frame in frames)
            good = True
        except Face3dError as error:
            if not frames.stills or (frames is sources[-1] and not good):
                raise
            logger.warning("skipped %s", error)
