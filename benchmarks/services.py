"""Each of the recogniser's services over DDS, with few people and visits, and with many."""

import shutil
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from benchmarks import people
from benchmarks.table import Row
from face3d.io.bags.bag import write_bag
from face3d_bringup.processes import Nodes
from face3d_msgs import srv
from face3d_msgs.msg import RecognitionResult
from face3d_recognition.client import Client

VISITS = (5, 50)
ROUNDS = 5
_FRAMES = 8  # of each visit


def rows(few: Path, many: Path) -> Iterator[Row]:
    """The galleries hold `people.gallery`, and the second many more."""
    (small, size), (large, crowd) = map(times, (few, many), VISITS)
    note = f"by the clock; {crowd:,} people and {VISITS[1]} visits, against {size} and {VISITS[0]}"
    for name, took in large.items():
        yield Row(f"the service {name}", took, small[name], faster=False, note=note)
        note = ""


def times(gallery: Path, visits: int) -> tuple[dict[str, float], int]:
    """The median ms from request to response by service, and how many people there were."""
    took = defaultdict(list)
    with (
        tempfile.TemporaryDirectory(prefix="face3d-bench-") as folder,
        Nodes() as nodes,
        Client(domain=nodes.domain, patience=600) as client,
    ):
        client.check = nodes.check

        def call(kind, service, label=None, **fields):
            done, start = threading.Event(), time.perf_counter()
            future = client.send(kind, f"face3d/{service}", **fields)
            future.add_done_callback(lambda _: done.set())
            done.wait(client.patience)
            took[label or service].append(1000 * (time.perf_counter() - start))
            assert future.result().success, f"{service}: {future.result().message}"
            return future.result()

        nodes.start("tof_driver", {"clock": True})
        nodes.start("recognizer", {"gallery": shutil.copy(gallery, folder)})
        size = len(client.call(srv.ListPeople, "face3d/list_people").names)
        results = client.listen(RecognitionResult, "face3d/results")
        client.watch(_bag(Path(folder, "day"), visits), results)
        call(srv.ListVisits, "list_visits", "list_visits, the first time")
        for _ in range(ROUNDS):
            listed = call(srv.ListVisits, "list_visits").visits
            known = next(visit for visit in listed if visit.name)
            call(srv.ExplainVisit, "explain_visit", id=known.id)
            call(srv.ListPeople, "list_people")
            call(srv.SetSpokenName, "set_spoken_name", name="10", spoken_name="ten")
            call(srv.SetExpiry, "set_expiry", name="10", expires="1w")
            call(srv.RenamePerson, "rename_person", name="10", new_name="ten")
            call(srv.RenamePerson, "rename_person", name="ten", new_name="10")
            call(srv.EnrollVisit, "enroll_visit", id=known.id, name=known.name)
        track = next(face.track for each in results[::-1] for face in each.faces)
        for number in range(ROUNDS):
            at_once = {"name": "new", "track": track, "duration": 0.0}
            call(srv.Enroll, "enroll", "enroll, at once", **at_once)
            call(srv.RemovePerson, "remove_person", name=str(11 + number))
        for _ in range(ROUNDS):
            client.call(srv.Enroll, "face3d/enroll", **at_once | {"name": "twin", "force": True})
            call(srv.MergePeople, "merge_people", name="twin", into="new")
    return {name: float(np.median(each)) for name, each in took.items()}, size


def _bag(path: Path, visits: int) -> Path:
    """The ends of walk-ups, of which the last is the stranger's. A leap in time parts them."""
    videos = list(islice(cycle(people.walk_ups()[::-1]), visits))[::-1]
    frames = [frame for video in videos for frame in video[-_FRAMES:]]
    write_bag(
        path, (replace(f, stamp=1 + i / 30 + 0.6 * (i // _FRAMES)) for i, f in enumerate(frames))
    )
    return path
