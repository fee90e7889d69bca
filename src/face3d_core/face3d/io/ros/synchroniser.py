"""Finds for each depth frame the images that were taken nearest to it in time."""

from collections import deque
from collections.abc import Collection, Mapping
from itertools import pairwise
from typing import Any

_TOGETHER = 0.008  # seconds between the stamps of one exposure
_JUMP = 2.0  # seconds; an image that far ahead is from before the clock was set back
_IN_STEP = 5  # frames for which an exact match shows that the two are exposed together
_REMEMBERED = 60

Stamped = tuple[float, Any]


class Companion:
    """The images of one stream, which wait for their depth.

    With `strict`, a stream that is exposed with the depth never lends a neighbour for a lost image.
    """

    def __init__(self, max_skew: float, kept: int, strict: bool = False) -> None:
        self._max_skew, self._together, self._strict = max_skew, min(max_skew, _TOGETHER), strict
        self._images: deque[Stamped] = deque(maxlen=kept)
        self._used: Stamped | None = None  # a slower stream's image serves several frames
        self._stamps: deque[float] = deque(maxlen=4)
        self._alone: deque[float] = deque(maxlen=_REMEMBERED)  # depth stamps that found no image
        self._since_exact: int | None = None  # None before the first frame
        self.misses = 0  # in a row
        self.paired = 0

    @property
    def heard(self) -> bool:
        return bool(self._stamps)

    def add(self, stamp: float, image: Any) -> None:
        self._images.append((stamp, image))
        self._stamps.append(stamp)
        if self.misses and any(abs(stamp - alone) <= self._max_skew for alone in self._alone):
            self.misses = 0  # it was only late, so it is worth waiting for again

    def least_gap(self) -> float | None:
        """Between its images and the depth that went without."""
        return min((abs(a - b) for a, _ in self._images for b in self._alone), default=None)

    def best(self, stamp: float, later: Collection[float]) -> tuple[Stamped | None, bool]:
        """The image for depth of `stamp`, and whether no better one can come."""
        for held in self._images:
            if abs(held[0] - stamp) <= self._together:
                return held, True
        passed = self.heard and 0 < self._stamps[-1] - stamp < _JUMP
        if self._strict and self._since_exact is not None and self._since_exact < _IN_STEP:
            return None, passed
        held_all = (*self._images, self._used) if self._used else self._images
        near = [held for held in held_all if abs(held[0] - stamp) <= self._max_skew]
        if not near:
            return None, passed
        best = min(near, key=lambda held: abs(held[0] - stamp))
        if self._strict and any(abs(best[0] - other) <= self._together for other in later):
            return None, True
        if self._strict and self._since_exact is None and not later:
            return best, False  # the next depth may turn out to be its own
        return best, passed or abs(best[0] - stamp) < 0.45 * self._period()

    def settle(self, stamp: float, chosen: Stamped | None) -> None:
        exact = chosen is not None and abs(chosen[0] - stamp) <= self._together
        before = _IN_STEP if self._since_exact is None else self._since_exact
        self._since_exact = 0 if exact else before + 1
        if chosen is None:
            self._alone.append(stamp)
            self.misses += 1
            return
        while self._used is not chosen:
            self._used = self._images.popleft()
        self._alone.clear()
        self.paired, self.misses = self.paired + 1, 0

    def _period(self) -> float:
        return min((b - a for a, b in pairwise(self._stamps)), default=0.0)


class Synchroniser:
    """Gives out every depth once and in order, after waiting for at most `patience` more.

    With `expected`, even a stream that has sent nothing yet is waited for.
    """

    def __init__(
        self, companions: Mapping[str, Companion], patience: int, expected: bool = False
    ) -> None:
        self._companions, self._patience, self._expected = companions, patience, expected
        self._depths: deque[tuple[float, Any, Collection[str]]] = deque(maxlen=patience + 1)

    def add(self, stamp: float, depth: Any, needless: Collection[str] = ()) -> None:
        self._depths.append((stamp, depth, needless))

    def ready(self, flush: bool = False) -> list[tuple[Any, dict[str, Any]]]:
        """Each depth that need wait no longer, with its images by their streams' names."""
        done = []
        while self._depths:
            (stamp, depth, needless), *later = self._depths
            found = {
                name: companion.best(stamp, [other for other, _, _ in later])
                for name, companion in self._companions.items()
                if name not in needless
            }
            images = {name: held[1] for name, (held, _) in found.items() if held}
            lit = bool(images or needless)
            waiting = any(self._awaited(n, lit) for n, (_, final) in found.items() if not final)
            if waiting and not flush and len(later) < self._patience:
                break
            for name, (held, _) in found.items():
                self._companions[name].settle(stamp, held)
            self._depths.popleft()
            done.append((depth, images))
        return done

    def _awaited(self, name: str, lit: bool) -> bool:
        """An absent stream must not keep adding latency."""
        companion = self._companions[name]
        likely = companion.heard or self._expected or not lit
        return likely and companion.misses <= 2 * self._patience
