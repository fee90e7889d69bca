"""Slow work, done beside the pages, which ask how far it is."""

import logging
import secrets
import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Self

from face3d.errors import Face3dError

logger = logging.getLogger(__name__)
_MOST_WAITING, _MOST_KEPT = 16, 200
_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)


@dataclass(eq=False)
class Task:
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    status: str = "Waiting for its turn"  # at the end, what came of it
    progress: float = 0.0  # 0-1
    notes: list[str] = field(default_factory=list)  # what the library warned of
    person: str = ""  # the id of whom it enrolled
    failed: bool = False
    finished: bool = False
    cancelled: bool = False

    def tell(self, progress: float, status: str) -> None:
        """The work calls this often, and so learns that it was cancelled."""
        if self.cancelled:
            raise Face3dError("it was cancelled")
        self.progress, self.status = progress, status


class Tasks:
    """Each lane does one task at a time, so that a long review holds up no enrolment."""

    def __init__(self) -> None:
        self._lanes = defaultdict[str, ThreadPoolExecutor](lambda: ThreadPoolExecutor(1))
        self._tasks: dict[str, Task] = {}
        self._lock = threading.Lock()
        self._library, self._noter = logging.getLogger("face3d"), _Noter()

    def __enter__(self) -> Self:
        # A task's warnings name people and files: they are for its page, and for no log.
        for handler in self._library.handlers:
            handler.addFilter(_is_no_note)
        self._library.addHandler(self._noter)
        return self

    def __exit__(self, *exception: object) -> None:
        for task in list(self._tasks.values()):
            task.cancelled = True
        for lane in list(self._lanes.values()):
            lane.shutdown()
        self._library.removeHandler(self._noter)
        for handler in self._library.handlers:
            handler.removeFilter(_is_no_note)

    def start(self, lane: str, work: Callable[[Task], str]) -> Task:
        """`work` returns what came of it, in words."""
        with self._lock:
            if sum(not task.finished for task in self._tasks.values()) >= _MOST_WAITING:
                raise Face3dError("the console is busy; try again in a moment")
            for old in [task for task in self._tasks.values() if task.finished][:-_MOST_KEPT]:
                del self._tasks[old.id]
            task = Task()
            self._tasks[task.id] = task
            self._lanes[lane].submit(_run, work, task)
        return task

    def get(self, task_id: str) -> Task:
        if (task := self._tasks.get(task_id)) is None:
            raise Face3dError("the console has restarted, and does not know how this ended")
        return task


def _run(work: Callable[[Task], str], task: Task) -> None:
    before = _notes.set(task.notes)
    try:
        task.status, task.progress = work(task), 1.0
    except (Face3dError, OSError) as error:
        task.status, task.failed = str(error), True
    except Exception:
        _notes.set(None)
        logger.exception("a task of the console failed")
        task.status, task.failed = "an internal error stopped it; the console's log has it", True
    finally:
        _notes.reset(before)
        task.finished = True


def _is_no_note(_: logging.LogRecord) -> bool:
    return _notes.get() is None


class _Noter(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        notes, note = _notes.get(), record.getMessage()
        if notes is not None and record.levelno >= logging.WARNING and note not in notes:
            notes.append(note)
