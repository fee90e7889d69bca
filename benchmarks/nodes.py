"""The nodes as separate processes at 30 Hz: their start, their delay over DDS and their memory."""

import re
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import psutil
from sensor_msgs.msg import CameraInfo

from benchmarks import crowd, people
from benchmarks.table import Row
from face3d.frame import Frame
from face3d.io.bags.bag import write_bag
from face3d_bringup.processes import Nodes
from face3d_msgs.msg import RecognitionResult
from face3d_recognition.client import Client

RATE = 30
EMPTY_FRAMES = 30  # between visits
Day = list[tuple[Frame, str]]  # each frame, with the name that it may get


@dataclass(frozen=True)
class Run:
    rate: float
    answered: float  # the share of the frames
    named: int
    wrong: int
    latency: tuple[float, float]  # median and 99th percentile, in ms
    cpu: dict[str, float]  # ms a frame, by node
    memory: dict[str, list[float]]  # resident MB each second, by node
    peak: float  # the recogniser's most resident MB since its start


def comings_and_goings(visits: Sequence[tuple[people.Video, str]], count: int) -> Day:
    """Each person walks up and backs away, round after round."""
    day: Day = []
    for frames, name in visits:
        wall = replace(frames[0], depth=np.full_like(frames[0].depth, 2.6))
        day += [(frame, name) for frame in (*frames, *frames[::-1])] + [(wall, "")] * EMPTY_FRAMES
    return list(islice(cycle(day), count))


def run_nodes(gallery: Path, day: Day, others: Mapping[str, dict] | None = None) -> Run:
    """Play `day` through the driver, the recogniser and `others`, each with its parameters."""
    wanted = {"tof_driver": {}, "recognizer": {"gallery": gallery}, **(others or {})}
    sent, answers, memory = [], {}, {name: [] for name in wanted}

    def answered(result):
        stamp = _seconds(result)
        answers[stamp] = time.time() - stamp, {face.name for face in result.faces} - {""}

    with (
        tempfile.TemporaryDirectory(prefix="face3d-bench-") as folder,
        Nodes() as nodes,
        Client(domain=nodes.domain, patience=600) as client,
    ):
        bag, client.check = _bag(Path(folder), day), nodes.check
        started = {name: psutil.Process(nodes.start(name, wanted[name]).pid) for name in wanted}
        subscribe, readers = client.node.create_subscription, 1 + ("recorder" in wanted)
        subscribe(CameraInfo, "tof/camera_info", lambda info: sent.append(_seconds(info)), 100)
        results = subscribe(RecognitionResult, "face3d/results", answered, 100)
        client.wait(results.get_publisher_count, "the recogniser")
        client.wait(
            lambda: client.node.count_subscribers("tof/depth/image_raw") == readers, "readers"
        )
        before = {name: _cpu(process) for name, process in started.items()}
        client.play(bag)
        deadline = time.monotonic() + 2 * len(day) / RATE + 30
        while len(sent) < len(day) and time.monotonic() < deadline:
            nodes.check()
            for name, process in started.items():
                memory[name].append(process.memory_info().rss / 1e6)
            time.sleep(1.0)
        time.sleep(1.0)
        cpu = {name: 1000 * (_cpu(p) - before[name]) / len(day) for name, p in started.items()}
        status = Path(f"/proc/{started['recognizer'].pid}/status").read_text()

    given = [(answers[s][1], name) for s, (_, name) in zip(sent, day, strict=False) if s in answers]
    return Run(
        rate=(len(sent) - 1) / (sent[-1] - sent[0]),
        answered=len(given) / len(day),
        named=sum(bool(names) for names, _ in given),
        wrong=sum(bool(names - {name}) for names, name in given),
        latency=tuple(1000 * np.percentile([delay for delay, _ in answers.values()], (50, 99))),
        cpu=cpu,
        memory=memory,
        peak=int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6,
    )


def first_result(gallery: Path, day: Day, starts: int = 6) -> list[float]:
    """Seconds from each start of the recogniser to its first result, while the driver runs."""
    took = []
    with (
        tempfile.TemporaryDirectory(prefix="face3d-bench-") as folder,
        Nodes() as nodes,
        Client(domain=nodes.domain, patience=600) as client,
    ):
        client.check, answers = nodes.check, []
        nodes.start("tof_driver", {"source": _bag(Path(folder), day), "loop": True})
        client.node.create_subscription(
            RecognitionResult, "face3d/results", lambda _: answers.append(time.monotonic()), 100
        )
        frames = client.listen(CameraInfo, "tof/camera_info")
        client.wait(lambda: frames, "the driver")
        for _ in range(starts):
            start = time.monotonic()
            process = nodes.start("recognizer", {"gallery": gallery})
            first = client.wait(lambda start=start: [t for t in answers if t > start], "a result")
            took.append(first[0] - start)
            nodes.stop(process)
            time.sleep(
                1.0
            )  # no frame reaches a successor until about 2 s after its forerunner ends
    return took


def rows() -> Iterator[Row]:
    names = ["" if number == people.STRANGER else str(number) for number in people.WALKERS]
    visits = list(zip(people.walk_ups(), names, strict=True))
    day = comings_and_goings(visits, 30 * RATE)
    first, *later = first_result(people.gallery_file(), day[: people.FRAMES])
    note = (
        f"by the clock; the median of five, the worst {max(later):.1f} s, the first {first:.1f} s"
    )
    yield Row(
        "the recogniser's start to its first result", np.median(later), note=note, limit=2, unit="s"
    )
    few = run_nodes(people.gallery_file(), day)
    yield Row(
        "the driver's publish to the result over DDS, p99",
        few.latency[1],
        valid=few.answered >= 0.99 and few.named > 0,
        note=f"by the clock; median {few.latency[0]:.1f} ms; {_summary(few)}",
        limit=1000 / RATE,
    )
    many = run_nodes(crowd.FILE, day[: 8 * RATE])
    for size, run, limit in ((people.PEOPLE, few, 300), (crowd.SIZE, many, 500)):
        what = f"the recogniser's peak resident memory, {size:,} people"
        yield Row(what, run.peak, valid=run.named > 0, note=_summary(run), limit=limit, unit="MB")


def _summary(run: Run) -> str:
    return f"{run.answered:.1%} of frames answered, {run.named} named, {run.wrong} wrongly"


def _bag(folder: Path, day: Day) -> Path:
    write_bag(folder / "day", (replace(f, stamp=i / RATE) for i, (f, _) in enumerate(day)))
    return folder / "day"


def _seconds(message) -> float:
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9


def _cpu(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])
