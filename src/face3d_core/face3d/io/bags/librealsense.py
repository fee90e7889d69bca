"""What librealsense's recordings state in topics of their own: the unit, and each lens's place."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from face3d.io.ros.transforms import StaticTransforms, inverse, matrix_of

_STREAM = r"/device_\d+/sensor_\d+/[A-Za-z]+_\d+"


def stated_unit(types: Mapping[str, str], first: Callable[[str], Any], depth: str) -> str | None:
    """As `sensor.unit` takes it. `first` gives a topic's first message."""
    for topic in types:
        option = re.fullmatch(r"(/device_\d+/sensor_\d+/)option/Depth[ _]Units/value", topic)
        if option and depth.startswith(option[1]):
            with suppress(AttributeError, TypeError, ValueError):
                if 1e-6 <= (metres := float(first(topic).data)) <= 1:
                    return f"{metres * 1000:.6f}mm"
    return None


def link_streams(
    types: Mapping[str, str], first: Callable[[str], Any], links: StaticTransforms
) -> dict[str, str]:
    """Add the extrinsics of a `.bag` to `links`, and return the frame of each of its topics.

    Its headers hold a version number where the frame's name belongs.
    """
    for topic, kind in types.items():
        stream = re.fullmatch(f"({_STREAM})/tf/(\\d+)", topic)
        if stream and kind == "geometry_msgs/msg/Transform" and (message := first(topic)):
            # It takes points from the device's reference to the stream.
            links.link(f"reference {stream[2]}", stream[1], inverse(matrix_of(message)))
    streams = {topic: re.match(_STREAM, topic) for topic in types}
    has_tf = any(topic.endswith("tf_static") for topic in types)
    return {topic: found[0] for topic, found in streams.items() if found and not has_tf}
