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
    "bag": "The bag's folder.",
    "camera": f"recording, {', '.join(BACK_ENDS)} start our driver; else a sensor preset.",
    "config": "A face3d config file.",
    "cooldown": "Seconds before a person is greeted again.",
    "device": "Which camera: a serial number, or csi:N or usb:N for Arducam.",
    "driver": "false if the camera's driver runs elsewhere, or is its vendor's.",
    "faces_only": "true keeps only the seconds round each visit.",
    "frame_id": "The camera's optical frame.",
    "frame_rate": "The camera's frames a second.",
    "gallery": "The gallery file.",
    "input": "images, cloud, or color for a plain colour camera, which has no liveness check.",
    "loop": "true plays the source again and again.",
    "max_gb": "Disk cap in GB; past it the oldest files are deleted.",
    "method": "The recognition method.",
    "min_confidence": "Pixels under this confidence get no depth.",
    "namespace": "One for each camera.",
    "network": "local keeps faces and services on this host; subnet opens them.",
    "params_file": "A ROS parameter file, for what has no argument here.",
    "range_mode": "near or far.",
    "rate": "Speed of playback.",
    "recognizer": "false starts the driver alone.",
    "refresh": "true updates people from confident, verified tracks.",
    "rosbag2": "false records without rosbag2, even where it is installed.",
    "source": "A recording or bag for the driver to play.",
    "speak": "true says greetings aloud.",
    "template": "The greeting; {name} stands for the name.",
    "unverified": "true lets a colour camera's faces raise events, be greeted and enrol.",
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
