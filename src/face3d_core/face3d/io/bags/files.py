"""The topics and raw messages of a bag's folder or file, whole or cut off by a crash.

It reads the storage files themselves: a folder's metadata.yaml is absent or stale after a crash.
"""

import logging
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing, nullcontext, suppress
from pathlib import Path
from typing import Any

from mcap.reader import SeekingReader
from mcap.records import Channel, Message, Schema
from mcap.stream_reader import StreamReader

from face3d.errors import Face3dError
from face3d.files import about, read_yaml, visible_entries
from face3d.io.bags.ros1 import Ros1File
from face3d.io.bags.zstd_files import is_packed, open_unpacked, unpacked_database
from face3d.io.ros.cdr import MAX_RECORD_BYTES, RawMessage

logger = logging.getLogger(__name__)


class _Mcap:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.types: dict[str, str] = {}
        self.definitions: dict[str, str] = {}
        self.counts: Counter[str] = Counter()
        self._indexed = False
        with open_unpacked(path) as file:
            if not b"\x89MCAP0\r\n".startswith(file.read(8)):
                raise Face3dError("is not an MCAP file")
            summary = None
            with suppress(Exception):  # a cut-off file has no summary, and anything in its place
                file.seek(0)  # which a file that is compressed whole refuses: that is scanned
                summary = SeekingReader(file, record_size_limit=MAX_RECORD_BYTES).get_summary()
        if summary and summary.statistics and summary.chunk_indexes and summary.channels:
            self._indexed = True
            self.definitions = {
                s.name: s.data.decode(errors="replace") for s in summary.schemas.values()
            }
            for key, channel in summary.channels.items():
                schema = summary.schemas.get(channel.schema_id)
                self.types[channel.topic] = schema.name if schema else ""
                self.counts[channel.topic] += summary.statistics.channel_message_counts.get(key, 0)
        else:
            self.counts.update(topic for topic, _, _ in _as_far_as_it_goes(self._scan(), path))

    def messages(self, topics: Collection[str]) -> Iterator[RawMessage]:
        if not self._indexed:
            with suppress(Exception):  # opening it gave the warning
                yield from (message for message in self._scan() if message[0] in topics)
            return
        with self.path.open("rb") as file:
            reader = SeekingReader(file, validate_crcs=True, record_size_limit=MAX_RECORD_BYTES)
            for _, channel, message in reader.iter_messages(topics):
                yield channel.topic, message.log_time, message.data

    def _scan(self) -> Iterator[RawMessage]:
        schemas, topics = {0: ""}, {}
        with open_unpacked(self.path) as file:
            reader = StreamReader(file, validate_crcs=True, record_size_limit=MAX_RECORD_BYTES)
            for record in reader.records:
                if isinstance(record, Schema):
                    schemas[record.id] = record.name
                    self.definitions[record.name] = record.data.decode(errors="replace")
                elif isinstance(record, Channel):
                    topics[record.id] = record.topic
                    self.types[record.topic] = schemas[record.schema_id]
                elif isinstance(record, Message):
                    yield topics[record.channel_id], record.log_time, record.data


