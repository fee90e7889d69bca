"""ROS 1 bags, bags compressed by file, and what librealsense records."""

import random
import struct
import time

import numpy as np
import pytest
from rosbags import rosbag1
from rosbags.rosbag2 import CompressionMode, StoragePlugin

from face3d.config.sensor import SensorSettings
from face3d.errors import Face3dError
from face3d.io.bags.bag import write_bag
from face3d.io.bags.files import Bag
from face3d.io.ros import cdr, fields
from face3d.io.sources import read_frames
from tests.io import layouts
from tests.io.bags.test_bag import TYPES, rewritten
from tests.io.damage import mangled
from tests.io.scene import CAMERA, plain_frame
from tests.io.second_lens import BESIDE, LENS, assert_fits, coloured_frame, info, link, photographed


def write_ros1(path, messages, compression=None):
    """From (topic, message, bytes to append). It gives no definitions, since types are enough."""
    writer, links = rosbag1.Writer(path), {}
    if compression:
        writer.set_compression(rosbag1.Writer.CompressionFormat[compression])
    with writer:
        for at, (topic, message, extra) in enumerate(messages, 1):
            kind = message.__msgtype__
            if topic not in links:
                links[topic] = writer.add_connection(topic, kind, msgdef="", md5sum="0")
            writer.write(
                links[topic], at, bytes(TYPES.cdr_to_ros1(cdr.serialize(message), kind)) + extra
            )
    return path


def as_ros1(source, target, compression=None):
    bag = Bag(source)
    found = (
        (t, cdr.deserialize(data, bag.types[t]), b"") for t, _, data in bag.messages(bag.types)
    )
    return write_ros1(target, found, compression)


@pytest.mark.parametrize("compression", [None, "BZ2", "LZ4"])
def test_a_ros_1_bag(tmp_path, compression):
    write_bag(tmp_path / "two", map(coloured_frame, (1.0, 2.0)))
    first, second = read_frames(as_ros1(tmp_path / "two", tmp_path / "one.bag", compression))
    assert_fits(first)
    assert second.stamp == pytest.approx(2.0)


def test_a_ros_1_chunk_past_the_size_limit_is_not_unpacked(tmp_path, monkeypatch):
    write_bag(tmp_path / "two", [plain_frame()])
    plain, packed = (as_ros1(tmp_path / "two", tmp_path / f"{c}.bag", c) for c in (None, "BZ2"))
    monkeypatch.setattr(cdr, "MAX_RECORD_BYTES", packed.stat().st_size)
    with pytest.raises(Face3dError, match="size limit"):
        read_frames(plain)
    with pytest.raises(Face3dError, match="holds no frame"):
        list(read_frames(packed))


def test_damage_gives_frames_or_a_cause(tmp_path):
    write_bag(tmp_path / "two", [plain_frame().crop((100, 50, 32, 24))] * 2)
    files = [as_ros1(tmp_path / "two", tmp_path / f"{c}.bag", c) for c in (None, "BZ2", "LZ4")]
    for plugin in (StoragePlugin.MCAP, StoragePlugin.SQLITE3):
        folder = rewritten(tmp_path / "two", tmp_path / plugin.name, plugin, CompressionMode.FILE)
        files += folder.glob("*.zstd")
    for path in files:
        whole, refused = path.read_bytes(), 0
        assert len(list(read_frames(path))) == 2
        for seed in range(60):
            path.write_bytes(mangled(whole, random.Random(seed)))
            try:
                assert all(np.isfinite(frame.depth).all() for frame in read_frames(path))
            except Face3dError:
                refused += 1
        assert refused > 10, path


def tenths(frame):
    return (frame.depth * 10_000).round().astype(np.uint16)


def test_librealsenses_older_recording_states_its_unit_and_its_lenses(tmp_path):
    """Laid out as its version 2.55 writes one."""
    frame, depth, colour = plain_frame(), "/device_0/sensor_0/Depth_0", "/device_0/sensor_1/Color_0"
    model = {"distortion_model": "Inverse Brown Conrady", "d": [0.2, 0.0, 0.0, 0.0, 0.0]}
    rgb = photographed(distortion=("plumb_bob", model["d"]))
    contents = {
        f"{depth}/info/camera_info": (info()[0], fields.info_fields(frame), ""),
        f"{colour}/info/camera_info": (info()[0], info()[1] | model, ""),
        "/device_0/sensor_0/option/Depth_Units/value": TYPES.types["std_msgs/msg/Float32"](1e-4),
        f"{depth}/tf/0": link(np.eye(4)).transforms[0].transform,
        f"{colour}/tf/0": link(np.linalg.inv(BESIDE)).transforms[0].transform,
        f"{depth}/image/data": (*layouts.image(tenths(frame)), "1"),
        f"{colour}/image/data": (*layouts.image(rgb, "rgb8"), "1"),
    }
    unit = struct.pack("<f", 1e-4)
    messages = [(t, layouts.message(c), unit * t.endswith("data")) for t, c in contents.items()]
    (back,) = read_frames(write_ros1(tmp_path / "viewer.bag", messages))
    assert back.depth == pytest.approx(frame.depth, abs=1e-4)
    assert_fits(back)


def test_what_librealsense_itself_records(tmp_path):
    rs = pytest.importorskip("pyrealsense2")
    from tests.io.software_camera import SoftwareCamera

    frame, rgb = plain_frame(), photographed()
    camera = SoftwareCamera(0.0001, (CAMERA, frame.depth.shape), (LENS, (360, 480)), BESIDE)
    recorder = rs.recorder(str(tmp_path / "viewer.db3"), camera.device)
    with camera.streaming("depth", "color"):
        camera.send("depth", 1.0, tenths(frame))
        camera.send("color", 1.0, rgb)
        time.sleep(0.3)  # it writes on a thread of its own, and does not say when it is done
    del recorder, camera
    (back,) = read_frames(tmp_path / "viewer.db3", SensorSettings(max_skew=0.2))
    assert back.depth == pytest.approx(frame.depth, abs=1e-4)
    assert_fits(back)
