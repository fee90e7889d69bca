import json
import os
import resource
import signal
import stat
from dataclasses import replace

import numpy as np
import pytest
from geometry_msgs.msg import TransformStamped
from rosbags.highlevel import AnyReader
from sensor_msgs.msg import Image
from tf2_msgs.msg import TFMessage

from face3d.io.bags.bag import write_bag
from face3d.io.formats.recording import write_recording
from face3d.io.sources import read_frames
from face3d_common.messages import LATCHED
from face3d_msgs.msg import PersonEvent
from tests.io.second_lens import assert_fits, coloured_frame
from tests.ros.rig import FACE3D, PATIENCE, nanoseconds, values


def wait_for_camera(ros, recorders=1):
    ros.wait(lambda: ros.log.count("reading /tof/depth/image_raw, /tof/int") >= recorders, "topics")
    ros.health("recorder")


def test_a_recording_holds_every_frame_bit_for_bit_and_any_reader_opens_it(
    ros, gallery, demo, tmp_path
):
    bag, source = tmp_path / "José's day: 1", demo / "probe/ada"
    mount = TFMessage(transforms=[TransformStamped(child_frame_id="mount")])
    ros.publisher(TFMessage, "/tf_static", LATCHED).publish(mount)  # before the recorder starts
    ros.start("tof_driver")
    results = ros.recognizer(gallery=gallery, absence=1.0, **{"decision.margin": 3.5})
    recorder = ros.spawn(*FACE3D, "record", bag)
    next(line for line in recorder.stdout if "tof/intensity/image_raw, /tof/camera_info" in line)
    events = ros.listen(PersonEvent, "face3d/events")
    ros.health("recorder")
    ros.client.watch(source, results)
    ros.wait(lambda: events and events[-1].event == "left", "ada to leave")
    ros.health("recorder", lambda status: values(status)["frames"] == "45")
    recorder.send_signal(signal.SIGINT)
    assert recorder.wait(PATIENCE) == 0

    for sent, kept in zip(read_frames(source), read_frames(bag), strict=True):
        np.testing.assert_array_equal(kept.depth, sent.depth)
        np.testing.assert_array_equal(kept.intensity, sent.intensity)
        assert kept.camera == sent.camera
    assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (bag, *bag.iterdir()))
    with AnyReader([bag]) as reader:
        kept = {connection.topic: [] for connection in reader.connections}
        for connection, _, data in reader.messages():
            kept[connection.topic].append(reader.deserialize(data, connection.msgtype))
        (static,) = (c for c in reader.connections if c.topic == "/tf_static")
    assert static.ext.offered_qos_profiles[0].durability.name == "TRANSIENT_LOCAL"
    assert "mount" in {link.child_frame_id for tf in kept["/tf_static"] for link in tf.transforms}
    answered = list(map(nanoseconds, kept["/face3d/results"]))
    assert answered == list(map(nanoseconds, results[-len(answered) :]))  # since they were matched
    assert kept["/face3d/results"][-1].faces[0].name == kept["/face3d/events"][-1].name == "ada"
    assert "margin: 3.5" in kept["/face3d/settings"][0].data
    assert kept["/tf"]


def test_colour_through_another_lens_is_played_and_recorded(ros, tmp_path):
    write_recording(tmp_path / "take", [coloured_frame()] * 10)
    ros.start("tof_driver")
    recorder = ros.start("recorder", bag=tmp_path / "bag")
    ros.wait(lambda: "/tof/image_color" in ros.log, "the colour topic")
    ros.health("recorder")
    ros.client.play(tmp_path / "take")
    ros.health("recorder", lambda status: values(status)["frames"] == "10")
    assert ros.nodes.stop(recorder) == 0

    frames = list(read_frames(tmp_path / "bag"))
    assert len(frames) == 10
    for frame in frames:
        assert_fits(frame)


