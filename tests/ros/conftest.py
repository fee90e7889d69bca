"""Fixtures for tests across real ROS 2 processes. Each test has a domain to itself, on loopback."""

import os
import shutil
from contextlib import ExitStack

import pytest

os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
os.environ["FACE3D_NETWORK"] = "local"
pytest.importorskip("face3d_msgs.msg", reason="needs ROS 2 and the workspace: run `make test`")


@pytest.fixture(scope="session")
def enrolled(demo, tmp_path_factory):
    from face3d.cli.main import main

    path = tmp_path_factory.mktemp("enrolled") / "gallery.db"
    assert main(["enroll", "--each", str(demo / "enroll"), "--gallery", str(path)]) == 0
    return path


@pytest.fixture
def gallery(enrolled, tmp_path):
    """A gallery of the test's own that holds ada and ben."""
    return shutil.copy(enrolled, tmp_path / "gallery.db")


@pytest.fixture
def ros(tmp_path, monkeypatch):
    from tests.ros.rig import Rig

    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path / "ros_log"))
    with ExitStack() as stack:
        yield Rig(stack, tmp_path, monkeypatch)
