"""Standard ROS 2 messages to and from their serialised form, without ROS."""

from functools import cache
from typing import Any

import numpy as np
import zstandard
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from face3d.errors import Face3dError
from face3d.frame import Array
from face3d.io.bags.writer import Topic
from face3d.io.ros.transforms import transform_fields

MAX_RECORD_BYTES = 256 << 20
RawMessage = tuple[str, int, bytes]  # topic, nanoseconds at which it was recorded, CDR
_TYPES = get_typestore(Stores.ROS2_JAZZY)


def learn(kind: str, definition: str) -> Typestore | None:
    """The types in a bag's own definition of `kind`, or None if that cannot be read."""
    types = get_typestore(Stores.EMPTY)
    try:
        types.register(get_types_from_msg(definition, kind))
    except Exception:  # noqa: BLE001 (its parser and code generator raise many kinds)
        return None
    return types if definition else None


def deserialize(data: bytes, kind: str, types: Typestore = _TYPES) -> Any:
    try:
        if data.startswith(zstandard.FRAME_HEADER):  # rosbag2's --compression-mode message
            data = zstandard.ZstdDecompressor().stream_reader(data).read(MAX_RECORD_BYTES)
        return types.deserialize_cdr(memoryview(data), kind)
    except Exception as error:  # the generated parsers raise whatever struct and numpy do
        raise Face3dError(f"a message is not a whole {kind}") from error


def from_ros1(data: bytes, kind: str) -> bytes:
    """For types whose fields are the same in both."""
    try:
        return bytes(_TYPES.ros1_to_cdr(data, kind))
    except Exception as error:  # as in `deserialize`
        raise Face3dError(f"a message is not a whole {kind}") from error


def serialize(message: Any) -> bytes:
    return bytes(_TYPES.serialize_cdr(message, message.__msgtype__))


@cache
def topic(name: str, kind: str, durable: bool = False) -> Topic:
    """A topic of a standard type, with its definition."""
    return Topic(name, kind, _TYPES.generate_msgdef(kind, ros_version=2)[0], durable)


def build(kind: str, fields: dict[str, Any], time: int, frame_id: str) -> Any:
    """A sensor_msgs message from `face3d.io.ros.fields`, stamped `time` nanoseconds."""
    types = _TYPES.types
    values: dict[str, Any] = {"header": _header(time, frame_id), **fields}
    if "data" in values:
        values["data"] = np.frombuffer(values["data"], np.uint8)
    if "fields" in values:
        values["fields"] = [types["sensor_msgs/msg/PointField"](**f) for f in values["fields"]]
    if "k" in values:
        whole = types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False)
        values = {"binning_x": 0, "binning_y": 0, "roi": whole} | values
        values |= {key: np.array(values[key], float) for key in "dkrp"}
    return types[kind](**values)


def build_link(parent: str, child: str, to_parent: Array, time: int) -> Any:
    """A TFMessage of one transform."""
    shift, turn = transform_fields(to_parent)
    vector, quaternion, transform, stamped = (
        _TYPES.types[f"geometry_msgs/msg/{name}"]
        for name in ("Vector3", "Quaternion", "Transform", "TransformStamped")
    )
    link = stamped(_header(time, parent), child, transform(vector(*shift), quaternion(*turn)))
    return _TYPES.types["tf2_msgs/msg/TFMessage"]([link])


def _header(time: int, frame_id: str) -> Any:
    stamp = _TYPES.types["builtin_interfaces/msg/Time"](*divmod(time, 10**9))
    return _TYPES.types["std_msgs/msg/Header"](stamp, frame_id)
