"""The commands that need ROS. The library imports none, so they become another program."""

import argparse
import json
import os
import sys
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any, NoReturn

from face3d.errors import Face3dError


def missing_ros_packages() -> list[str]:
    return [name for name in ("rclpy", "face3d_msgs", "face3d_recognition") if not find_spec(name)]


def hand_over(module: str, arguments: list[str]) -> NoReturn:
    """Replace this process with a module of one of the ROS packages."""
    if missing := missing_ros_packages():
        raise Face3dError(
            f"this needs ROS 2 and the face3d workspace, but {missing[0]} is missing: "
            "run `make build`, then `. .venv/env.sh`"
        )
    os.execv(sys.executable, [sys.executable, "-m", module, *arguments])


def ros_arguments(parameters: Mapping[str, Any], namespace: str = "") -> list[str]:
    """A node's command line. ROS reads each value as YAML, so text is quoted."""
    arguments = ["--ros-args", "-r", f"__ns:=/{namespace.strip('/')}"]
    for key, value in parameters.items():
        arguments += ["-p", f"{key}:={json.dumps(value, ensure_ascii=False, default=str)}"]
    return arguments


def enroll_live(name: str, args: argparse.Namespace) -> NoReturn:
    goal = {
        "name": name,
        "replace": args.replace,
        "force": args.force,
        "timeout": float(args.timeout),
        "spoken_name": args.spoken or "",
        "expires": args.expires.isoformat() if args.expires else "",
        "namespace": args.namespace,
    }
    hand_over("face3d_recognition.terminal_enrolment", [json.dumps(goal)])
