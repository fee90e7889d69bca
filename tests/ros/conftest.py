"""Fixtures for tests across real ROS 2 processes. Each test has a domain to itself, on loopback."""

import os
from contextlib import ExitStack

import pytest

from tests.gallery.samples import write_gallery

os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
os.environ["FACE3D_NETWORK"] = "local"
pytest.importorskip("face3d_msgs.msg", reason="needs ROS 2 and the workspace: run `make test`")


@pytest.fixture
def gallery(demo_samples, tmp_path):
    """A gallery of the test's own that holds ada and ben."""
    return write_gallery(tmp_path / "gallery.db", demo_samples)


@pytest.fixture
def ros(tmp_path, monkeypatch):
    from tests.ros.rig import Rig

    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path / "ros_log"))
    with ExitStack() as stack:
        yield Rig(stack, tmp_path, monkeypatch)
