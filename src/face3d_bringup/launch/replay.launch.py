"""Plays a bag's frames to a new recogniser, in simulated time and a namespace of its own."""

from face3d_bringup.launching import describe, node
from face3d_bringup.processes import config_file


def nodes(given):
    files = [config_file("playback.yaml"), config_file("replay.yaml")]
    return [
        node("tof_driver", given, ("config", "rate", "loop"), {"source": given["bag"]}, files),
        node("recognizer", given, ("config", "gallery", "method"), files=files),
        node("greeter", given, files=files),
    ]


def generate_launch_description():
    optional = dict.fromkeys(("rate", "loop", "config", "gallery", "method", "network"), "")
    return describe(nodes, bag=None, namespace="replay", **optional)
