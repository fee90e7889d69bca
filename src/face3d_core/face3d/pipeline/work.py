"""Work that a frame need not wait for."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import TypeVar

T = TypeVar("T")


def start(executor: Executor | None, work: Callable[[], T]) -> Future[T]:
    """Without an executor, it is done at once."""
    if executor is not None:
        return executor.submit(work)
    done = Future[T]()
    done.set_result(work())
    return done
