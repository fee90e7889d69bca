import os
import shutil
import tempfile
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import zstandard
from rosbags.rosbag2 import CompressionFormat, CompressionMode, Reader, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from face3d.config.sensor import SensorSettings
from face3d.errors import Face3dError
from face3d.files import read_yaml
from face3d.io.bags.bag import write_bag
from face3d.io.bags.files import Bag
from face3d.io.bags.writer import BagWriter
from face3d.io.ros import cdr
from face3d.io.sources import read_frames
from tests.io import layouts
from tests.io.scene import assert_shows_the_scene, plain_frame

TYPES = get_typestore(Stores.ROS2_JAZZY)


def noisy_frames(count):
    frame, rng = plain_frame(), np.random.default_rng(0)
    noise = (rng.normal(0, 0.002, frame.depth.shape).astype(np.float32) for _ in range(count))
    return [replace(frame, depth=frame.depth + n, stamp=1 + i / 30) for i, n in enumerate(noise)]


def rewritten(source, target, plugin, mode=CompressionMode.NONE):
    """The same bag, from another project's writer."""
    bag, writer = Bag(source), Writer(target, version=9, storage_plugin=plugin)
    writer.set_compression(mode, CompressionFormat.ZSTD)
    with writer:
        links = {
            t: writer.add_connection(t, kind, typestore=TYPES) for t, kind in bag.types.items()
        }
        for topic, time, data in bag.messages(bag.types):
            writer.write(links[topic], time, data)
    return target


def split_up(source, target):
    bag = Bag(source)
    with BagWriter(target, split_bytes=150_000) as writer:
        for topic, time, data in bag.messages(bag.types):
            writer.write(cdr.topic(topic, bag.types[topic]), time, data)


def assert_same(frames, expected):
    for frame, original in zip(frames, expected, strict=True):
        assert frame.stamp == pytest.approx(original.stamp)
        assert np.array_equal(frame.depth, original.depth)
        assert np.array_equal(frame.intensity, original.intensity)


@pytest.fixture
def bag(tmp_path):
    write_bag(tmp_path / "bag", noisy_frames(20))
    return tmp_path / "bag"


def test_frames_come_back_bit_for_bit_and_again(bag):
    frames = read_frames(bag)
    assert frames.count == 20
    assert_same(frames, noisy_frames(20))
    assert [frame.label for frame in frames] == list(map(str, range(20)))
    assert_same(read_frames(bag / "bag_0.mcap"), noisy_frames(20))
    assert [frame.label for frame in frames.between(1.09, 1.15)] == ["3", "4"]


def test_another_reader_takes_our_bag(bag):
    with Reader(bag) as reader:
        assert reader.message_count == len(list(reader.messages())) == 60


@pytest.mark.parametrize("plugin", [StoragePlugin.MCAP, StoragePlugin.SQLITE3])
@pytest.mark.parametrize("mode", [CompressionMode[n] for n in ("NONE", "MESSAGE", "FILE")])
def test_another_writers_bags(bag, tmp_path, plugin, mode):
    assert_same(read_frames(rewritten(bag, tmp_path / "other", plugin, mode)), noisy_frames(20))


def test_an_unpacked_database_leaves_no_file_and_spares_the_disk(bag, tmp_path, monkeypatch):
    packed = rewritten(bag, tmp_path / "other", StoragePlugin.SQLITE3, CompressionMode.FILE)
    (file,) = packed.glob("*.zstd")
    with zstandard.open(file) as reader:
        data = reader.read()
    file.write_bytes(zstandard.compress(data[:18] + b"\2\2" + data[20:]))  # in write-ahead mode
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    frames = read_frames(packed)
    assert (frames.count, list(scratch.iterdir())) == (20, [])
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=10**6))
    with pytest.raises(Face3dError, match="would fill over half"):
        read_frames(packed)


