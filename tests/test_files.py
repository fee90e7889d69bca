import os
import subprocess
import sys

import pytest

from face3d.files import atomic_write, write_atomically
from tests.gallery.samples import sample, write_gallery

WITHOUT_NAMELESS_FILES = "import os; del os.O_TMPFILE\n"
WRITER = """
import pathlib, sys
from face3d.files import replacing
with replacing(pathlib.Path(sys.argv[1])) as scratch:
    scratch.write_text("a face")
    print(flush=True)
    input()
"""
EXPORTER = """
import os, pathlib, sys
from face3d.gallery.backup import export_people
from face3d.gallery.store import Gallery
def names():
    yield "ada"
    os._exit(9)
export_people(Gallery(sys.argv[1]), names(), pathlib.Path(sys.argv[2]))
"""


def writing(script, path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writer = subprocess.Popen([sys.executable, "-c", script, path], **pipes)
    assert writer.stdout.readline()
    return writer


@pytest.mark.parametrize("nameless", [True, False])
def test_a_file_is_the_old_one_or_the_whole_new_one(tmp_path, monkeypatch, nameless):
    if not nameless:
        monkeypatch.delattr(os, "O_TMPFILE")
    write_atomically(path := tmp_path / "new" / "file", [b"o", b"ld"])
    with pytest.raises(ZeroDivisionError):
        write_atomically(path, (bytes(1 // n) for n in (1, 0)))
    with atomic_write(path) as scratch:
        scratch.write_text("new")
        assert path.read_text() == "old"
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)
    assert list(path.parent.iterdir()) == [path]


def test_a_killed_writer_leaves_nothing(tmp_path):
    with writing(WRITER, tmp_path / "sheet.html") as writer:
        writer.kill()
    assert not list(tmp_path.iterdir())


def test_a_killed_export_leaves_nothing(tmp_path):
    gallery = write_gallery(tmp_path / "g.db", {"ada": [sample(1, side=700)]})
    run = subprocess.run([sys.executable, "-c", EXPORTER, gallery, tmp_path / "out" / "x.db"])
    assert (run.returncode, list((tmp_path / "out").iterdir())) == (9, [])


def test_a_hidden_file_goes_with_the_next_write_unless_its_writer_lives(tmp_path):
    script = WITHOUT_NAMELESS_FILES + WRITER
    with writing(script, tmp_path / "living") as living:
        with writing(script, tmp_path / "killed") as killed:
            killed.kill()
        assert len(list(tmp_path.iterdir())) == 2
        write_atomically(tmp_path / "next", [])
        living.communicate(b"\n")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["living", "next"]
