"""The driver, the recogniser and the greeter."""

from face3d_bringup.launching import describe, for_source, is_true, node
from face3d_bringup.processes import config_file
from face3d_driver.cameras import BACK_ENDS

OUR_CAMERAS = ("recording", *BACK_ENDS)
DRIVER = (
    "source",
    "loop",
    "rate",
    "device",
    "range_mode",
    "frame_rate",
    "min_confidence",
    "frame_id",
)
RECOGNIZER = ("config", "gallery", "method", "input", "refresh", "unverified")
GREETER = ("template", "cooldown", "speak", "unverified")


def nodes(given):
    camera = given["camera"].lower() or ("recording" if given["source"] else "")
    ours = camera in OUR_CAMERAS and is_true(given, "driver")
    # A camera of ours with driver:=false is found by its topics: ours elsewhere, or its vendor's.
    preset = "face3d" if ours else "auto" if camera in OUR_CAMERAS else camera
    fixed = {"camera": camera} | for_source(given)
    files = [config_file("playback.yaml")] if camera == "recording" else []
    actions = [node("tof_driver", given, (*DRIVER, "config"), fixed)] if ours else []
    if is_true(given, "recognizer"):
        actions += [
            node("recognizer", given, RECOGNIZER, {"sensor.preset": preset}, files),
            node("greeter", given, GREETER),
        ]
    return actions


def generate_launch_description():
    optional = ("camera", *DRIVER, *RECOGNIZER, *GREETER, "namespace", "network", "params_file")
    return describe(nodes, **dict.fromkeys(optional, ""), driver="true", recognizer="true")
