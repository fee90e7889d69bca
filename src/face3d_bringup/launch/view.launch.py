"""RViz with the face3d layout. On a laptop, give network:=subnet here and on the robot."""

import os

from launch.actions import Shutdown
from launch_ros.actions import Node

from face3d_bringup.launching import describe
from face3d_bringup.processes import config_file
from face3d_driver.ros.network import environment


def nodes(given):
    layout = config_file("face3d.rviz")
    frame = f"{given['namespace'].strip('/')}/face3d_view".lstrip("/")
    return [
        Node(
            package="rviz2",
            executable="rviz2",
            namespace=given["namespace"] or None,
            arguments=["--display-config", str(layout), "--fixed-frame", frame],
            env=environment(given["network"], os.environ),
            on_exit=Shutdown(),
        )
    ]


def generate_launch_description():
    return describe(nodes, namespace="", network="local")
