"""Commands are killed at seeded random moments. FACE3D_KILLS=200 is the full run."""

import json
import os
import random
import re
import shutil
import signal
import sqlite3
from contextlib import closing

import pytest
from platformdirs import user_cache_path

from face3d.gallery.backup import export_people
from face3d.gallery.journal import journal_of
from face3d.gallery.store import Gallery
from face3d.io.formats.recording import write_recording
from tests.gallery.samples import sample, write_gallery
from tests.killer import killer
from tests.people import recorded

KILLS = int(os.environ.get("FACE3D_KILLS", "8")) // 4  # of each of the four commands


@pytest.fixture(scope="module")
def run():
    with killer() as run:
        yield run


@pytest.fixture
def rng():
    return random.Random(0)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "robot" / "gallery.db"


def works(outcome):
    assert outcome.status == 0, outcome.said
    return outcome


def rounds(attempt):
    """Repeat `attempt` until enough of its commands were killed before their end.

    Its `haste` shortens the wait after each miss, since the machine's load changes.
    """
    midway = 0
    for number in range(KILLS):
        for misses in range(30):
            outcome = attempt(number, 0.7**misses)
            if outcome.status:
                break
        assert outcome.status == -signal.SIGKILL, outcome.said
        midway += outcome.left
    print(f"{KILLS} kills, of which {midway} aimed ones left a journal")


def moment(rng, seconds, path, number):
    """Anywhere in the command, or, every other time, while it writes the gallery."""
    if number % 2:
        return {"after": rng.uniform(0, seconds)}
    return {"after": seconds * rng.random() ** 6, "once": journal_of(path)}


def held(path):
    with Gallery(path, read_only=True) as gallery:
        gallery.check()
        return {name: gallery.rows(name) for name in gallery.names()}


def listed(run, path):
    """By the next command, after which nothing lies beside the gallery."""
    names = works(run("gallery", "list", "--gallery", path)).said.splitlines()
    assert list(path.parent.iterdir()) == [path]
    return names


def crowd(path, seeds):
    return write_gallery(path, {f"p{seed}": [sample(seed, side=150)] for seed in seeds})


def cut_the_power(rng, files):
    """What was never synced may be empty, cut off or zeros."""
    for file in files:
        data = file.read_bytes()
        at = rng.randint(0, len(data))
        zeroed = data[:at] + bytes(len(data[at : at + 4096])) + data[at + 4096 :]
        file.write_bytes(rng.choice([data, b"", data[:at], zeroed]))


def test_first_starts(run, rng, path, tmp_path, demo, demo_samples):
    write_gallery(path, {name: samples[:2] for name, samples in demo_samples.items()})
    write_recording(tmp_path / "ada", recorded(demo, "probe/ada")[-1:])
    command, people = ("recognize", tmp_path / "ada", "--json", "--gallery", path), held(path)
    # To save time, most starts find all but one of their kernels compiled.
    kernels = sorted(set(re.findall(r"^kernel (\S+)", works(run(*command)).said, re.MULTILINE)))
    usual, cache = os.environ.get("NUMBA_CACHE_DIR"), tmp_path / "cache"
    for name in kernels:
        shutil.copytree(f"{usual or user_cache_path('face3d') / 'kernels'}/{name}", cache / name)
    environment, seconds = {"NUMBA_CACHE_DIR": cache, "XDG_CACHE_HOME": cache}, {}

    def forget(everything):
        for name in ["face3d", *(kernels if everything else [rng.choice(kernels)])]:
            shutil.rmtree(cache / name, ignore_errors=True)
        with closing(sqlite3.connect(path)) as db, db:
            db.execute("DELETE FROM templates")

    def attempt(number, haste):
        if (cold := number % 10 == 9) not in seconds:
            forget(cold)
            seconds[cold] = works(run(*command, environment=environment)).seconds
        forget(cold)
        before = set(cache.rglob("*"))
        outcome = run(
            *command, after=haste * rng.uniform(0, seconds[cold]), environment=environment
        )
        cut_the_power(
            rng, sorted(file for file in set(cache.rglob("*")) - before if file.is_file())
        )
        result = json.loads(works(run(*command, environment=environment)).said.splitlines()[-1])
        assert result["faces"][0]["name"] == "ada"
        assert held(path) == people
        return outcome

    rounds(attempt)


def test_exports(run, rng, path, tmp_path):
    people, backup = held(crowd(path, range(20))), tmp_path / "backups" / "all.db"
    command = "gallery", "export", backup, "--overwrite", "--gallery", path
    seconds = min(works(run(*command)).seconds for _ in range(2))

    def attempt(number, haste):
        if number % 2:
            backup.unlink()
        outcome = run(*command, after=haste * rng.uniform(0, seconds))
        if "exported" in outcome.said or backup.exists() or not number % 2:
            assert held(backup) == people
        works(run(*command))
        assert list(backup.parent.iterdir()) == [backup]
        assert listed(run, path) == list(people)
        return outcome

    rounds(attempt)


def test_imports(run, rng, path, tmp_path, demo_samples):
    write_gallery(path, {"ada": demo_samples["ada"][:2]})
    ben = write_gallery(tmp_path / "ben.db", {"ben": demo_samples["ben"][:3]})
    command = "gallery", "import", ben, "--gallery", path
    seconds, both = works(run(*command)).seconds, held(path)

    def attempt(number, haste):
        works(run("gallery", "remove", "ben", "--gallery", path))
        outcome = run(*command, **moment(rng, haste * seconds, path, number))
        names = listed(run, path)
        assert names == ["ada", "ben"] or (names == ["ada"] and "imported" not in outcome.said)
        if names == ["ada"]:
            works(run(*command))
        assert held(path) == both
        return outcome

    rounds(attempt)


def test_restores(run, rng, path, tmp_path):
    backups = {}
    for first in (0, 10):
        with Gallery(crowd(tmp_path / f"{first}.db", range(first, first + 20))) as gallery:
            export_people(gallery, gallery.names(), backup := tmp_path / f"backup {first}.db")
        backups[backup] = held(backup)
    command = "gallery", "restore", "--replace", "--gallery", path
    seconds = min(works(run(*command, backup)).seconds for backup in backups)

    def attempt(number, haste):
        before = held(path)
        (backup,) = (backup for backup, people in backups.items() if people != before)
        if damaged := number % 4 == 1:
            os.truncate(path, 5000)
        outcome = run(*command, backup, **moment(rng, haste * seconds, path, number))
        if damaged:
            works(run(*command, backup))
        elif number % 4 == 0:  # by hand, under whatever journal the kill has left
            shutil.move(shutil.copy(backup, tmp_path / "copy"), path)
        done = damaged or number % 4 == 0 or "restored" in outcome.said
        names, now = listed(run, path), held(path)
        assert names == list(now)
        assert now == backups[backup] or (now == before and not done)
        return outcome

    rounds(attempt)
