"""FACE3D_KILLS sets how often a writer is killed."""

import os
import random
import resource
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from face3d.errors import Face3dError
from face3d.gallery.store import Gallery
from tests.gallery.samples import assert_equal, sample, template

KILLS = int(os.environ.get("FACE3D_KILLS", "60"))
ROOT = Path(__file__).parents[2]

# Each writer is a fork of one process, which spares a start-up for each kill.
KILLER = """
import itertools, os, random, signal, sys, time
from face3d.gallery.store import Gallery
from tests.gallery.samples import sample

def write(round):
    gallery = Gallery(sys.argv[1])
    for seed in itertools.count(round * 1000):
        gallery.add(f"p{seed}", [sample(seed), sample(seed + 1)])
        os.write(1, f"added p{seed}\\n".encode())
        for name in gallery.names()[3:]:
            os.write(1, f"removing {name}\\n".encode())
            gallery.remove(name)
            os.write(1, f"removed {name}\\n".encode())

random.seed(0)
with Gallery(sys.argv[1] + ".timing") as gallery:
    began = time.monotonic()
    for seed in range(5):
        gallery.add("p", [sample(seed)])
    transaction = (time.monotonic() - began) / 5
for round, _ in enumerate(sys.stdin):
    if not (child := os.fork()):
        write(round)
    time.sleep(random.uniform(0, 0.01 + 4 * transaction))
    os.kill(child, signal.SIGKILL)
    print("killed", os.waitpid(child, 0)[1], flush=True)
"""
WRITER = """
import sys
from face3d.gallery.store import Gallery
from tests.gallery.samples import sample
sys.stdin.readline()
gallery = Gallery(sys.argv[1])
for seed in range(25):
    gallery.add("both", [sample(seed)])
    gallery.add(f"{sys.argv[2]}{seed}", [sample(seed)])
"""


def start(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(command, cwd=ROOT, text=True, bufsize=1, **pipes)


def test_every_acknowledged_change_survives_kill_9(tmp_path):
    path, last_word, midway = tmp_path / "gallery.db", {}, 0
    with start(KILLER, path) as killer:
        for _ in range(KILLS):
            killer.stdin.write("\n")
            while (words := killer.stdout.readline().split())[0] != "killed":
                last_word[words[1]] = words[0]
            assert int(words[1]) == signal.SIGKILL
            midway += (tmp_path / "gallery.db-journal").exists()
            with Gallery(path, read_only=bool(last_word)) as gallery:
                names = set(gallery.names())
                assert names >= {name for name, word in last_word.items() if word == "added"}
                assert not names & {name for name, word in last_word.items() if word == "removed"}
                for name in names:
                    first, _ = gallery.samples(name).values()
                    assert_equal(first, sample(int(name[1:])))
    print(f"{KILLS} kills, {midway} inside a transaction, {len(last_word)} people")
    assert midway
    assert "removed" in last_word.values()


def test_two_writers_at_once_lose_nothing(tmp_path):
    with start(WRITER, tmp_path / "g.db", "a") as a, start(WRITER, tmp_path / "g.db", "b") as b:
        a.stdin.write("\n")
        b.stdin.write("\n")
    assert (a.returncode, b.returncode) == (0, 0)
    counts = Gallery(tmp_path / "g.db").counts()
    assert counts.pop("both") == len(counts) == 50


def test_a_full_disk_is_named_and_loses_nothing(tmp_path):
    gallery = Gallery(tmp_path / "g.db")
    ids = gallery.add("ada", [sample(1)])
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, ((tmp_path / "g.db").stat().st_size, limits[1]))
    try:
        for name in ("ben", "ada"):
            with pytest.raises(Face3dError, match="disk is full"):
                gallery.add(name, [sample(2, side=100)], replace=True)
        gallery.store_template("key", "ada", template(1), ids)
        assert gallery.names() == ["ada"]
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    gallery.add("ben", [sample(2)])
    assert_equal(*Gallery(tmp_path / "g.db").samples("ada").values(), sample(1))


@pytest.fixture
def path(tmp_path):
    with Gallery(tmp_path / "g.db") as gallery:
        for seed in range(5):
            gallery.add(f"p{seed}", [sample(seed)])
    return tmp_path / "g.db"


def execute(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute(statement)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.write_bytes(b"not a database " * 99), "not a face3d gallery"),
        (lambda path: path.write_bytes(b"x"), "not a face3d gallery"),
        (lambda path: os.truncate(path, path.stat().st_size // 2), "damaged"),
        (lambda path: os.truncate(path, path.stat().st_size - 100), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-9000] + bytes(9000)), "damaged"),
        (lambda path: execute(path, "PRAGMA application_id = 7"), "not a face3d gallery"),
        (lambda path: execute(path, "PRAGMA user_version = 3"), "format 3, from a newer"),
    ],
)
def test_a_damaged_or_newer_gallery_is_refused_by_name_and_left_untouched(path, damage, cause):
    damage(path)
    before = path.read_bytes()
    with pytest.raises(Face3dError, match=rf"g\.db .*{cause}"):
        Gallery(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_flipped_bytes_never_give_a_person_other_pixels_or_another_name(path):
    whole, rng, refused = path.read_bytes(), random.Random(0), 0
    for _ in range(600):
        damaged = bytearray(whole)
        for _ in range(rng.choice([1, 1, 5])):
            damaged[rng.randrange(len(whole))] ^= 1 << rng.randrange(8)
        path.write_bytes(damaged)
        try:
            with Gallery(path) as gallery:
                people = {name: gallery.samples(name) for name in gallery.names()}
        except Face3dError:
            refused += 1
            continue
        for name, samples in people.items():
            for got in samples.values():
                assert (got.frame.depth == sample(int(name[1:])).frame.depth).all()
    assert refused > 200


def test_a_name_that_changed_on_disk_is_damage(path):
    path.write_bytes(path.read_bytes().replace(b"\0p1", b"\0p7"))
    with pytest.raises(Face3dError, match="damaged"):
        Gallery(path)
