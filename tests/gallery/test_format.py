"""version_N.db hold simulated people. Each was written once, and must never be written again."""

import hashlib
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest

from face3d.config import Config
from face3d.gallery.backup import export_people, restore
from face3d.gallery.journal import journal_of
from face3d.gallery.person import Person
from face3d.gallery.store import Gallery
from face3d.io.sources import read_frames
from face3d.pipeline import Pipeline

DIGEST = "6bcd5968cad971128a249dd67a9bcbc9114f7a5771e9107d48ec6840ea89a0c5"
ADA, BEN = (
    Person("pbb5334b8e5c", "Adá O'Neil"),
    Person("p6700869c8ff", "ben"),
)  # as REP 155 had them
# SQLite is killed before its Nth statement, or else by the first write beyond a size of file.
MIGRATION = """
import itertools, os, resource, signal, sys
from face3d.gallery.store import Gallery

for line in sys.stdin:
    statement, size = map(int, line.split())
    if not (child := os.fork()):
        gallery, count = Gallery(sys.argv[1]), itertools.count(1)
        gallery._database._connection.set_trace_callback(
            lambda _: next(count) == statement and os.kill(os.getpid(), signal.SIGKILL)
        )
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
        gallery.set_spoken("ben", "Benjamin")
        os._exit(0)
    print(os.waitpid(child, 0)[1], flush=True)
"""


def copy_of(version, folder):
    return Path(shutil.copy(Path(__file__).with_name(f"version_{version}.db"), folder))


def layout(path):
    with closing(sqlite3.connect(path)) as db:
        columns = [row[1:3] for row in db.execute("PRAGMA table_info(people)")]
        return db.execute("PRAGMA user_version").fetchone()[0], columns


@pytest.fixture
def gallery(tmp_path):
    with Gallery(copy_of(1, tmp_path)) as gallery:
        yield gallery


def assert_whole(gallery):
    digest = hashlib.sha256()
    for name in gallery.names():
        for sample in gallery.samples(name).values():
            frame = sample.frame
            numbers = np.array([*frame.camera.intrinsics, frame.stamp])
            for array in (frame.depth, frame.intensity, sample.pose, numbers):
                digest.update(b"" if array is None else array.tobytes())
    assert digest.hexdigest() == DIGEST
    assert gallery.counts() == {"Adá O'Neil": 2, "ben": 3}
    assert [info.label for info in gallery.sample_info("ben")] == ["0000", "0022", "photo"]
    assert gallery.sample_info("ben")[0].added == "2027-01-02T12:08:59+00:00"


def test_a_version_1_file_opens_whole(gallery):
    assert_whole(gallery)
    assert gallery.descriptors("an-old-method") == {}  # its cache is made again
    assert gallery.template("an-old-method", "ben") is None


def test_its_first_change_migrates_it_and_keeps_ids(gallery, tmp_path):
    reader = Gallery(gallery.path, read_only=True)
    assert reader.people() == [ADA, BEN]
    assert layout(gallery.path)[0] == 1
    gallery.set_spoken("ben", "Benjamin")
    assert reader.people() == [ADA, Person(BEN.id, "ben", "Benjamin")]
    assert layout(gallery.path) == layout(Gallery(tmp_path / "new.db").path)
    assert_whole(reader)


def test_a_migration_that_is_killed_anywhere_leaves_version_1_or_version_2(tmp_path):
    path, journals = copy_of(1, tmp_path), 0
    old, new = layout(path), layout(Gallery(tmp_path / "new.db").path)
    size = path.stat().st_size
    moments = [(n, 1 << 30) for n in range(1, 25)] + [(0, n) for n in range(0, size, size // 40)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", MIGRATION, path], text=True, **pipes) as killer:
        for moment in moments:
            before = copy_of(1, tmp_path).read_bytes()
            print(*moment, file=killer.stdin, flush=True)
            killed = int(killer.stdout.readline()) != 0
            journals += path.read_bytes() != before and journal_of(path).exists()
            with Gallery(path, read_only=True) as gallery:
                assert_whole(gallery)
                spoken = gallery.person("ben").spoken
            assert (layout(path), spoken) == ((old, "") if killed else (new, "Benjamin"))
    assert journals  # some kills came with the file half written


def test_a_version_1_backup_is_restored_and_stays_as_it_is(tmp_path):
    before = (backup := copy_of(1, tmp_path)).read_bytes()
    with Gallery(backup, read_only=True) as saved:
        restore(tmp_path / "robot.db", saved, replace=False)
    assert_whole(restored := Gallery(tmp_path / "robot.db"))
    assert (restored.people(), backup.read_bytes()) == ([ADA, BEN], before)


def test_a_version_2_file_opens_whole(tmp_path):
    until = datetime(2999, 1, 2, 3, 4, 5, tzinfo=UTC)
    path = copy_of(2, tmp_path)
    assert b"Long Gone" in path.read_bytes()
    with Gallery(path) as gallery:
        assert gallery.people() == [
            Person("pfdee430d40b", "Adá O'Neil", "Ay-da"),
            Person(BEN.id, "ben", "", until),
        ]
        assert_whole(gallery)
    assert b"Long Gone" not in path.read_bytes()


def test_an_export_keeps_dates_and_photo_samples(gallery, tmp_path):
    export_people(gallery, gallery.names(), tmp_path / "copy.db")
    assert_whole(Gallery(tmp_path / "copy.db"))


def test_nobody_in_it_needs_to_enrol_again(gallery, demo):
    for folder, name in (("ada", "Adá O'Neil"), ("ben", "ben")):
        pipeline = Pipeline(gallery, Config())
        for frame in list(read_frames(demo / "probe" / folder))[-10:]:
            faces = pipeline.process(frame)
        assert faces[0].name == name
