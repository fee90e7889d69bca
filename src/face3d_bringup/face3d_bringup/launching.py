"""What the launch files share. It runs on `ros2`'s Python, which lacks our dependencies."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, GroupAction, OpaqueFunction

from face3d_bringup.crew import Crew, Member
from face3d_bringup.processes import package_of
from face3d_driver.cameras import BACK_ENDS
from launch import LaunchDescription

# An argument left empty is not passed on, so that the config file or the node's default holds.
ARGUMENTS = {
    "autostart": "false leaves the driver and the recogniser to a lifecycle manager.",
    "bag": "The bag's folder.",
    "camera": f"recording, {', '.join(BACK_ENDS)} start our driver; else a sensor preset.",
    "config": "A face3d config file.",
    "console": "true also starts the console; `face3d console` then prints its address.",
    "cooldown": "Seconds before a person is greeted again.",
    "device": "Which camera: a serial number, or csi:N or usb:N for Arducam.",
    "driver": "false if the camera's driver runs elsewhere, or is its vendor's.",
    "engaged_only": "true greets only those who come up to the robot and turn to it.",
    "faces_only": "true keeps only the seconds round each visit.",
    "frame_id": "The camera's optical frame.",
    "frame_rate": "The camera's frames a second.",
    "gallery": "The gallery file.",
    "greeter": "false starts no greeter, for a robot that has a behaviour of its own.",
    "input": "images, cloud, or color for a plain colour camera, which has no liveness check.",
    "lan": "true opens the console to the network, over HTTPS.",
    "loop": "true plays the source again and again.",
    "max_gb": "Disk cap in GB; past it the oldest files are deleted.",
    "method": "The recognition method.",
    "min_confidence": "Pixels under this confidence get no depth.",
    "namespace": "One for each camera.",
    "network": "local keeps faces and services on this host; subnet opens them.",
    "params_file": "A ROS parameter file, for what has no argument here.",
    "phrases": "en, or a file of phrases, has the greeter say the hints of an enrolment.",
    "port": "The console's port.",
    "range_mode": "near or far.",
    "rate": "Speed of playback.",
    "recognizer": "false starts the driver alone.",
    "recordings": "The folder of the bags that the console can review.",
    "refresh": "true updates people from confident, verified tracks.",
    "rosbag2": "false records without rosbag2, even where it is installed.",
    "source": "A recording or bag for the driver to play.",
    "speak": "true says greetings aloud.",
    "target_frame": "A TF frame for poses and velocities, such as base_link.",
    "template": "The greeting; {name} stands for the name.",
    "unverified": "true lets a colour camera's faces raise events, be greeted and enrol.",
    "visitor_template": "The greeting for someone who is not enrolled.",
    "voice": "The espeak-ng voice, such as de or en-us.",
}


def describe(
    actions: Callable[[dict[str, str]], list[Member]], **defaults: str | None
) -> LaunchDescription:
    """Declare these arguments, and give their values to `actions`. None makes one required."""

    def start(context: Any) -> list[Any]:
        crew = Crew()
        try:
            members = actions({name: context.launch_configurations[name] for name in defaults})
        except Exception as error:  # noqa: BLE001 (launch would shut everything down for it)
            return crew.stop(str(error))
        for member in members:
            member.crew = crew
        return members

    declared = [
        DeclareLaunchArgument(name, default_value=default, description=ARGUMENTS[name])
        for name, default in defaults.items()
    ]
    # In a scope, or our defaults would become those of the including file's own arguments.
    return LaunchDescription([GroupAction([*declared, OpaqueFunction(function=start)])])


def node(
    executable: str,
    given: Mapping[str, str],
    passed: Sequence[str] = (),
    fixed: Mapping[str, Any] | None = None,
    files: Sequence[Path] = (),
    once: bool = False,
) -> Member:
    """A node whose parameters are those in `files`, the `passed` arguments and `fixed`."""
    values = {name: given[name] for name in (*passed, "network")} | dict(fixed or {})
    if given.get("params_file"):
        files = [*files, Path(given["params_file"]).expanduser().resolve(strict=True)]
    return Member(
        executable,
        once,
        package=package_of(executable),
        namespace=given["namespace"] or None,
        parameters=[*files, {name: value for name, value in values.items() if value != ""}],
        output="screen",
        additional_env={"PYTHONUNBUFFERED": "1"},
    )


def for_source(given: Mapping[str, str]) -> dict[str, str]:
    """Our driver publishes both images and cloud from any source, but reads colour only if told."""
    return {"input": "color"} if given["input"].lower() == "color" else {}


def is_true(given: Mapping[str, str], name: str) -> bool:
    if (value := given[name].lower()) not in ("true", "1", "false", "0"):
        raise ValueError(f"{name} is true or false, not {given[name]!r}")
    return value in ("true", "1")
