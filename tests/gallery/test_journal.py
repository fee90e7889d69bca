import fcntl
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from face3d.errors import Face3dError
from face3d.gallery.backup import export_people
from face3d.gallery.journal import journal_of
from face3d.gallery.store import Gallery
from tests.gallery.samples import assert_equal, sample, write_gallery

# A limit on the size of files kills a writer at a known point: its commit is half written.
OURS = """
import os, resource, signal, sys
from face3d.gallery.store import Gallery
from tests.gallery.samples import sample
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
size = os.path.getsize(sys.argv[1]) if os.path.exists(sys.argv[1]) else 2048
resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
Gallery(sys.argv[1]).add("p0", [sample(9, side={})], replace=True)
"""
THEIRS = """
import os, sqlite3, sys
db = sqlite3.connect(sys.argv[1])
db.execute("PRAGMA cache_size = {}")
db.execute("{}")
os._exit(1)
"""
WRITERS = {
    "at its commit": OURS.format(100),
    "before its commit": OURS.format(700),  # more than SQLite keeps in memory
    "another program, deleting": THEIRS.format(1, "DELETE FROM samples"),
    "another program, in place": THEIRS.format(
        1, "UPDATE samples SET depth = zeroblob(length(depth))"
    ),
}
PEOPLE = {f"p{seed}": [sample(seed, side=40)] for seed in range(5)}


def kill(script, path):
    assert subprocess.run(
        [sys.executable, "-c", script, path], cwd=Path(__file__).parents[2]
    ).returncode
    assert journal_of(path).exists()


@pytest.fixture(scope="module", params=WRITERS)
def crashed(request, tmp_path_factory):
    """A folder with a half-written gallery, its journal, and backups of four kinds."""
    folder = tmp_path_factory.mktemp("crashed")
    path = write_gallery(folder / "g.db", PEOPLE)
    shutil.copy(path, folder / "older copy")
    with Gallery(path) as gallery:
        export_people(gallery, gallery.names(), folder / "export")
        gallery.add("cy", [sample(7)])
    write_gallery(shutil.copy(path, folder / "copy that moved on"), {"dee": [sample(8)]})
    shutil.copy(Path(__file__).with_name("version_1.db"), folder)
    before = path.read_bytes()
    kill(WRITERS[request.param], path)
    assert path.read_bytes() != before
    return folder


@pytest.fixture
def path(crashed, tmp_path):
    return shutil.copytree(crashed, tmp_path / "folder") / "g.db"


def assert_rolled_back(path):
    with Gallery(path, read_only=True) as gallery:
        assert gallery.names() == ["cy", *PEOPLE]
        for name, (expected,) in PEOPLE.items():
            assert_equal(*gallery.samples(name).values(), expected)
    assert not journal_of(path).exists()


def test_a_journal_is_rolled_onto_its_own_file_wherever_both_have_gone(path):
    assert_rolled_back(path)


def test_a_journal_is_found_through_a_link(path, tmp_path):
    (tmp_path / "link").symlink_to(path)
    shutil.move(path.with_name("export"), path)
    assert Gallery(tmp_path / "link").names() == list(PEOPLE)


@pytest.mark.parametrize("put", [shutil.move, shutil.copyfile])
@pytest.mark.parametrize("backup", ["export", "older copy", "copy that moved on", "version_1.db"])
def test_a_journal_is_never_rolled_onto_a_file_put_in_its_place(path, backup, put):
    content = path.with_name(backup).read_bytes()
    put(path.with_name(backup), path)
    with Gallery(path) as gallery:
        gallery.check()
    assert path.read_bytes() == content
    assert not journal_of(path).exists()


def test_nor_onto_one_that_is_damaged_or_no_gallery(path):
    for content in (path.with_name("export").read_bytes()[:-3000], b"my thesis " * 9000):
        path.write_bytes(content)
        with pytest.raises(Face3dError, match=r"untouched: it does not fit g\.db-journal"):
            Gallery(path)
        assert path.read_bytes() == content


def test_nor_by_a_gallery_that_is_open(path, tmp_path):
    gallery = Gallery(shutil.copy(path.with_name("older copy"), tmp_path / "open.db"))
    shutil.move(journal_of(path), journal_of(gallery.path))
    shutil.move(path.with_name("copy that moved on"), gallery.path)
    assert gallery.revision
    assert gallery.names() == ["cy", "dee", *PEOPLE]


def test_an_export_takes_the_place_of_a_file_and_of_its_journal(path):
    with Gallery(path.with_name("export")) as gallery:
        export_people(gallery, ["p1"], path)
    assert not journal_of(path).exists()
    assert Gallery(path).names() == ["p1"]


@pytest.mark.parametrize("crashed", ["at its commit"], indirect=True)
def test_a_mark_that_a_power_cut_tore_does_not_cost_the_rollback(path):
    with path.open("r+b") as file:
        file.seek(1024)
        file.write(bytes(1024))
    assert_rolled_back(path)


@pytest.mark.parametrize("crashed", ["at its commit"], indirect=True)
def test_a_frame_does_not_wait_for_a_living_writers_journal(path, tmp_path):
    gallery = Gallery(shutil.copy(path.with_name("export"), tmp_path / "open.db"))
    revision = gallery.revision
    with Path(shutil.move(journal_of(path), journal_of(gallery.path))).open("rb") as journal:
        fcntl.flock(journal, fcntl.LOCK_EX)
        assert gallery.revision == revision
        assert journal_of(gallery.path).exists()


def test_the_journal_of_another_program_that_still_writes_is_left_to_it(tmp_path):
    path = write_gallery(tmp_path / "g.db", PEOPLE)
    script = (
        "import sys; from face3d.gallery.store import Gallery; gallery = Gallery(sys.argv[1]);"
        "print(flush=True); input(); print(gallery.revision)"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, path], **pipes) as reader:
        reader.stdout.readline()
        with closing(sqlite3.connect(path)) as db, db:
            db.execute("PRAGMA cache_size = 1")
            db.execute("DELETE FROM samples")
            assert reader.communicate(b"\n")[0].strip().isdigit()
            assert journal_of(path).exists()


def test_the_making_of_a_gallery_is_undone_and_empties_no_backup(tmp_path):
    kill(OURS.format(1), path := tmp_path / "g.db")
    journal = journal_of(path).read_bytes()
    write_gallery(path, PEOPLE)
    journal_of(path).write_bytes(journal)
    assert Gallery(path).names() == list(PEOPLE)


def test_a_journal_that_was_never_needed_goes_too(tmp_path):
    path = write_gallery(tmp_path / "g.db", PEOPLE)
    before = path.read_bytes()
    kill(THEIRS.format(9999, "DELETE FROM samples"), path)
    Gallery(path, read_only=True).close()
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)
