"""RViz with the face3d layout. On a laptop, give network:=subnet here and on the robot."""

from face3d_bringup.crew import Member
from face3d_bringup.launching import describe
from face3d_bringup.processes import config_file, package_of


def nodes(given):
    layout = config_file("face3d.rviz")
    frame = f"{given['namespace'].strip('/')}/face3d_view".lstrip("/")
    return [
        Member(
            "viewer",
            once=True,
            package=package_of("viewer"),
            namespace=given["namespace"] or None,
            arguments=[given["network"], "--display-config", str(layout), "--fixed-frame", frame],
            output="screen",
        )
    ]


def generate_launch_description():
    return describe(nodes, namespace="", network="local")
