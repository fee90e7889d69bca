"""Timing by CPU, and the rows that `python -m benchmarks` prints."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_LAYOUT = "{:58} {:>9} {:>9} {:>8}  {:15} {}"
HEADING = _LAYOUT.format(
    "CPU time on one core, all threads counted", "ms", "against", "ratio", "target", ""
)


@dataclass(frozen=True)
class Row:
    what: str
    ms: float
    against: float | None = None
    faster: bool = True  # the ratio is how many times faster it is; if not, how many times the cost
    target: float | None = None
    valid: bool = True  # both sides did the work that the row is about
    note: str = ""

    def __str__(self) -> str:
        against = ratio = target = verdict = ""
        if self.against is not None:
            times = self.against / self.ms if self.faster else self.ms / self.against
            against, ratio = f"{self.against:.2f}", f"{times:.{1 if self.faster else 2}f}x"
            if self.target is not None:
                met = times >= self.target if self.faster else times <= self.target
                target = f"{self.target:g}x faster" if self.faster else f"at most {self.target:g}x"
                verdict = "NOT COMPARABLE" if not self.valid else "met" if met else "MISSED"
        line = _LAYOUT.format(self.what, f"{self.ms:.2f}", against, ratio, target, verdict).rstrip()
        return f"{line}\n    {self.note}" if self.note else line


def timed(work: Callable[[Item], Result], items: Sequence[Item]) -> tuple[float, list[Result]]:
    """Milliseconds of CPU an item, and the results. Warm `work` up first."""
    start = time.process_time()
    results = [work(item) for item in items]
    return 1000 * (time.process_time() - start) / len(items), results
