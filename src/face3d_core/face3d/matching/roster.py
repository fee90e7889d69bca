"""Keeps `People` current, and describes a large gallery anew without holding up the frames."""

import threading
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import suppress

from face3d.gallery.store import Gallery
from face3d.matching.matcher import Matcher
from face3d.matching.people import Described, People, PersonGone, describe, template_key

_FEW = 150  # samples, which take about two seconds to describe


class Roster:
    def __init__(self, gallery: Gallery, matcher: Matcher) -> None:
        self._gallery, self._matcher = gallery, matcher
        self._people: People | None = None
        self._held: dict[int, Described] = {}
        self._lock = threading.Lock()
        # How many people cannot be matched yet. Until there are none, a name could be a twin's.
        self.waiting = 0

    @property
    def people(self) -> People:
        """Those who are enrolled now."""
        with self._lock:
            if self._people is None:
                self._people = People(self._gallery, self._matcher, held=self._held)
            if (newer := self._people.refreshed()) is not self._people:
                self._people = newer
                for stamp in self._held.keys() - newer.stamps.values():
                    del self._held[stamp]  # nothing may be kept of someone who was erased
            return self._people

    def prepare(self, executor: Executor | None) -> None:
        """Make the templates that are missing: now, or on `executor` if that would take long."""
        if executor is not None:
            cached = self._gallery.descriptors(template_key(self._matcher)).keys()
            missing = {n: size for n, size in self._gallery.counts().items() if n not in cached}
            if sum(missing.values()) > _FEW:
                self.waiting = len(missing)
                _in_steps(self._describe(list(missing)), executor)
                return
        _ = self.people

    def _describe(self, names: list[str]) -> Iterator[bool]:
        """First everyone from one sample each, so that names come soon, and then from all."""
        try:
            for draft in (True, False):
                held, stamps = {}, self._gallery.stamps()
                for name in names:
                    with suppress(PersonGone, KeyError):
                        held[stamps[name]] = describe(self._gallery, self._matcher, name, draft)
                    self.waiting = max(self.waiting - 1, 1) * draft
                    yield True
                with self._lock:
                    # A gallery that can be written has cached the finished ones.
                    self._held = held if draft or self._gallery.read_only else {}
                    self._people = None
                _, self.waiting = self.people, 0
        finally:
            self.waiting = 0  # after an error, the next check meets and reports it


def _in_steps(steps: Iterator[bool], executor: Executor) -> None:
    """Each step queues the next, so that checks get their turn and a shutdown does not wait."""

    def step() -> None:
        if next(steps, False):
            executor.submit(step)

    executor.submit(step)