def test_a_killed_recorder_loses_at_most_the_last_second(ros, demo, tmp_path, caplog):
    frames = list(read_frames(demo / "probe/ada")) * 8
    write_bag(tmp_path / "long", (replace(f, stamp=i / 30) for i, f in enumerate(frames)))
    ros.start("tof_driver")
    recorder = ros.start("recorder", bag=tmp_path / "bag")
    wait_for_camera(ros)
    sent = ros.listen(Image, "tof/depth/image_raw")
    ros.client.play(tmp_path / "long")
    ros.wait(lambda: len(sent) > 100, "a few seconds")
    last = nanoseconds(sent[-1]) / 1e9
    ros.nodes.stop(recorder, signal.SIGKILL)

    stamps = [frame.stamp for frame in read_frames(tmp_path / "bag")]
    print(f"lost {last - stamps[-1]:.2f} s")
    assert last - stamps[-1] <= 1.0
    assert stamps == pytest.approx([nanoseconds(m) / 1e9 for m in sent[: len(stamps)]], abs=1e-5)
    assert "cut off" in caplog.text


def test_a_full_disk_ends_the_recorder_with_its_cause_and_keeps_what_fitted(ros, demo, tmp_path):
    recorder = ros.start("recorder", bag=tmp_path / "bag")
    resource.prlimit(recorder.pid, resource.RLIMIT_FSIZE, (2_000_000, 2_000_000))
    ros.start("tof_driver", source=demo / "probe/ada", loop=True)
    recorder.wait(PATIENCE)
    assert ros.nodes.stop(recorder) == 2
    assert ("File too large" in ros.log, "Traceback" in ros.log) == (True, False)
    assert len(list(read_frames(tmp_path / "bag"))) > 10


def test_faces_only_keeps_the_moments_round_a_visit(ros, gallery, demo, tmp_path):
    visit = list(read_frames(demo / "probe/ada"))[-15:]
    empty = [replace(visit[0], depth=np.full_like(visit[0].depth, 3.0))] * 60
    day = (replace(f, stamp=i / 30) for i, f in enumerate([*empty, *visit, *empty]))
    write_bag(tmp_path / "day", day)
    ros.start("tof_driver")
    results = ros.recognizer(gallery=gallery)
    recorder = ros.start("recorder", bag=tmp_path / "bag", faces_only=True, margin=0.7)
    wait_for_camera(ros, 2)
    ros.client.watch(tmp_path / "day", results)
    assert ros.nodes.stop(recorder) == 0

    kept = "".join("." if f.depth.min() == 3 else "F" for f in read_frames(tmp_path / "bag"))
    before, after = kept.split("F" * 15)
    assert 0 < len(before) < 45
    assert 0 < len(after) < 45


ROS2 = """
import json, os, pathlib, signal, sys
log = pathlib.Path(__file__).with_name("calls")
with log.open("a") as file:
    print(json.dumps(sys.argv[1:]), file=file)
if sys.argv[2] == "record":
    bag = pathlib.Path(sys.argv[sys.argv.index("--output") + 1])
    bag.mkdir()
    for index in range(12):
        (bag / f"bag_{index}.mcap").write_bytes(bytes(1_250_000))
    signal.signal(signal.SIGINT, lambda *_: sys.exit(0))
    signal.pause()
"""


def test_rosbag2_is_given_the_cameras_topics_a_private_folder_and_a_cap(ros, tmp_path, monkeypatch):
    """With a double for `ros2`, since rosbag2 has no wheel."""
    (tmp_path / "ros2").write_text(f"#!/usr/bin/env python3{ROS2}")
    (tmp_path / "ros2").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    bag = tmp_path / "bag"
    ros.start("tof_driver")
    recorder = ros.start("rosbag2_recorder", bag=bag, max_gb=0.01)
    ros.wait(lambda: (bag / "bag_11.mcap").exists() and len(list(bag.iterdir())) == 7, "the cap")
    assert ros.nodes.stop(recorder) == 0

    assert {path.name for path in bag.iterdir()} == {f"bag_{i}.mcap" for i in range(5, 12)}
    assert stat.S_IMODE(bag.stat().st_mode) == 0o700
    record, reindex = map(json.loads, (tmp_path / "calls").read_text().splitlines())
    assert {"/tof/depth/image_raw", "/face3d/results", "/tf_static", "zstd_fast"} < set(record)
    assert "/tof/points" not in record
    assert reindex[:3] == ["bag", "reindex", str(bag)]
