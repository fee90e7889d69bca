"""The console: its pages on small and large inputs, and what an open Live page costs the robot."""

import socket
import statistics
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import replace
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path

import psutil
from pytest import MonkeyPatch

from benchmarks import people
from benchmarks.table import Row, timed
from face3d.console.address import links
from face3d.console.home import running_consoles
from face3d.evaluation.labels import write_labels
from face3d.evaluation.sheet import write_sheet
from face3d.evaluation.visits import find_visits
from face3d.frame import Sample
from face3d.gallery.store import Gallery
from face3d.io.bags.bag import write_bag
from face3d.io.sources import read_frames
from face3d.simulation.photo import photo_session
from face3d_bringup.processes import Nodes
from face3d_msgs.msg import RecognitionResult
from face3d_msgs.srv import ListVisits
from face3d_recognition.client import Client
from tests.console.rig import Caller, chromium, serving, tab
from tests.people import enrol, new_pipeline
from tests.photo_files import save

DEMO = Path(__file__).parents[1] / "src/face3d_bringup/demo"
CROWD, RATE, FRAMES = 10_000, 30, 300
_WHOLE = 200  # of the crowd have all of Ada's samples, and the others one


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory(prefix="face3d-bench-") as folder, _own_data(folder):
        for part in (_crowd, _pages, _adding, _live, _recent):
            (place := Path(folder, part.__name__)).mkdir()
            yield from part(place)


@contextmanager
def _own_data(folder: str) -> Iterator[None]:
    """The consoles' keys stay out of the user's data folder."""
    with MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", folder)
        yield


@cache
def _samples() -> list[Sample]:
    pipeline = new_pipeline()
    enrol(pipeline, "ada", read_frames(DEMO / "enroll/ada"))
    return list(pipeline.gallery.samples("ada").values())


def _gallery(path: Path, size: int) -> Path:
    with Gallery.in_memory() as made, Gallery(path) as file:
        for number in range(size):
            made.add(f"Zoë {number:05}", _samples()[: None if number < _WHOLE else 1])
        made.copy_to(file, made.names())
    return path


def _cost(work: Callable[[], object], repeats: int = 5) -> float:
    """Of the console and its caller, which share this process."""
    work()
    return timed(lambda _: work(), range(repeats))[0]


def _crowd(folder: Path) -> Iterator[Row]:
    path = _gallery(folder / "crowd.db", CROWD)
    with serving(path, folder) as console, Gallery(path) as other:
        first, (page,) = timed(console.get, ["/"])
        what, whole = f"People with {CROWD:,}", f"{CROWD:,} people" in page.text
        yield Row(f"{what}: the first request", first, valid=whole, limit=300)
        other.set_spoken("Zoë 00000", "Zoe")
        yield Row("  after another process's change", timed(console.get, ["/"])[0], limit=300)
        yield Row("  a search", _cost(partial(console.get, "/?q=zoe+99")), limit=300)
        with chromium() as browser, tab(browser, console.link, 1280) as laptop:
            loaded = "performance.getEntriesByType('navigation')[0].loadEventEnd"
            took = [laptop.reload() and laptop.evaluate(loaded) for _ in range(7)]
        note = f"by the clock, with the browser on the same cores; the best was {min(took):.0f} ms"
        yield Row("  loaded in Chromium, median", statistics.median(took), note=note, limit=300)
        picture = f"/people/{other.person('Zoë 00001').id}/picture"
        yield Row("  each of its 30 pictures", _cost(partial(console.get, picture)))


def _pages(folder: Path) -> Iterator[Row]:
    small, large = (_page_costs(folder / str(scale), scale) for scale in (1, 10))
    for what, cost in large.items():
        yield Row(f"{what}, against a tenth", cost, small[what], faster=False)


def _page_costs(folder: Path, scale: int) -> dict[str, float]:
    folder.mkdir()
    path = _gallery(folder / "gallery.db", 20 * scale)
    with serving(path, folder) as console, Gallery(path) as gallery:
        walk = list(read_frames(DEMO / "probe/ada"))
        visits = find_visits(new_pipeline(), walk, folder / "day")[:1] * 30 * scale
        write_labels(folder / "day.csv", visits)
        write_sheet(folder / "day.html", folder / "day.csv", visits)
        gallery.add("many", _samples() * scale)
        backup = console.get("/backup/file").data

        def label() -> None:
            answer = console.post("/review/day.csv/label", {"visit": "2", "word": "skip"})
            console.get(answer.json["location"])

        works = {
            "People with 200": partial(console.get, "/"),
            "a person with 180 samples": partial(
                console.get, f"/people/{gallery.person('many').id}"
            ),
            "Review with 300 visits": partial(console.get, "/review/day.csv"),
            "  a click on a label": label,
            "a backup of 200 people": partial(console.get, "/backup/file"),
            "  restoring it": lambda: console.send("/backup/file", backup).json["location"],
        }
        return {what: _cost(work, 2) for what, work in works.items()}


