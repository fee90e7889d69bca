import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from face3d.config import Config
from face3d.face import Status
from face3d.gallery.store import Gallery
from face3d.matching import roster
from face3d.matching.people import People, template_key
from face3d.pipeline import Pipeline
from tests.people import recorded


@pytest.fixture
def undescribed(tmp_path, demo_samples, monkeypatch):
    """A gallery file with no templates, which counts as a large one."""
    monkeypatch.setattr(roster, "_FEW", 3)
    with Gallery(tmp_path / "people.db") as gallery:
        for name, samples in demo_samples.items():
            gallery.add(name, samples[:4])
    return tmp_path / "people.db"


class ByHand:
    """An executor whose jobs run when the test says so."""

    def __init__(self):
        self.jobs = []

    def submit(self, job):
        self.jobs.append(job)

    def run(self, count):
        while self.jobs and (count := count - 1) >= 0:
            self.jobs.pop(0)()


@pytest.mark.parametrize("read_only", [False, True])
def test_people_are_known_from_one_sample_first_and_then_from_all(undescribed, read_only):
    with Gallery(undescribed, read_only) as gallery:
        matcher, executor = Pipeline(gallery, Config()).matcher, ByHand()
        known = roster.Roster(gallery, matcher)
        known.prepare(executor)
        executor.run(2)
        assert known.waiting
        executor.run(1)
        assert not known.waiting
        assert [len(known.people.sample_ids(name)) for name in ("ada", "ben")] == [1, 1]
        executor.run(100)
        assert len(gallery.descriptors(template_key(matcher))) == 2 * (not read_only)
        assert known.people.sample_ids("ada") == gallery.sample_ids("ada")
        assert np.allclose(known.people.total, People(gallery, matcher).total, atol=1e-4)


def test_frames_are_answered_meanwhile_but_with_no_name(undescribed, demo):
    frames, go = recorded(demo, "probe/ada")[-5:], threading.Event()
    with Gallery(undescribed) as gallery, ThreadPoolExecutor(1) as executor:
        executor.submit(go.wait)
        pipeline = Pipeline(gallery, Config(), executor)
        try:
            pipeline.warm_up()
            (face,) = pipeline.process(frames[0])
        finally:
            go.set()
        assert face.status is Status.UNCERTAIN and "being prepared" in face.reason
        deadline = time.monotonic() + 60
        while pipeline.process(frames[1])[0].name != "ada":
            assert time.monotonic() < deadline
            time.sleep(0.05)


def test_someone_who_is_removed_while_people_are_read_is_left_out(demo_pipeline, monkeypatch):
    gallery, matcher = demo_pipeline.gallery, demo_pipeline.matcher
    assert demo_pipeline.people.names == ["ada", "ben"]
    read = gallery.descriptors
    monkeypatch.setattr(gallery, "descriptors", lambda key: (read(key), gallery.remove("ada"))[0])
    assert People(gallery, matcher).names == ["ben"]
