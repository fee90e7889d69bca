import os
import subprocess

from ament_index_python import get_package_prefix

from face3d_common.network import VARIABLE


def viewer(prefix, *arguments):
    program = f"{get_package_prefix('face3d_bringup')}/lib/face3d_bringup/viewer"
    environment = os.environ | {"AMENT_PREFIX_PATH": str(prefix)}
    return subprocess.run([program, *arguments], env=environment, capture_output=True, text=True)


def test_rviz_gets_its_arguments_and_the_nodes_reach(tmp_path):
    assert "not installed" in viewer(tmp_path, "local").stderr
    for file in ("share/ament_index/resource_index/packages/rviz2", "lib/rviz2/rviz2"):
        (tmp_path / file).parent.mkdir(parents=True)
        (tmp_path / file).write_text(
            f'#!/bin/sh\necho ${VARIABLE} $FASTDDS_DEFAULT_PROFILES_FILE "$@"'
        )
        (tmp_path / file).chmod(0o755)
    network, profile, *arguments = viewer(tmp_path, "local", "-d", "x").stdout.split()
    assert (network, profile.endswith("/local.xml"), arguments) == ("local", True, ["-d", "x"])
    refused = viewer(tmp_path, "world")
    assert (refused.returncode, refused.stderr) == (2, "network is local or subnet, not 'world'\n")
