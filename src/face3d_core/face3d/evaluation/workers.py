"""Spreads tasks over processes, and brings their warnings back."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any, TypeVar

logger = logging.getLogger(__name__)
Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


def spread(work: Callable[[Task], Outcome], tasks: Sequence[Task], jobs: int) -> Iterator[Outcome]:
    """In the order of `tasks`. Each process has one copy of `work`, and gets its tasks in order."""
    if min(jobs, len(tasks)) <= 1:
        yield from map(work, tasks)
        return
    pool = ProcessPoolExecutor(min(jobs, len(tasks)), get_context("spawn"), _start, (work,))
    said = set()
    try:
        for outcome, warnings in pool.map(_run, tasks):
            for warning in warnings:
                if warning not in said:
                    said.add(warning)
                    logger.warning("%s", warning)
            yield outcome
    finally:
        pool.shutdown(cancel_futures=True)


class _Worker(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.work: Any = None
        self.warnings: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.warnings.append(record.getMessage())


_worker = _Worker()


def _start(work: Callable[[Any], Any]) -> None:
    _worker.work = work
    logging.getLogger("face3d").addHandler(_worker)


def _run(task: Any) -> tuple[Any, list[str]]:
    _worker.warnings = []
    return _worker.work(task), _worker.warnings
