import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from std_msgs.msg import String

from face3d_common.network import environment

OWN_NETWORK = ("unshare", "--map-root-user", "--net", "--mount")


def test_local_overrules_what_would_open_a_node():
    opened = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_STATIC_PEERS": "laptop"}
    env = environment("local", opened | {"FASTRTPS_DEFAULT_PROFILES_FILE": "/theirs.xml"})
    assert "ROS_STATIC_PEERS" not in env
    assert env["FASTRTPS_DEFAULT_PROFILES_FILE"].endswith("local.xml")
    cyclone = environment("local", opened | {"RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp"})
    assert cyclone["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"


def test_subnet_keeps_a_users_profile_but_not_our_local_one():
    theirs = environment("subnet", {"FASTDDS_DEFAULT_PROFILES_FILE": "/theirs.xml"})
    assert theirs["FASTRTPS_DEFAULT_PROFILES_FILE"] == "/theirs.xml"
    reopened = environment("subnet", environment("local", {}))
    assert reopened["FASTRTPS_DEFAULT_PROFILES_FILE"].endswith("subnet.xml")


def segments(process):
    """The large shared-memory segments that a process has mapped."""
    mapped = psutil.Process(process.pid).memory_maps()
    return {Path(m.path) for m in mapped if m.path.startswith("/dev/shm/fast") and m.size > 2**24}


def test_a_node_binds_loopback_alone_and_a_restart_frees_its_memory(ros):
    first = ros.start("tof_driver")
    ros.health("tof_driver")
    sockets = psutil.Process(first.pid).net_connections()
    assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}
    held = {path for path in segments(first) if Path(f"{path}_el").exists()}
    own = {Path(f.path.removesuffix("_el")) for f in psutil.Process(first.pid).open_files()} & held
    assert own

    second = ros.start("tof_driver", "second")
    ros.health("second/tof_driver")
    assert all(path.exists() for path in own)
    ros.nodes.stop(first, signal.SIGKILL)
    ros.nodes.stop(second)
    ros.start("tof_driver", "third")
    ros.health("third/tof_driver")
    assert not any(path.exists() for path in own)


def test_any_other_node_takes_a_small_segment_and_binds_loopback_too(ros):
    greeter = psutil.Process(ros.start("greeter").pid)
    ros.listen(String, "face3d/greeting")
    assert {socket.laddr.ip for socket in greeter.net_connections()} == {"127.0.0.1"}
    assert 2**22 < max(m.size for m in greeter.memory_maps() if "/shm/fast" in m.path) < 2**23


@pytest.mark.parametrize("network", ["local", "subnet"])
def test_what_a_viewer_on_another_host_gets(network, gallery, demo):
    steps = "ip link add name one type veth peer name two && mount -t tmpfs tmpfs /dev/shm"
    probe = [*OWN_NETWORK, "sh", "-c", steps]
    try:
        subprocess.run(probe, check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("this user may not make network namespaces")
    script = Path(__file__).with_name("two_hosts.py")
    command = [*OWN_NETWORK, sys.executable, script, "robot", network, gallery, demo / "probe/ada"]
    # As a sourced ROS leaves it; the namespaces have no way out.
    env = os.environ | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}
    del env["FACE3D_NETWORK"]
    done = subprocess.run(command, env=env, stdout=subprocess.PIPE, timeout=400, check=True)
    seen = json.loads(next(line for line in done.stdout.splitlines() if line.startswith(b"{")))
    print(seen)
    if network == "local":
        assert seen["viewer"] == {"clouds": [], "nodes": [], "services": []}
    else:
        assert len(seen["viewer"]["clouds"]) == 3
        assert "/face3d/enroll" in seen["viewer"]["services"]
    # A write that waited for the viewer would cost three frames of every four.
    assert seen["answered_while_stalled"] > 0.5 * seen["answered_before"] > 0