def _adding(folder: Path) -> Iterator[Row]:
    frames = photo_session(people.person(0), yaws=(-25, 0, 25))
    files = [save(frame, folder / f"{frame.label}.jpg", zoom=3) for frame in frames]

    def add(copies: int) -> None:
        sent = [(file.name, file.read_bytes()) for file in files] * copies
        assert not console.outcome(console.upload("cy", sent).json["task"])["failed"]

    with serving(folder / "gallery.db", folder) as console:
        few, many = _cost(partial(add, 1), 1), timed(add, [10])[0]
    yield Row("Add with 30 photos, against a tenth", many, few, faster=False)


@contextmanager
def _robot(folder: Path, **recognizer: object) -> Iterator[tuple[Client, Caller, dict]]:
    gallery = {"gallery": _gallery(folder / "gallery.db", 1)}
    with Nodes() as nodes, Client(domain=nodes.domain, patience=600) as client:
        client.check = nodes.check
        wanted = {"tof_driver": {}, "recognizer": gallery | recognizer}
        wanted["console"] = gallery | {"port": 0}
        started = {name: psutil.Process(nodes.start(name, wanted[name]).pid) for name in wanted}
        (running,) = client.wait(running_consoles, "the console")
        yield client, Caller(links(running)[0]), started


def _standing(folder: Path, count: int, rate: float) -> Path:
    frames = list(read_frames(DEMO / "probe/ada"))[-15:]
    frames = islice(cycle(frames + frames[::-1]), count)
    write_bag(folder, (replace(frame, stamp=index / rate) for index, frame in enumerate(frames)))
    return folder


def _live(folder: Path) -> Iterator[Row]:
    bag = _standing(folder / "bag", FRAMES, RATE)
    with _robot(folder) as (client, console, started):
        results = client.listen(RecognitionResult, "face3d/results")
        client.watch(DEMO / "probe/ada", results)

        def run(what: str, page: AbstractContextManager) -> Row:
            before = {name: _cpu(process) for name, process in started.items()}
            with page as pictures:
                answered = len(client.watch(bag, results))
            ms = {name: 1000 * (_cpu(started[name]) - before[name]) / FRAMES for name in started}
            note = (
                f"of {FRAMES} at {RATE} Hz; CPU a frame: the recogniser {ms['recognizer']:.2f} ms, "
                f"the console {ms['console']:.2f} ms; {len(pictures)} pictures were read"
            )
            return Row(what, FRAMES - answered, note=note, limit=FRAMES // 100, unit="")

        def idling(meanwhile: Callable[[], object]) -> float:
            before, start = _cpu(started["console"]), time.monotonic()
            meanwhile()
            return 1000 * (_cpu(started["console"]) - before) / (time.monotonic() - start)

        busy, quiet = idling(lambda: client.watch(bag, results)), idling(lambda: time.sleep(10))
        yield Row("a closed console's CPU a second, against no frames", busy, quiet, faster=False)
        yield run("frames unanswered with no Live page open", nullcontext([]))
        yield run("  with one open", _open_page(console))
        yield run("  with one that asks and never reads", _stalled_page(console))
        yield run("  with the console itself frozen", _frozen(console, started["console"]))


@contextmanager
def _beside(step: Callable[[], object], pause: float) -> Iterator[None]:
    over = threading.Event()

    def repeat() -> None:
        while not over.wait(pause):
            step()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


@contextmanager
def _open_page(console: Caller) -> Iterator[set[int]]:
    """It asks as the page's script does. The browser itself is on another device."""
    seen = {0}
    with _beside(lambda: seen.add(console.get(f"/live/view/{max(seen)}").json["number"]), 0):
        yield seen
    seen.remove(0)


@contextmanager
def _stalled_page(console: Caller) -> Iterator[tuple[()]]:
    request = (
        f"GET /live/view/0 HTTP/1.1\r\nHost: {console.host}\r\nCookie: {console.cookie}\r\n\r\n"
    )
    with ExitStack() as stack:

        def ask() -> None:
            connection = stack.enter_context(socket.create_connection(console.host.split(":")))
            connection.sendall(request.encode())

        with _beside(ask, 0.2):
            yield ()


@contextmanager
def _frozen(console: Caller, process: psutil.Process) -> Iterator[tuple[()]]:
    """While it is subscribed."""
    console.get("/live/view/0")
    process.suspend()
    try:
        yield ()
    finally:
        process.resume()


def _recent(folder: Path) -> Iterator[Row]:
    """With stills, each frame is a visit."""
    with _robot(folder, stills=True) as (client, console, started):
        results, costs = client.listen(RecognitionResult, "face3d/results"), []

        def cost(path: str) -> float:
            assert console.get(path).status == 200
            before = sum(map(_cpu, started.values()))
            for _ in range(10):
                console.get(path)
            return 100 * (sum(map(_cpu, started.values())) - before)

        for count in (5, 50):
            client.watch(_standing(folder / str(count), count, 10), results)
            costs.append(cost("/recent"))
        visits = client.call(ListVisits, "face3d/list_visits").visits
        yield Row(f"Recent with {len(visits)} visits, against 5", *costs[::-1], faster=False)
        yield Row("  why, for one of them", cost(f"/recent/{visits[0].id}"))


def _cpu(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])
