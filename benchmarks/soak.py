"""Runs the nodes as separate processes at 30 Hz, with people coming and going.

    make build && . .venv/env.sh && python -m benchmarks.soak [--minutes 10] [--record]

It exits 1 unless 99% of the frames are answered, no name is wrong and memory is flat.
"""

import argparse
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
from ament_index_python import get_package_share_path
from sensor_msgs.msg import CameraInfo

from face3d.cli.main import main as face3d
from face3d.io.bag import write_bag
from face3d.io.sources import read_frames
from face3d_bringup.processes import Nodes
from face3d_msgs.msg import RecognitionResult
from face3d_recognition.client import Client

VISITS = (("probe/ada", "ada"), ("probe/stranger", ""), ("probe/ben", "ben"), ("spoof/ada", ""))
EMPTY_FRAMES = 30  # between visits
FLAT = 0.02  # growth of memory, from the second quarter of the run to the last


def round_of_visits(demo):
    """Each person walks up and backs away. Gives every frame with the name that it may get."""
    for scene, name in VISITS:
        frames = list(read_frames(demo / scene))
        yield from ((frame, name) for frame in frames + frames[::-1])
        wall = replace(frames[0], depth=np.full_like(frames[0].depth, 2.6))
        yield from [(wall, "")] * EMPTY_FRAMES


def seconds(stamp):
    return stamp.sec + stamp.nanosec / 1e9


def soak(folder, minutes, record):
    demo, gallery = get_package_share_path("face3d_bringup") / "demo", folder / "gallery.db"
    face3d(["enroll", "--each", str(demo / "enroll"), "--gallery", str(gallery)])
    one_round, count = list(round_of_visits(demo)), round(minutes * 60 * 30)
    day = [one_round[index % len(one_round)] for index in range(count)]
    write_bag(folder / "day", (replace(f, stamp=i / 30) for i, (f, _) in enumerate(day)))

    sent, answers, memory = [], {}, []
    with Nodes() as nodes, Client(domain=nodes.domain, patience=600) as client:
        client.check = nodes.check
        started = {
            "tof_driver": nodes.start("tof_driver"),
            "recognizer": nodes.start("recognizer", {"gallery": gallery}),
            "greeter": nodes.start("greeter"),
        }
        if record:
            started["recorder"] = nodes.start("recorder", {"bag": folder / "recorded"})
        processes = [psutil.Process(process.pid) for process in started.values()]

        def answered(result):
            stamp = seconds(result.header.stamp)
            answers[stamp] = time.time() - stamp, {face.name for face in result.faces} - {""}

        subscribe = client.node.create_subscription
        subscribe(
            CameraInfo, "tof/camera_info", lambda m: sent.append(seconds(m.header.stamp)), 100
        )
        results = subscribe(RecognitionResult, "face3d/results", answered, 100)
        client.wait(results.get_publisher_count, "the recogniser")
        readers = 1 + record
        client.wait(
            lambda: client.node.count_subscribers("tof/depth/image_raw") == readers, "readers"
        )
        cpu = [sum(process.cpu_times()[:2]) for process in processes]
        client.play(folder / "day")
        deadline = time.monotonic() + 120 * minutes + 30
        while len(sent) < count and time.monotonic() < deadline:
            nodes.check()
            memory.append([process.memory_info().rss / 1e6 for process in processes])
            time.sleep(1.0)
        time.sleep(1.0)
        cpu = [sum(p.cpu_times()[:2]) - before for p, before in zip(processes, cpu, strict=True)]

    share = len(answers.keys() & set(sent)) / count
    named = [(answers[s][1], name) for s, (_, name) in zip(sent, day, strict=False) if s in answers]
    wrong = sum(bool(names - {name}) for names, name in named)
    latency = 1000 * np.percentile([delay for delay, _ in answers.values()], (50, 99))
    print(f"{len(sent)} of {count} frames sent, at {(len(sent) - 1) / (sent[-1] - sent[0]):.2f} Hz")
    print(f"answered: {share:.2%}; named: {sum(bool(n) for n, _ in named)}; wrong: {wrong}")
    print(f"driver to result: median {latency[0]:.1f} ms, p99 {latency[1]:.1f} ms")
    _, early, _, late = (quarter.mean(axis=0) for quarter in np.array_split(np.array(memory), 4))
    for name, first, last, used in zip(started, early, late, cpu, strict=True):
        print(f"{name}: {first:.1f} to {last:.1f} MB; {1000 * used / count:.1f} ms CPU a frame")
    kept = read_frames(folder / "recorded").count if record else count
    if record:
        print(f"recorded: {kept} of {count} frames")
    return share >= 0.99 and not wrong and kept == count and all(late < (1 + FLAT) * early)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=10.0)
    parser.add_argument("--record", action="store_true", help="with a recorder running too")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="face3d-soak-") as folder:
        return 0 if soak(Path(folder), args.minutes, args.record) else 1


if __name__ == "__main__":
    sys.exit(main())
