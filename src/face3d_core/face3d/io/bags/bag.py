"""The frames in a bag, read from its files so that none is lost, and frames into one."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import count, islice
from pathlib import Path
from typing import Any

from face3d.config.sensor import TOPIC_KEYS, SensorSettings
from face3d.errors import Face3dError
from face3d.files import about, parse_yaml
from face3d.frame import Frame
from face3d.io.bags import librealsense
from face3d.io.bags.files import Bag
from face3d.io.bags.writer import BagWriter
from face3d.io.ros import cdr, packings
from face3d.io.ros.codec import Decoder
from face3d.io.ros.outputs import OUTPUTS, picture_frame, picture_pose
from face3d.io.ros.pairing import Capture, Pairer, stamp_of
from face3d.io.ros.topics import TF, NoCameraTopic, choose_topics, roles, static_transforms
from face3d.io.stream import Entry, Frames

logger = logging.getLogger(__name__)
_RECORDED = SensorSettings.model_fields.keys() - {*TOPIC_KEYS, "input", "skip_repeats"}
_PATIENCE = 30  # frames: a recorder may have fallen behind on one topic
_FIRST_LINKS = 32  # messages of /tf_static, which has one for each of its publishers
_MOST_TOLD = 5
_FRAME_ID = "tof_optical_frame"


def read_bag(path: Path, sensor: SensorSettings) -> Frames:
    bag = Bag(path)
    types = {name: kind for name, kind in bag.types.items() if bag.counts[name]}

    first = cache(partial(_first, bag))
    with about(path):
        for topic, kind in types.items():
            if topic.endswith("face3d/settings") and kind == "std_msgs/msg/String":
                sensor = _as_recorded(sensor, getattr(first(topic), "data", ""))
        try:
            sensor = choose_topics(types, sensor, lambda topic: _encoding(first(topic)))
        except NoCameraTopic as error:
            raise Face3dError(f"{error}; it has {bag.describe()}") from error
        if sensor.depth_topic and not (sensor.info_topic and first(sensor.info_topic)):
            raise Face3dError(f"no CameraInfo for {sensor.depth_topic}; it has {bag.describe()}")
    unit = librealsense.stated_unit(types, first, sensor.depth_topic)
    if unit and sensor.unit == "auto":
        sensor = sensor.model_copy(update={"unit": unit})
    return Frames(str(path), bag.counts[sensor.frame_topic], partial(_entries, bag, sensor, first))


def _encoding(message: Any) -> str:
    with suppress(Face3dError):
        return packings.encoding_of(message) if message else ""
    return ""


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


def _primed(bag: Bag, sensor: SensorSettings, first: Callable[[str], Any]) -> Pairer:
    """With the calibrations and transforms, which may have been recorded after the first frames."""
    pairer = Pairer(sensor, _PATIENCE, recorded=True)
    for topic, role in roles(sensor).items():
        if role.endswith("info") and (info := first(topic)):
            pairer.add(role, info)
    for topic in static_transforms(bag.types) if _has_images(sensor) else ():
        for _, _, data in islice(bag.messages([topic]), min(bag.counts[topic], _FIRST_LINKS)):
            with suppress(Face3dError):
                pairer.add("tf", cdr.deserialize(data, TF))
    return pairer


def _has_images(sensor: SensorSettings) -> bool:
    return bool(sensor.intensity_topic or sensor.color_topic) and sensor.input != "color"


def _entries(
    bag: Bag, sensor: SensorSettings, first: Callable[[str], Any], since: float
) -> Iterator[Entry]:
    pairer, decoder = _primed(bag, sensor, first), Decoder(sensor)
    role_of = roles(sensor) | dict.fromkeys(static_transforms(bag.types), "tf")
    frame_ids = librealsense.link_streams(bag.types, first, pairer.links)
    told: set[str] = set()
    file = _file_at(bag, sensor.frame_topic, since)
    indices, start = count(sum(bag.counts_by_file(sensor.frame_topic)[:file])), 0
    origin: dict[int, tuple[int, int]] = {}  # id of a waiting message -> its index and log time

    def load(capture: Capture, index: int, stamp: float) -> Frame:
        frame = decoder.decode(capture, str(index))
        if decoder.left_out and decoder.left_out not in told and len(told) < _MOST_TOLD:
            told.add(decoder.left_out)
            logger.warning("%s: %s", bag.path, decoder.left_out)
        return replace(frame, stamp=stamp)

    def entry(capture: Capture) -> Entry:
        index, time = origin.pop(id(capture.depth))
        stamp = stamp_of(capture.depth)
        if not stamp and index:  # the driver leaves its stamps empty
            stamp = (time - start) * 1e-9
        return Entry(stamp, partial(load, capture, index, stamp))

    for topic, time, data in bag.messages(role_of, file):
        is_frame = pairer.is_frame(role_of[topic])
        index = next(indices) if is_frame else 0
        try:
            with about(topic):
                message = cdr.deserialize(data, bag.types[topic])
        except Face3dError as error:
            if is_frame:
                yield Entry(None, _raiser(error))
            continue
        if topic in frame_ids:
            message.header.frame_id = frame_ids[topic]
        if is_frame:
            origin[id(message)] = index, time
            start = start if index else time
        yield from map(entry, pairer.add(role_of[topic], message))
    yield from map(entry, pairer.flush())
    for mismatch in pairer.mismatches():
        logger.warning("%s: %s", bag.path, mismatch)


def _raiser(error: Face3dError) -> Callable[[], Frame]:
    def load() -> Frame:
        raise error

    return load


def write_bag(path: Path | str, frames: Iterable[Frame]) -> int:
    """Write frames to a new bag folder under our driver's topics, and count them."""
    written, linked = 0, None
    with BagWriter(Path(path)) as writer:
        for written, frame in enumerate(frames, 1):  # noqa: B007
            time, pose = round(frame.stamp * 1e9), picture_pose(frame)
            if pose is not None and pose.tolist() != linked:
                linked = pose.tolist()
                link = cdr.build_link(_FRAME_ID, picture_frame(_FRAME_ID), pose, time)
                writer.write(cdr.topic("/tf_static", TF, durable=True), time, cdr.serialize(link))
            for output in OUTPUTS:
                needless = output.role == "cloud" or (
                    output.role.endswith("_info") and not frame.picture
                )
                if not needless and (content := output.content(frame)):
                    message = cdr.build(
                        output.type, content, time, output.frame_id(frame, _FRAME_ID)
                    )
                    writer.write(
                        cdr.topic(f"/{output.topic}", output.type), time, cdr.serialize(message)
                    )
    return written
