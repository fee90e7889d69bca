"""Writes a rosbag2 folder of MCAP files: compressed, owner-only, split, and under a disk cap."""

import json
import os
from collections import Counter, deque
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from mcap.writer import Writer

from face3d.errors import Face3dError
from face3d.files import about, replacing

SPLIT_BYTES = 500 * 10**6
_MOST_FLUSHES = 1000  # a file: the index of its chunks stays in memory until it is finished
_DURABLE_KEPT = 16  # messages a topic: /tf_static has one for each publisher


@dataclass(frozen=True)
class Topic:
    name: str
    type: str  # as in sensor_msgs/msg/Image
    definition: str  # the .msg text, followed by those of the types that it uses
    durable: bool = False  # latched: every file repeats it, and a player offers it as such

    @property
    def qos(self) -> str:
        """Reliable, as rosbag2 writes a profile before its metadata version 9."""
        never = {"sec": 9223372036, "nsec": 854775807}
        profile = {"history": 1, "depth": 10, "reliability": 1, "liveliness": 1}
        profile["durability"] = 1 if self.durable else 2
        times = dict.fromkeys(("deadline", "lifespan", "liveliness_lease_duration"), never)
        return json.dumps([{**profile, **times, "avoid_ros_namespace_conventions": False}])


@dataclass
class _Split:
    path: Path
    start: int
    end: int
    size: int = 0
    flushes: int = 0  # that ended a chunk
    counts: Counter[Topic] = field(default_factory=Counter)


class BagWriter:
    """Past `max_bytes` it deletes the oldest file that it wrote. For one thread at a time."""

    def __init__(
        self, folder: Path, max_bytes: int | None = None, split_bytes: int = SPLIT_BYTES
    ) -> None:
        self.folder, self._max_bytes = folder, max_bytes
        self._split_bytes = min(split_bytes, max_bytes // 8) if max_bytes else split_bytes
        self._splits: deque[_Split] = deque()
        self._started = 0
        self._durable: dict[Topic, deque[bytes]] = {}
        self._channels: dict[Topic, int] = {}
        self._writer: Writer | None = None
        with about(folder):
            if folder.exists() and any(folder.iterdir()):
                raise Face3dError("is not empty, and a bag is never overwritten")
            folder.mkdir(parents=True, exist_ok=True)
            folder.chmod(0o700)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def size(self) -> int:
        return sum(split.size for split in self._splits)

    def write(self, topic: Topic, time: int, data: bytes) -> None:
        """Add a serialised message that was received at `time` nanoseconds."""
        with about(self.folder):
            if self._writer and (
                self._splits[-1].size >= self._split_bytes
                or self._splits[-1].flushes >= _MOST_FLUSHES
            ):
                self._finish()
            if self._writer is None:
                self._start(time)
            self._add(topic, time, data)
        if topic.durable:
            kept = self._durable.setdefault(topic, deque(maxlen=_DURABLE_KEPT))
            with suppress(ValueError):
                kept.remove(data)
            kept.append(data)

    def flush(self, sync: bool = False) -> None:
        """Make what was written survive a kill, and with `sync` a power cut."""
        if self._writer:
            with about(self.folder):
                self._writer.flush()  # type: ignore[no-untyped-call]
                self._splits[-1].flushes += self._file.tell() > self._splits[-1].size
                self._splits[-1].size = self._file.tell()
                if sync:
                    os.fsync(self._file.fileno())

    def close(self) -> None:
        if self._writer:
            with about(self.folder):
                self._finish()
                self._write_metadata()

    def _start(self, time: int) -> None:
        while self._splits and self._max_bytes and self._too_full(self._max_bytes):
            self._splits.popleft().path.unlink(missing_ok=True)
        path = self.folder / f"{self.folder.resolve().name.lstrip('.')}_{self._started}.mcap"
        self._file = os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb")
        self._started += 1
        self._splits.append(_Split(path, time, time))
        self._channels = {}
        self._writer = Writer(self._file, chunk_size=min(1 << 20, self._split_bytes // 4))
        self._writer.start("ros2", "face3d")
        for topic, messages in self._durable.items():
            for data in messages:
                self._add(topic, time, data)
        self._write_metadata()

    def _too_full(self, cap: int) -> bool:
        """For one more file, which like those before it ends a chunk past the split size."""
        return self.size + 1.25 * max(split.size for split in self._splits) > cap

    def _add(self, topic: Topic, time: int, data: bytes) -> None:
        assert self._writer
        if topic not in self._channels:
            schema = self._writer.register_schema(topic.type, "ros2msg", topic.definition.encode())
            qos = {"offered_qos_profiles": topic.qos}
            self._channels[topic] = self._writer.register_channel(topic.name, "cdr", schema, qos)
        self._writer.add_message(self._channels[topic], time, data, time)
        split = self._splits[-1]
        split.start, split.end = min(split.start, time), max(split.end, time)
        split.size = self._file.tell()
        split.counts[topic] += 1

    def _finish(self) -> None:
        writer, self._writer = self._writer, None
        assert writer
        with self._file:
            writer.finish()  # type: ignore[no-untyped-call]
            self._splits[-1].size = self._file.tell()

    def _write_metadata(self) -> None:
        def span(splits: list[_Split]) -> dict[str, Any]:
            start, end = min(s.start for s in splits), max(s.end for s in splits)
            return {
                "starting_time": {"nanoseconds_since_epoch": start},
                "duration": {"nanoseconds": end - start},
                "message_count": sum(split.counts.total() for split in splits),
            }

        counts = sum((split.counts for split in self._splits), Counter[Topic]())
        topics = [
            {
                "topic_metadata": {
                    "name": topic.name,
                    "type": topic.type,
                    "serialization_format": "cdr",
                    "offered_qos_profiles": topic.qos,
                },
                "message_count": count,
            }
            for topic, count in counts.items()
        ]
        information = {
            "version": 5,
            "storage_identifier": "mcap",
            **span(list(self._splits)),
            "topics_with_message_count": topics,
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [split.path.name for split in self._splits],
            "files": [{"path": split.path.name, **span([split])} for split in self._splits],
        }
        # JSON is YAML too.
        text = json.dumps(
            {"rosbag2_bagfile_information": information}, indent=2, ensure_ascii=False
        )
        with replacing(self.folder / "metadata.yaml") as scratch:
            scratch.write_text(text + "\n", encoding="utf-8")
