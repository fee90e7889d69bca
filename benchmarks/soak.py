"""Runs the nodes as separate processes at 30 Hz, with people, visitors and pauses.

    make build && . .venv/env.sh && python -m benchmarks.soak [--minutes 10] [--record]

It exits 1 unless 99% of the frames are answered, no name is wrong, no two people share a visitor's
id, and memory is flat.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
from ament_index_python import get_package_share_path

from benchmarks import people
from benchmarks.nodes import comings_and_goings, run_nodes
from face3d.cli.main import main as face3d
from face3d.io.sources import read_frames
from face3d.simulation import scenes

VISITS = (("probe/ada", "ada"), ("probe/stranger", ""), ("probe/ben", "ben"), ("spoof/ada", ""))
STRANGERS, REMEMBERED = 8, 6  # so that visitors are forgotten, and others take their place
PAUSE_EVERY = 25.0  # seconds of frames
FLAT = 0.02  # growth of memory, from the second quarter of the run to the last


def soak(folder, minutes, record):
    demo, gallery = get_package_share_path("face3d_bringup") / "demo", folder / "gallery.db"
    face3d(["enroll", "--each", str(demo / "enroll"), "--gallery", str(gallery)])
    visits = [(list(read_frames(demo / scene)), name) for scene, name in VISITS]
    strangers = [
        (people.film(scenes.walk_up(people.person(people.STRANGER - n), n, 30, 1.1), n), "")
        for n in range(STRANGERS)
    ]
    count = round(minutes * 60 * 30)
    others = {
        "recognizer": {"visitors.most": REMEMBERED},
        "greeter": {"visitor_template": "Welcome!"},
    } | ({"recorder": {"bag": folder / "recorded"}} if record else {})
    run = run_nodes(gallery, comings_and_goings(visits + strangers, count), others, PAUSE_EVERY)

    print(f"{count} frames sent at {run.rate:.2f} Hz")
    print(f"answered: {run.answered:.2%}; named: {run.named}; wrong: {run.wrong}")
    print("driver to result: median {:.1f} ms, p99 {:.1f} ms".format(*run.latency))
    shared = sum(len(who) > 1 for who in run.visitors.values())
    print(f"visitor ids: {len(run.visitors)}; given to two people: {shared}")
    for name in ("tof_driver", "recognizer"):
        if shares := run.paused[name]:
            print(f"{name}, inactive {len(shares)} times: {np.mean(shares):.2%} of a core")
    flat = True
    for name, memory in run.memory.items():
        _, early, _, late = map(np.mean, np.array_split(memory, 4))
        print(f"{name}: {early:.1f} to {late:.1f} MB; {run.cpu[name]:.1f} ms CPU a frame")
        flat &= late < (1 + FLAT) * early
    kept = read_frames(folder / "recorded").count if record else count
    if record:
        print(f"recorded: {kept} of {count} frames")
    return run.answered >= 0.99 and not (run.wrong or shared) and kept == count and flat


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=10.0)
    parser.add_argument("--record", action="store_true", help="with a recorder running too")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="face3d-soak-") as folder:
        return 0 if soak(Path(folder), args.minutes, args.record) else 1


if __name__ == "__main__":
    sys.exit(main())
