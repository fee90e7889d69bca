"""Spreads tasks over processes, and brings their warnings back."""

import logging
import pickle
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import get_context
from typing import Any, TypeVar

from face3d.errors import Face3dError

logger = logging.getLogger(__name__)
Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


def spread(work: Callable[[Task], Outcome], tasks: Sequence[Task], jobs: int) -> Iterator[Outcome]:
    """In the order of `tasks`. Each process has one copy of `work`, and gets its tasks in order."""
    if (jobs := min(jobs, len(tasks))) <= 1:
        yield from map(work, tasks)
        return
    # Not as an argument: each start would wait for the last, and for ever if that one died.
    context, pickled = get_context("spawn"), pickle.dumps(work)
    copies = context.Queue()
    copies.cancel_join_thread()
    for _ in range(jobs):
        copies.put(pickled)
    pool = ProcessPoolExecutor(jobs, context, _start, (copies,))
    said = set()
    try:
        for outcome, warnings in pool.map(_run, tasks):
            for warning in warnings:
                if warning not in said:
                    said.add(warning)
                    logger.warning("%s", warning)
            yield outcome
    except BrokenProcessPool:
        raise Face3dError("a worker process died; if memory is short, give fewer --jobs") from None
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


def _start(copies: Any) -> None:
    _worker.work = pickle.loads(copies.get())
    logging.getLogger("face3d").addHandler(_worker)


def _run(task: Any) -> tuple[Any, list[str]]:
    _worker.warnings = []
    return _worker.work(task), _worker.warnings
