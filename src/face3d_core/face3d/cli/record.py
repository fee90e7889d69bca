"""`face3d record`: record the live camera and the results into a bag, without rosbag2."""

import argparse

from face3d.cli.live import hand_over, ros_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bag", nargs="?", help="a new folder (default: named by the time)")
    parser.add_argument(
        "--faces-only", action="store_true", help="keep only the seconds round each visit"
    )
    parser.add_argument(
        "--margin", type=float, metavar="SECONDS", help="what --faces-only keeps (default: 3)"
    )
    parser.add_argument(
        "--max-gb", type=float, metavar="GB", help="delete the oldest files past this (default: 10)"
    )
    parser.add_argument("--namespace", default="", help="the camera's ROS namespace")
    parser.add_argument(
        "--network", choices=("local", "subnet"), help="subnet reaches nodes on other hosts"
    )
    parser.add_argument("--input", metavar="KIND", help="images, cloud or color")
    parser.add_argument("--config", metavar="FILE", help="its sensor settings choose the topics")


def run(args: argparse.Namespace) -> None:
    names = ("bag", "faces_only", "margin", "max_gb", "network", "input", "config")
    given = {name: value for name in names if (value := getattr(args, name)) is not None}
    hand_over("face3d_recognition.recorder", ros_arguments(given, args.namespace))
