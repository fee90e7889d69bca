"""Plays a bag's frames to a new recogniser, in simulated time and a namespace of its own."""

from face3d_bringup.launching import describe, for_source, node
from face3d_bringup.processes import config_file

RECOGNIZER = ("gallery", "method", "input", "unverified")


def nodes(given):
    files = [config_file("playback.yaml"), config_file("replay.yaml")]
    source = {"source": given["bag"]} | for_source(given)
    return [
        node("tof_driver", given, ("config", "rate", "loop"), source, files),
        node("recognizer", given, ("config", *RECOGNIZER), files=files),
        node("greeter", given, ("unverified",), files=files),
    ]


def generate_launch_description():
    optional = dict.fromkeys(("rate", "loop", "config", *RECOGNIZER, "network"), "")
    return describe(nodes, bag=None, namespace="replay", **optional)