class _Sqlite:
    def __init__(self, path: Path) -> None:
        self.path, self._whole = path, True
        self._unpacked = unpacked_database(path) if is_packed(path) else None
        count = "SELECT topic_id, count(*) FROM messages GROUP BY topic_id"
        try:
            rows = list(self._query("SELECT id, name, type FROM topics"))
        except (sqlite3.Error, UnicodeError) as error:
            raise Face3dError(f"is damaged, or is not a rosbag2 database ({error!a})") from error
        self._names = {key: str(name) for key, name, _ in rows}
        self.types = {str(name): str(kind) for _, name, kind in rows}
        self.definitions: dict[str, str] = {}
        with suppress(sqlite3.Error, UnicodeError):  # bags from before Iron have none
            query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
            self.definitions = dict(self._query(query))
        self.counts: Counter[str] = Counter()
        try:
            for key, messages in self._query(count):
                self.counts[self._names.get(key, "")] += messages
        except sqlite3.Error:
            self._whole = False
            rescued = _as_far_as_it_goes(self.messages(self.types), path)
            self.counts = Counter(topic for topic, _, _ in rescued)

    def messages(self, topics: Collection[str]) -> Iterator[RawMessage]:
        keys = [key for key, name in self._names.items() if name in topics]
        order = "timestamp, id" if self._whole else "id"  # the index may lie past the damage
        where = f"topic_id IN ({', '.join('?' * len(keys))})"
        query = f"SELECT topic_id, timestamp, data FROM messages WHERE {where} ORDER BY {order}"
        for key, time, data in self._query(query, keys):
            yield self._names[key], int(time), data if isinstance(data, bytes) else b""

    def _query(self, query: str, values: Any = ()) -> Iterator[Any]:
        # Immutable needs no lock files, so it reads from read-only media; but it ignores a log.
        mode = "mode=ro" if Path(f"{self.path}-wal").exists() else "immutable=1"
        uri = f"{self.path.absolute().as_uri()}?{mode}"
        held = self._unpacked
        with nullcontext(held) if held else closing(sqlite3.connect(uri, uri=True)) as db:
            db.execute("PRAGMA writable_schema = ON")  # lets it open a file that is cut short
            yield from db.execute(query, values)


_File = _Mcap | _Sqlite | Ros1File
_STORAGE: dict[str, type[_File]] = {".mcap": _Mcap, ".db3": _Sqlite, ".bag": Ros1File}


def _storage(path: Path) -> type[_File] | None:
    return _STORAGE.get((path.with_suffix("") if is_packed(path) else path).suffix.lower())


class Bag:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._files: list[_File] = []
        with about(path):
            entries = visible_entries(path) if path.is_dir() else [path]
            # `zstd -d` leaves the packed file beside the one that it writes.
            entries = [e for e in entries if not (is_packed(e) and e.with_suffix("") in entries)]
            paths = [(entry, storage) for entry in entries if (storage := _storage(entry))]
            if not paths:
                raise Face3dError("holds no .mcap, .db3 or .bag file")
        failures = []
        for file, storage in paths:
            try:
                with about(file):
                    self._files.append(storage(file))
            except Face3dError as error:
                failures.append(error)
        if not self._files:
            raise failures[0]
        for failure in failures:
            logger.warning("%s; reading the rest of the bag", failure)
        self.types = {name: kind for file in self._files for name, kind in file.types.items()}
        self.definitions = {k: text for file in self._files for k, text in file.definitions.items()}
        self.counts = sum((file.counts for file in self._files), Counter[str]())
        self._check_metadata()

    def counts_by_file(self, topic: str) -> list[int]:
        return [file.counts[topic] for file in self._files]

    def messages(self, topics: Collection[str], first_file: int = 0) -> Iterator[RawMessage]:
        """In the order in which they were recorded."""
        for file in self._files[first_file:]:
            if expected := sum(file.counts[topic] for topic in topics):
                yield from _as_far_as_it_goes(file.messages(topics), file.path, expected)

    def describe(self) -> str:
        topics = [
            f"{name} ({kind}, {self.counts[name]} messages)"
            for name, kind in sorted(self.types.items())
        ]
        return ", ".join(topics) or "no topic at all"

    def _check_metadata(self) -> None:
        listed, held = 0, self.counts.total()
        with suppress(Face3dError, OSError, LookupError, TypeError, ValueError):
            metadata = read_yaml(self.path / "metadata.yaml")
            listed = int(metadata["rosbag2_bagfile_information"]["message_count"])
        if held < listed:
            logger.warning("%s: holds %d of the %d messages that it lists", self.path, held, listed)


def _as_far_as_it_goes(
    messages: Iterator[RawMessage], path: Path, expected: int | None = None
) -> Iterator[RawMessage]:
    count, whole = 0, True
    try:
        for count, message in enumerate(messages, 1):  # noqa: B007
            yield message
    except Exception:  # noqa: BLE001 (damage surfaces as whatever the decompressor or parser raises)
        whole = False
    if count < expected if expected else not whole:
        logger.warning("%s: is cut off or damaged; read it as far as message %d", path, count)
