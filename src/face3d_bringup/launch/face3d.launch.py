"""The driver, the recogniser, the greeter and, if it is asked for, the console."""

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
    "autostart",
)
RECOGNIZER = (
    "config",
    "gallery",
    "method",
    "input",
    "refresh",
    "unverified",
    "target_frame",
    "autostart",
)
GREETER = (
    "template",
    "visitor_template",
    "cooldown",
    "engaged_only",
    "phrases",
    "speak",
    "voice",
    "unverified",
)
CONSOLE = ("config", "gallery", "method", "port", "lan", "recordings")


def nodes(given):
    camera = given["camera"].lower() or ("recording" if given["source"] else "")
    ours = camera in OUR_CAMERAS and is_true(given, "driver")
    # A camera of ours with driver:=false is found by its topics: ours elsewhere, or its vendor's.
    preset = "face3d" if ours else "auto" if camera in OUR_CAMERAS else camera
    fixed = {"camera": camera} | for_source(given)
    files = [config_file("playback.yaml")] if camera == "recording" else []
    actions = [node("tof_driver", given, (*DRIVER, "config"), fixed)] if ours else []
    recognizer, greeter = is_true(given, "recognizer"), is_true(given, "greeter")
    if recognizer:
        actions.append(node("recognizer", given, RECOGNIZER, {"sensor.preset": preset}, files))
    if recognizer and greeter:
        actions.append(node("greeter", given, GREETER))
    if is_true(given, "console"):
        actions.append(node("console", given, CONSOLE))
    return actions


def generate_launch_description():
    optional = (
        "camera",
        *DRIVER,
        *RECOGNIZER,
        *GREETER,
        *CONSOLE,
        "namespace",
        "network",
        "params_file",
    )
    switches = {"driver": "true", "recognizer": "true", "greeter": "true", "console": "false"}
    return describe(nodes, **dict.fromkeys(optional, ""), **switches)