@pytest.mark.parametrize("plugin", [StoragePlugin.MCAP, StoragePlugin.SQLITE3])
@pytest.mark.parametrize("mode", [CompressionMode.NONE, CompressionMode.FILE])
def test_a_cut_off_bag_is_read_as_far_as_it_goes(bag, tmp_path, plugin, mode, caplog):
    other = rewritten(bag, tmp_path / "other", plugin, mode)
    (other / "metadata.yaml").unlink()
    (file,) = other.iterdir()
    os.truncate(file, file.stat().st_size * 3 // 4)
    frames = list(read_frames(other))
    assert 10 <= len(frames) < 20
    assert_same(frames, noisy_frames(20)[: len(frames)])
    assert "cut off" in caplog.text


def test_a_late_moment_is_read_without_the_files_before_it(tmp_path):
    frames = [replace(frame, stamp=frame.stamp * 30) for frame in noisy_frames(20)]
    write_bag(tmp_path / "whole", frames)
    split_up(tmp_path / "whole", tmp_path / "split")
    split = read_frames(tmp_path / "split")
    assert next(iter(split.entries(44.5))).stamp > 40
    assert [frame.label for frame in split.between(44.5, 46.5)] == ["15", "16"]
    assert_same(split.between(44.5, 46.5), frames[15:17])


def test_a_missing_file_of_a_split_bag_is_noticed(bag, tmp_path, caplog):
    split_up(bag, tmp_path / "split")
    assert len(list((tmp_path / "split").glob("*.mcap"))) > 10
    assert_same(read_frames(tmp_path / "split"), noisy_frames(20))
    assert not caplog.text
    (tmp_path / "split" / "split_3.mcap").unlink()
    read_frames(tmp_path / "split")
    assert "of the 60 messages" in caplog.text


@pytest.mark.parametrize("name", layouts.LAYOUTS)
@pytest.mark.parametrize("kind", ["auto", "cloud"])
def test_each_layout_shows_the_same_scene(tmp_path, name, kind):
    layouts.write(tmp_path / "bag", [plain_frame()], layouts.LAYOUTS[name])
    (frame,) = read_frames(tmp_path / "bag", SensorSettings(input=kind))
    lit = name != "arducam"
    assert (frame.intensity is not None) == lit
    assert_shows_the_scene(replace(frame, intensity=None), 0.0005, lit=False)


def test_the_recorded_mount_holds_unless_another_is_given(tmp_path):
    source = Bag(layouts.write(tmp_path / "plain", [plain_frame()], layouts.realsense))
    settings = TYPES.types["std_msgs/msg/String"]("sensor:\n  roll: 90\n  newer_key: 1\n")
    with BagWriter(tmp_path / "bag") as writer:
        writer.write(
            cdr.topic("/face3d/settings", "std_msgs/msg/String"), 0, cdr.serialize(settings)
        )
        for topic, time, data in source.messages(source.types):
            writer.write(cdr.topic(topic, source.types[topic]), time, data)
    assert next(iter(read_frames(tmp_path / "bag"))).depth.shape == (224, 171)
    assert next(iter(read_frames(tmp_path / "bag", SensorSettings(roll=0)))).depth.shape == (
        171,
        224,
    )


def test_depth_with_no_calibration(tmp_path):
    layouts.write(tmp_path / "bag", [plain_frame()], lambda f: {"/depth": layouts.image(f.depth)})
    with pytest.raises(Face3dError, match=r"no CameraInfo for /depth; it has /depth \(.*1 mess"):
        read_frames(tmp_path / "bag")


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize("name", ["cdr_test", "talker", "wbag"])
def test_a_real_bag_is_never_silently_empty(data, storage, name):
    folder = data / "rosbag2" / storage / name
    with pytest.raises(Face3dError, match="no depth topic") as refusal:
        read_frames(folder)
    listed = read_yaml(folder / "metadata.yaml")["rosbag2_bagfile_information"]
    for entry in listed["topics_with_message_count"]:
        topic, count = entry["topic_metadata"], entry["message_count"]
        assert f"{topic['name']} ({topic['type']}, {count} messages)" in str(refusal.value)
    bag = Bag(folder)
    assert len(list(bag.messages(bag.types))) == listed["message_count"]
