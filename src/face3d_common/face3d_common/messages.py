"""From the codec's fields to rclpy's messages, and the QoS they go with."""

from typing import Any

from builtin_interfaces.msg import Time
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import Image, PointField

from face3d.frame import Array
from face3d.io.ros.fields import image_fields

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
STATIC_TF = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)  # to read it


def build(kind: Any, fields: dict[str, Any], header: Any) -> Any:
    plain = {key: value for key, value in fields.items() if key not in ("data", "fields")}
    message = kind(header=header, **plain)
    if "fields" in fields:
        message.fields = [PointField(**field) for field in fields["fields"]]
    if "data" in fields:
        message.data.frombytes(fields["data"])  # assigning would check each byte, in Python
    return message


def picture(image: Array, header: Any) -> Any:
    return build(Image, image_fields(image), header)


def time_message(seconds: float) -> Any:
    sec, nanosec = divmod(round(seconds * 1e9), 10**9)
    return Time(sec=sec, nanosec=nanosec)
