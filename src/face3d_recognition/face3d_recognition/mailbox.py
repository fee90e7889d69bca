"""Hands work to a thread that may fall behind, without ever blocking the sender."""

import threading
from collections import deque
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Mailbox(Generic[Item]):
    """Keeps the newest `size` items, and counts those that it drops."""

    def __init__(self, size: int = 1) -> None:
        self.dropped = 0
        self._items: deque[Item] = deque(maxlen=size)
        self._changed = threading.Condition()

    def put(self, item: Item) -> None:
        with self._changed:
            self.dropped += len(self._items) == self._items.maxlen
            self._items.append(item)
            self._changed.notify()

    def clear(self) -> None:
        with self._changed:
            self._items.clear()

    def take(self, timeout: float = 0.2) -> Item | None:
        with self._changed:
            if self._changed.wait_for(lambda: self._items, timeout):
                return self._items.popleft()
        return None
