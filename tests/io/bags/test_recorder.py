import os
import resource
import signal
import subprocess
import sys
import time

import pytest
from rosbags.interfaces import QosDurability
from rosbags.rosbag2 import Reader

from face3d.errors import Face3dError
from face3d.io.bags.files import Bag
from face3d.io.bags.recorder import Recorder
from face3d.io.bags.writer import BagWriter
from face3d.io.ros import cdr

DATA = cdr.topic("/data", "std_msgs/msg/String")
STATIC = cdr.topic("/tf_static", "tf2_msgs/msg/TFMessage", durable=True)
SECOND = 10**9

AT_30_HZ = """
import itertools, os, sys, time
from pathlib import Path
from face3d.io.bags.writer import Topic
from face3d.io.bags.recorder import Recorder
recorder = Recorder(Path(sys.argv[1]))
for index in itertools.count():
    recorder.write(Topic("/data", "a/msg/B", ""), index, os.urandom(1000))
    print(index, flush=True)
    time.sleep(1 / 30)
"""


def times(folder):
    return [time for _, time, _ in Bag(folder).messages(["/data"])]


def test_it_splits_stays_under_its_cap_and_keeps_the_newest(tmp_path):
    folder, cap = tmp_path / "bag", 1_000_000
    with BagWriter(folder, max_bytes=cap) as writer:
        writer.write(STATIC, 0, b"mount")
        for index in range(400):
            writer.write(DATA, index, os.urandom(10_000))
            assert sum(path.stat().st_size for path in folder.iterdir()) <= cap
    kept = times(folder)
    assert kept == list(range(400 - len(kept), 400))
    assert len(kept) > 65
    for file in folder.glob("*.mcap"):
        assert [data for *_, data in Bag(file).messages(["/tf_static"])] == [b"mount"]
    assert {path.stat().st_mode & 0o077 for path in (folder, *folder.iterdir())} == {0}


def test_static_transforms_are_offered_as_durable(tmp_path):
    with BagWriter(tmp_path / "bag") as writer:
        writer.write(STATIC, 0, b"mount")
        writer.write(DATA, 1, b"x")
    with Reader(tmp_path / "bag") as reader:
        offered = {c.topic: c.ext.offered_qos_profiles[0].durability for c in reader.connections}
    assert offered == {"/tf_static": QosDurability.TRANSIENT_LOCAL, "/data": QosDurability.VOLATILE}


def test_a_bag_is_never_overwritten(tmp_path):
    (tmp_path / "precious").touch()
    with pytest.raises(Face3dError, match="not empty"):
        Recorder(tmp_path)


def test_faces_only_keeps_the_seconds_round_each_visit(tmp_path):
    with Recorder(tmp_path, margin=2.0) as recorder:
        recorder.write(STATIC, 0, b"mount")
        for second in range(40):
            recorder.write(DATA, second * SECOND, b"x")
            if second in (10, 11, 30):
                recorder.saw_face(second * SECOND)
    assert [time // SECOND for time in times(tmp_path)] == [*range(8, 14), *range(28, 33)]
    assert Bag(tmp_path).counts["/tf_static"] == 1


def test_killed_midway_it_loses_at_most_the_last_second(tmp_path, caplog):
    command = [sys.executable, "-c", AT_30_HZ, str(tmp_path)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        next(line for line in process.stdout if int(line) == 50)
        process.kill()
        sent = 51 + len(process.stdout.readlines())
    kept = times(tmp_path)
    assert kept == list(range(len(kept)))
    assert len(kept) >= sent - 30
    assert "cut off" in caplog.text


def test_a_full_disk_is_named_and_what_was_written_is_kept(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (3_000_000, limits[1]))
    try:
        with pytest.raises(Face3dError, match="too large"), Recorder(tmp_path) as recorder:
            for index in range(3000):
                recorder.write(DATA, index, os.urandom(100_000))
                time.sleep(0.01)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert times(tmp_path)[:15] == list(range(15))


def test_a_thin_stream_splits_too_so_that_no_index_grows_for_hours(tmp_path):
    with BagWriter(tmp_path / "bag") as writer:
        for index in range(2500):
            writer.write(DATA, index, b"x")
            writer.flush()
    assert len(list((tmp_path / "bag").glob("*.mcap"))) == 3
    assert times(tmp_path / "bag") == list(range(2500))
