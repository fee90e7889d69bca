import bz2
import hashlib
from dataclasses import replace
from types import SimpleNamespace

import pytest

from face3d.cli import models as command
from face3d.errors import Face3dError
from face3d.files import write_atomically
from face3d.models import catalogue
from face3d.models.download import fetch

CONTENT = b"weights " * 30_000


def model_at(url):
    return catalogue.Model("m.dat", "dlib", url, len(CONTENT), hashlib.sha256(CONTENT).hexdigest())


@pytest.mark.parametrize(("name", "pack"), [("m.dat", bytes), ("m.dat.bz2", bz2.compress)])
def test_fetch_unpacks_and_checks(folder, server, name, pack):
    (server.root / name).write_bytes(pack(CONTENT))
    counts = []
    path = fetch(model_at(f"{server.url}/{name}"), progress=counts.append)
    assert path.read_bytes() == CONTENT
    assert sum(counts) == len(CONTENT)
    assert list(folder.iterdir()) == [path] == [catalogue.find_model("m.dat")]


@pytest.mark.parametrize(
    ("served", "cause"),
    [
        (None, "404"),
        (bz2.compress(CONTENT[::-1]), "checksum"),
        (bz2.compress(CONTENT * 2), "larger"),
        (bz2.compress(CONTENT)[:-20], "ended"),
        (b"<html>Sign in to this network</html>", "Invalid data"),
    ],
    ids=["missing", "altered", "oversized", "cut", "portal"],
)
def test_a_bad_download_leaves_the_old_file(folder, server, served, cause):
    write_atomically(folder / "m.dat", [b"old"])
    if served is not None:
        (server.root / "m.dat.bz2").write_bytes(served)
    with pytest.raises(Face3dError, match=cause):
        fetch(model_at(f"{server.url}/m.dat.bz2"))
    assert [path.read_bytes() for path in folder.iterdir()] == [b"old"]


def test_the_command_fetches_once_and_mends_a_damaged_file(folder, server, monkeypatch, capsys):
    model = model_at(f"{server.url}/gone/m.dat")
    monkeypatch.setattr(catalogue, "CATALOGUE", [replace(model, group=g) for g in ("mbf", "dlib")])
    (server.root / "m.dat").write_bytes(CONTENT)

    def run(action):
        command.run(SimpleNamespace(action=action, groups=[], mirror=f"{server.url}/"))
        return capsys.readouterr().out

    assert "missing" in run("list")
    assert run("fetch").startswith("fetched")
    assert run("fetch").startswith("already there")
    (folder / "m.dat").write_bytes(CONTENT[::-1])
    assert "damaged" in run("list")
    assert run("fetch").startswith("fetched")
    assert run("list").split()[1] == "ok"


def test_the_command_names_the_models_that_it_knows(folder, server):
    with pytest.raises(Face3dError, match="there are dlib, haar, mbf, mfn, mtcnn, photos"):
        command.run(SimpleNamespace(action="fetch", groups=["dlob"], mirror=server.url))


def test_a_mirror_tells_apart_files_that_their_makers_name_alike(folder, server):
    (server.root / "m.dat").write_bytes(CONTENT)
    assert fetch(model_at(f"{server.url}/model.safetensors"), server.url).read_bytes() == CONTENT


def test_photos_get_all_they_need_and_a_robot_gets_little():
    names = {word: {model.name for model in got} for word, got in command.choices().items()}
    assert names["dlib"] == {catalogue.DLIB_EMBEDDING, catalogue.DLIB_LANDMARKS}
    assert names["yunet"] == {catalogue.YUNET}
    assert names["photos"] == names["mbf"] | names["dlib"] | {catalogue.YUNET, catalogue.HEAD_MODEL}
