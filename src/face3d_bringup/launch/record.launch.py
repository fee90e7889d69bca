"""Records the camera and the results of a running face3d.launch.py."""

from importlib.util import find_spec

from face3d_bringup.launching import describe, is_true, node

PASSED = ("bag", "max_gb", "config", "input")


def nodes(given):
    # rosbag2 cannot keep only the seconds round a visit.
    if is_true(given, "rosbag2") and find_spec("ros2bag") and not is_true(given, "faces_only"):
        return [node("rosbag2_recorder", given, PASSED, once=True)]
    return [node("recorder", given, (*PASSED, "faces_only"), once=True)]


def generate_launch_description():
    optional = dict.fromkeys((*PASSED, "namespace", "network"), "")
    return describe(nodes, **optional, faces_only="false", rosbag2="true")
