"""Timing by CPU, and the rows that `python -m benchmarks` prints."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_LAYOUT = "{:58} {:>12} {:>9} {:>8}  {:17} {}"
HEADING = _LAYOUT.format(
    "ms are CPU time on one core, all threads counted", "", "against", "ratio", "target", ""
)


@dataclass(frozen=True)
class Row:
    what: str
    ms: float  # or of another `unit`
    against: float | None = None
    faster: bool = True  # the ratio is how many times faster it is; if not, how many times the cost
    target: float | None = None  # for the ratio
    valid: bool = True  # the work that the row is about was done, on both sides
    note: str = ""
    limit: float | None = None  # a target for the value itself
    unit: str = "ms"

    @property
    def ratio(self) -> float | None:
        if self.against is None:
            return None
        return self.against / self.ms if self.faster else self.ms / self.against

    @property
    def verdict(self) -> str:
        """Empty where there is no target."""
        if self.limit is not None:
            met = self.ms <= self.limit
        elif self.target is not None:
            met = self.ratio >= self.target if self.faster else self.ratio <= self.target
        else:
            return ""
        return "NOT COMPARABLE" if not self.valid else "met" if met else "MISSED"

    def __str__(self) -> str:
        against = ratio = target = ""
        if self.against is not None:
            against, ratio = f"{self.against:.2f}", f"{self.ratio:.{1 if self.faster else 2}f}x"
        if self.limit is not None:
            target = f"at most {self.limit:.3g} {self.unit}"
        elif self.target is not None:
            target = f"{self.target:g}x faster" if self.faster else f"at most {self.target:g}x"
        value = f"{self.ms:.{0 if isinstance(self.ms, int) else 2}f} {self.unit:2}"
        line = _LAYOUT.format(self.what, value, against, ratio, target, self.verdict).rstrip()
        return f"{line}\n    {self.note}" if self.note else line


def timed(work: Callable[[Item], Result], items: Sequence[Item]) -> tuple[float, list[Result]]:
    """Milliseconds of CPU an item, and the results. Warm `work` up first."""
    start = time.process_time()
    results = [work(item) for item in items]
    return 1000 * (time.process_time() - start) / len(items), results


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Holds this thread, and the threads and processes that it starts, to `count` cores."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(before)[-count:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)
