"""Who can reach a node: this host alone, or the subnet. It is settled before ROS starts."""

import fcntl
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal, cast

from pydantic import Field

from face3d.config.settings import Settings
from face3d.errors import Face3dError

Reach = Literal["local", "subnet"]
VARIABLE = "FACE3D_NETWORK"
_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_PEER_VARIABLES = ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS2_EASY_MODE")
_PROFILES = Path(__file__).parent
# Of shared memory, which Fast DDS fills at once. Its default is smaller than one cloud, and most
# frames would be lost; but only a process that publishes a camera needs the larger of these.
_SEGMENT_BYTES, _CAMERA_SEGMENT_BYTES = 4 << 20, 32 << 20
_CYCLONE_ON_LOOPBACK = (
    "<CycloneDDS><Domain><General><Interfaces><NetworkInterface address='127.0.0.1'/>"
    "</Interfaces></General></Domain></CycloneDDS>"
)


class NetworkSettings(Settings):
    network: Reach = Field(
        default_factory=lambda: cast(Reach, os.environ.get(VARIABLE) or "local"),
        description="local keeps faces and services on this host; subnet opens them.",
    )


def environment(network: str, base: Mapping[str, str], camera: bool = False) -> dict[str, str]:
    """`base`, changed so that a ROS process started with it has this reach."""
    segment = _CAMERA_SEGMENT_BYTES if camera else _SEGMENT_BYTES
    env = {**base, VARIABLE: network, "FACE3D_SEGMENT_BYTES": str(segment)}
    if network == "subnet":
        # A profile of the user's own is their word on how to use their network.
        theirs = (env[name] for name in _PROFILE_VARIABLES if env.get(name))
        profile = next((p for p in theirs if Path(p).parent != _PROFILES), _PROFILES / "subnet.xml")
        env["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SUBNET"
        env.pop("ROS_LOCALHOST_ONLY", None)
    elif network != "local":
        raise Face3dError(f"network is local or subnet, not {network!r}")
    else:
        profile = _PROFILES / "local.xml"
        for name in (*_PEER_VARIABLES, "ROS_LOCALHOST_ONLY", "FASTDDS_ENVIRONMENT_FILE"):
            env.pop(name, None)
        env["CYCLONEDDS_URI"] = _CYCLONE_ON_LOOPBACK
        # With LOCALHOST, Fast DDS adds a transport on every interface to the profile's, and
        # answers any host that names this one as a peer. So the profile alone must decide.
        fast_dds = "fastrtps" in (env.get("RMW_IMPLEMENTATION") or "fastrtps")
        env["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SYSTEM_DEFAULT" if fast_dds else "LOCALHOST"
    return env | dict.fromkeys(_PROFILE_VARIABLES, str(profile))


def configure(camera: bool = False) -> None:
    """Prepare this process for `rclpy.init`, with the reach that FACE3D_NETWORK names."""
    wanted = environment(NetworkSettings().network, os.environ, camera)
    for name in os.environ.keys() - wanted.keys():
        del os.environ[name]
    os.environ.update(wanted)
    remove_dead_segments()


def remove_dead_segments(folder: Path = Path("/dev/shm")) -> None:
    """Free the shared memory that this user's killed processes left.

    Fast DDS holds a lock on NAME_el for as long as it uses the segment NAME.
    """
    for lock in folder.glob("fast*_" + "[0-9a-f]" * 16 + "_el"):
        with suppress(OSError), lock.open("rb") as file:
            status = os.fstat(file.fileno())
            # A process that is starting makes the file a moment before it takes the lock.
            if status.st_uid == os.getuid() and time.time() - status.st_mtime > 1.0:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                lock.with_name(lock.name.removesuffix("_el")).unlink(missing_ok=True)
                lock.unlink()
