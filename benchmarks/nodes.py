"""The nodes as separate processes at 30 Hz: their start, their delay over DDS and their memory."""

import ctypes
import math
import re
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import psutil
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from sensor_msgs.msg import CameraInfo

from benchmarks import crowd, people, services
from benchmarks.table import Row
from face3d.frame import Frame
from face3d.io.bags.bag import write_bag
from face3d_bringup.processes import Nodes
from face3d_msgs.msg import RecognitionResult
from face3d_recognition.client import Client

RATE = 30
EMPTY_FRAMES = 30  # between visits
PAUSE = 3.0  # seconds
Day = list[tuple[Frame, str, int]]  # each frame, the name that it may get, and whose visit it is of


@dataclass(frozen=True)
class Run:
    rate: float
    answered: float  # the share of the frames
    named: int
    wrong: int
    visitors: dict[str, set[int]]  # whose visits got each visitor id
    latency: tuple[float, float]  # median and 99th percentile, in ms
    cpu: dict[str, float]  # ms a frame, by node
    paused: dict[str, list[float]]  # the share of a core in each pause, by node
    memory: dict[str, list[float]]  # resident MB each second, by node
    peak: float  # the recogniser's most resident MB since its start


def comings_and_goings(visits: Sequence[tuple[people.Video, str]], count: int) -> Day:
    """Each person walks up and backs away, round after round."""
    day: Day = []
    for who, (frames, name) in enumerate(visits):
        wall = replace(frames[0], depth=np.full_like(frames[0].depth, 2.6))
        day += [(frame, name, who) for frame in (*frames, *frames[::-1])]
        day += [(wall, "", who)] * EMPTY_FRAMES
    return list(islice(cycle(day), count))


def run_nodes(
    gallery: Path, day: Day, others: Mapping[str, dict] | None = None, pause_every: float = math.inf
) -> Run:
    """Play `day` through the driver, the recogniser and `others`, each with its parameters."""
    wanted = {"tof_driver": {}, "recognizer": {}, **(others or {})}
    wanted["recognizer"] = wanted["recognizer"] | {"gallery": gallery}
    sent, answers, memory = [], {}, {name: [] for name in wanted}
    pauses = []

    def answered(result):
        stamp, faces = _seconds(result), result.faces
        names, visitors = {face.name for face in faces}, {face.visitor for face in faces}
        answers[stamp] = time.time() - stamp, names - {""}, visitors - {""}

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
            if len(sent) / RATE > pause_every * (len(pauses) + 1):
                pauses.append(_pause(client, started))
            time.sleep(1.0)
        time.sleep(1.0)
        cpu = {name: 1000 * (_cpu(p) - before[name]) / len(day) for name, p in started.items()}
        status = Path(f"/proc/{started['recognizer'].pid}/status").read_text()

    given = [
        (*answers[s], *truth) for s, (_, *truth) in zip(sent, day, strict=False) if s in answers
    ]
    visitors = defaultdict(set)
    for _, _, ids, _, who in given:
        for visitor in ids:
            visitors[visitor].add(who)
    gaps = np.sort(np.diff(sent))[: len(sent) - 1 - len(pauses)]
    return Run(
        rate=1 / gaps.mean(),
        answered=len(given) / len(day),
        named=sum(bool(names) for _, names, *_ in given),
        wrong=sum(bool(names - {name}) for _, names, _, name, _ in given),
        visitors=visitors,
        latency=tuple(1000 * np.percentile([delay for delay, *_ in answers.values()], (50, 99))),
        cpu=cpu,
        paused={name: [each[name] for each in pauses] for name in wanted},
        memory=memory,
        peak=int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6,
    )


def _pause(client: Client, started: Mapping[str, psutil.Process]) -> dict[str, float]:
    """Pause the robot for a while, and return the share of a core that each node took meanwhile."""

    def change(node, label):
        answer = client.call(
            ChangeState, f"{node}/change_state", transition=Transition(label=label)
        )
        assert answer.success, f"{node} did not {label}"

    change("tof_driver", "deactivate")
    change("recognizer", "deactivate")
    time.sleep(0.5)
    before = {name: _cpu(process) for name, process in started.items()}
    time.sleep(PAUSE)
    shares = {name: (_cpu(process) - before[name]) / PAUSE for name, process in started.items()}
    change("recognizer", "activate")
    change("tof_driver", "activate")
    return shares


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
            time.sleep(1.0)  # no frame reaches a successor until 2 s after its forerunner ends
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
    few = run_nodes(people.gallery_file(), day, pause_every=20)
    yield Row(
        "the driver's publish to the result over DDS, p99",
        few.latency[1],
        valid=few.answered >= 0.99 and few.named > 0,
        note=f"by the clock; median {few.latency[0]:.1f} ms; {_summary(few)}",
        limit=1000 / RATE,
    )
    for node in ("tof_driver", "recognizer"):
        yield Row(f"{node}, inactive: its share of one core", 100 * few.paused[node][0], unit="%")
    many = run_nodes(crowd.FILE, day[: 8 * RATE])
    for size, run, limit in ((people.PEOPLE, few, 300), (crowd.SIZE, many, 500)):
        what = f"the recogniser's peak resident memory, {size:,} people"
        yield Row(what, run.peak, valid=run.named > 0, note=_summary(run), limit=limit, unit="MB")
    yield from services.rows(people.gallery_file(), crowd.FILE)


def _summary(run: Run) -> str:
    return f"{run.answered:.1%} of frames answered, {run.named} named, {run.wrong} wrongly"


def _bag(folder: Path, day: Day) -> Path:
    write_bag(folder / "day", (replace(f, stamp=i / RATE) for i, (f, *_) in enumerate(day)))
    return folder / "day"


def _seconds(message) -> float:
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9


def _cpu(process: psutil.Process) -> float:
    """By the process's own clock, since /proc counts only in steps of 10 ms."""
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(process.pid, ctypes.byref(clock))
    return time.clock_gettime(clock.value)
