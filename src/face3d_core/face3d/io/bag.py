"""The frames in a rosbag2, read from its files so that none is lost, and frames into one."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Any

from face3d.errors import Face3dError
from face3d.frame import Frame
from face3d.io import cdr, fields
from face3d.io.bag_files import Bag
from face3d.io.bag_writer import BagWriter
from face3d.io.codec import Decoder
from face3d.io.files import about, parse_yaml
from face3d.io.pairing import FRAME_ROLES, Capture, Pairer, stamp_of
from face3d.io.sensor import PRESETS, SensorSettings
from face3d.io.stream import Entry, Frames
from face3d.io.topics import IMAGE, INFO, NoCameraTopic, choose_topics, roles

logger = logging.getLogger(__name__)
_RECORDED = ("preset", "unit", "radial", "rectified", "roll", "axes", "intensity", "max_skew")
_PATIENCE = 30  # frames: a recorder may have fallen behind on one topic


def read_bag(path: Path, sensor: SensorSettings) -> Frames:
    bag = Bag(path)
    types = {name: kind for name, kind in bag.types.items() if bag.counts[name]}

    first = partial(_first, bag)
    with about(path):
        for topic, kind in types.items():
            if topic.endswith("face3d/settings") and kind == "std_msgs/msg/String":
                sensor = _as_recorded(sensor, getattr(first(topic), "data", ""))
        try:
            sensor = choose_topics(
                types, sensor, lambda topic: getattr(first(topic), "encoding", "")
            )
        except NoCameraTopic as error:
            raise Face3dError(f"{error}; it has {bag.describe()}") from error
        info = first(sensor.info_topic) if sensor.info_topic else None
        if sensor.depth_topic and info is None:
            raise Face3dError(f"no CameraInfo for {sensor.depth_topic}; it has {bag.describe()}")
    return Frames(str(path), bag.counts[sensor.frame_topic], partial(_entries, bag, sensor, info))


def _first(bag: Bag, topic: str, file: int = 0) -> Any:
    for _, _, data in islice(bag.messages([topic], file), 10):
        with suppress(Face3dError):
            return cdr.deserialize(data, bag.types[topic])
    return None


def _file_at(bag: Bag, topic: str, stamp: float) -> int:
    """The last file that begins well before `stamp`, so that a minute does not cost a day."""
    for file in range(1, files := len(bag.counts_by_file(topic))):
        message = _first(bag, topic, file) if stamp > 0 else None
        if message is None or not 0 < stamp_of(message) < stamp - 1:
            return file - 1
    return files - 1


def _as_recorded(sensor: SensorSettings, settings: str) -> SensorSettings:
    """The camera's mount and units as the recogniser had them, where the user has set none."""
    try:
        recorded = parse_yaml(settings.encode()).get("sensor", {})
        theirs = {key: recorded[key] for key in _RECORDED if key in recorded}
        return SensorSettings.model_validate(theirs | sensor.model_dump(exclude_unset=True))
    except (Face3dError, TypeError, ValueError) as error:
        raise Face3dError("its recorded settings cannot be read") from error


def _entries(bag: Bag, sensor: SensorSettings, first_info: Any, since: float) -> Iterator[Entry]:
    pairer, decoder, role_of = Pairer(sensor, _PATIENCE), Decoder(sensor), roles(sensor)
    pairer.add("info", first_info)
    file = _file_at(bag, sensor.frame_topic, since)
    indices, start = count(sum(bag.counts_by_file(sensor.frame_topic)[:file])), 0
    origin: dict[int, tuple[int, int]] = {}  # id of a waiting message -> its index and log time

    def entry(capture: Capture) -> Entry:
        index, time = origin.pop(id(capture.depth))
        stamp = stamp_of(capture.depth)
        if not stamp and index:  # the driver leaves its stamps empty
            stamp = (time - start) * 1e-9
        return Entry(stamp, lambda: replace(decoder.decode(capture, str(index)), stamp=stamp))

    for topic, time, data in bag.messages(role_of, file):
        is_frame = role_of[topic] in FRAME_ROLES
        index = next(indices) if is_frame else 0
        try:
            with about(topic):
                message = cdr.deserialize(data, bag.types[topic])
        except Face3dError as error:
            if is_frame:
                yield Entry(None, _raiser(error))
            continue
        if is_frame:
            origin[id(message)] = index, time
            start = start if index else time
        yield from map(entry, pairer.add(role_of[topic], message))
    yield from map(entry, pairer.flush())
    if sensor.intensity_topic and not pairer.paired:
        logger.warning("%s: %s", bag.path, pairer.mismatch())


def _raiser(error: Face3dError) -> Callable[[], Frame]:
    def load() -> Frame:
        raise error

    return load


def write_bag(path: Path | str, frames: Iterable[Frame]) -> int:
    """Write frames to a new bag folder under our driver's topics, and count them."""
    topics, written = PRESETS["face3d"], 0
    with BagWriter(Path(path)) as writer:
        for frame in frames:
            time = round(frame.stamp * 1e9)
            for key, kind, content in (
                ("info_topic", INFO, fields.info_fields(frame)),
                ("intensity_topic", IMAGE, fields.intensity_fields(frame)),
                ("depth_topic", IMAGE, fields.depth_fields(frame)),
                ("color_topic", IMAGE, fields.colour_fields(frame)),
            ):
                if content is not None:
                    message = cdr.build(kind, content, time, "tof_optical_frame")
                    writer.write(cdr.topic(f"/{topics[key]}", kind), time, cdr.serialize(message))
            written += 1
    return written
