import os
import sqlite3
from contextlib import closing

import pytest

from face3d.config import Config, default_gallery
from face3d.gallery.store import Gallery
from face3d.io.sources import read_frames
from face3d.matching.people import template_key
from face3d.pipeline import Pipeline
from tests.gallery.samples import sample, write_gallery
from tests.gallery.test_journal import OURS, kill
from tests.people import names


def rows(path):
    with Gallery(path, read_only=True) as gallery:
        return {name: gallery.rows(name) for name in gallery.names()}


def execute(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute(statement)


@pytest.fixture
def path(face3d):
    """The default gallery, of which saved.db is an export."""
    path = write_gallery(default_gallery(), {"ada": [sample(1), sample(2)], "ben": [sample(3)]})
    face3d("gallery", "export", "saved.db")
    return path


def test_it_names_whom_it_would_drop_and_needs_replace_for_that(face3d, path, tmp_path):
    write_gallery(path, {"Cy Young": [sample(4)], "ada": [sample(5)]})
    Gallery(path).add("ben", [sample(6)], replace=True)  # another enrolment under the same name
    before, saved = path.read_bytes(), (tmp_path / "saved.db").read_bytes()
    refusal = face3d("gallery", "restore", "saved.db", status=2).err
    assert "would drop ben, Cy Young; --replace" in refusal
    assert path.read_bytes() == before
    assert "dropped ben, Cy Young" in face3d("gallery", "restore", "saved.db", "--replace").out
    assert rows(path) == rows("saved.db")
    assert b"Cy Young" not in path.read_bytes()
    assert list(path.parent.iterdir()) == [path]
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [saved]


def test_it_brings_back_people_and_a_whole_gallery(face3d, path):
    face3d("gallery", "remove", "ben")
    face3d("gallery", "rename", "ada", "ADA")
    assert "restored 2 people" in face3d("gallery", "restore", "saved.db").out
    face3d("gallery", "restore", "saved.db", "--gallery", "new/robot.db")
    assert rows(path) == rows("new/robot.db") == rows("saved.db")


def test_a_running_recogniser_follows_it(face3d, enrolled, demo):
    face3d("gallery", "export", "both.db")
    face3d("gallery", "export", "ben.db", "--name", "ben")
    pipeline, frames = Pipeline(Gallery(enrolled), Config()), [*read_frames(demo / "probe/ada")]
    assert names(pipeline, frames[-6:-4])[-1] == "ada"
    face3d("gallery", "restore", "ben.db", "--replace")
    assert list(pipeline.gallery.descriptors(template_key(pipeline.matcher))) == ["ben"]
    assert names(pipeline, frames[-4:-2]) == [None, None]
    face3d("gallery", "restore", "both.db")
    assert names(pipeline, frames[-2:])[-1] == "ada"


@pytest.mark.parametrize("size", [1, 50, 5000])
def test_it_replaces_a_damaged_gallery_only_when_told(face3d, path, size):
    running = Gallery(path)
    os.truncate(path, size)
    assert "needs --replace" in face3d("gallery", "restore", "saved.db", status=2).err
    assert path.stat().st_size == size
    face3d("gallery", "restore", "saved.db", "--replace")
    assert rows(path) == rows("saved.db")
    assert running.names() == ["ada", "ben"]
    assert (list(path.parent.iterdir()), path.stat().st_mode & 0o777) == ([path], 0o600)


def test_it_mends_damaged_pixels(face3d, path):
    execute(path, "UPDATE samples SET depth = zeroblob(9)")
    face3d("gallery", "restore", "saved.db")
    assert rows(path) == rows("saved.db")


def test_a_bad_backup_or_a_newer_gallery_changes_nothing(face3d, path, tmp_path):
    face3d("gallery", "export", "pixels.db")
    execute("pixels.db", "UPDATE samples SET depth = zeroblob(9) WHERE id = 3")
    (tmp_path / "short.db").write_bytes((tmp_path / "saved.db").read_bytes()[:-2000])
    (tmp_path / "empty.db").touch()
    causes = {"pixels.db": "ben", "short.db": "damaged", "empty.db": "empty", "no.db": "No such"}
    before = path.read_bytes()
    for file, cause in (causes | {path: "itself"}).items():
        assert cause in face3d("gallery", "restore", file, "--replace", status=2).err
    assert path.read_bytes() == before
    execute(path, "PRAGMA user_version = 3")
    assert "newer" in face3d("gallery", "restore", "saved.db", "--replace", status=2).err


def test_a_gallery_whose_making_was_cut_short_is_none(face3d):
    default_gallery().parent.mkdir()
    kill(OURS.format(1), default_gallery())
    assert "nobody is enrolled" in face3d("gallery", "list").err
