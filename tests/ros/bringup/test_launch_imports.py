"""`ros2 launch` from apt runs on the system's Python, which has none of face3d's dependencies."""

import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[3] / "src"
# What ROS brings is not under test, and the wheels lack most of it.
IMPORT = """
import runpy, sys
from importlib.machinery import ModuleSpec
from unittest.mock import MagicMock

class Ros:
    def find_spec(self, name, path=None, target=None):
        if name.split(".")[0] in ("launch", "launch_ros", "ament_index_python"):
            return ModuleSpec(name, self, is_package=True)
    def create_module(self, spec):
        return MagicMock(Node=object, __path__=[], __spec__=spec)
    def exec_module(self, module):
        pass

sys.meta_path.insert(0, Ros())
sys.path += sys.argv[2:]
runpy.run_path(sys.argv[1])["generate_launch_description"]()
"""


@pytest.mark.parametrize("file", sorted(SOURCE.glob("*/launch/*.launch.py")), ids=lambda p: p.name)
def test_a_launch_file_needs_only_the_standard_library_and_the_workspace(file):
    command = [sys.executable, "-I", "-S", "-B", "-c", IMPORT, file, *SOURCE.iterdir()]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
