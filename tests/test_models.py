import bz2
import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from face3d import models
from face3d.cli import models as command
from face3d.errors import Face3dError

CONTENT = b"weights " * 30_000


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("FACE3D_MODELS", str(tmp_path / "my models"))
    return tmp_path / "my models"


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    root = tmp_path / "served"
    root.mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=root)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as http:
        thread = threading.Thread(target=http.serve_forever, args=(0.01,))
        thread.start()
        yield SimpleNamespace(root=root, url=f"http://127.0.0.1:{http.server_port}")
        http.shutdown()
        thread.join()


def model_at(url):
    return models.Model("m.dat", "dlib", url, len(CONTENT), hashlib.sha256(CONTENT).hexdigest())


def test_a_named_folder_is_the_only_place_searched(folder):
    assert models.find_model(models.DLIB_LANDMARKS) is None
    with pytest.raises(Face3dError, match="face3d models fetch dlib"):
        models.require_model(models.DLIB_LANDMARKS)


def test_the_data_folder_comes_before_an_installed_copy(monkeypatch):
    monkeypatch.delenv("FACE3D_MODELS", raising=False)
    assert "face_recognition_models" in models.find_model(models.DLIB_LANDMARKS).parts
    own = models.models_folder() / models.DLIB_LANDMARKS
    models.write_atomically(own, [CONTENT])
    assert models.find_model(models.DLIB_LANDMARKS) == own


@pytest.mark.parametrize("model", models.CATALOGUE, ids=lambda model: model.name)
def test_checksums_are_those_of_the_installed_copies(model):
    if (path := models.find_model(model.name)) is None:
        pytest.skip(f"{model.name} is not installed")
    assert models.is_intact(model, path)


@pytest.mark.parametrize(("name", "pack"), [("m.dat", bytes), ("m.dat.bz2", bz2.compress)])
def test_fetch_unpacks_and_checks(folder, server, name, pack):
    (server.root / name).write_bytes(pack(CONTENT))
    counts = []
    path = models.fetch(model_at(f"{server.url}/{name}"), progress=counts.append)
    assert path.read_bytes() == CONTENT
    assert sum(counts) == len(CONTENT)
    assert list(folder.iterdir()) == [path] == [models.find_model("m.dat")]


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
    models.write_atomically(folder / "m.dat", [b"old"])
    if served is not None:
        (server.root / "m.dat.bz2").write_bytes(served)
    with pytest.raises(Face3dError, match=cause):
        models.fetch(model_at(f"{server.url}/m.dat.bz2"))
    assert [path.read_bytes() for path in folder.iterdir()] == [b"old"]


def test_the_command_fetches_once_and_mends_a_damaged_file(folder, server, monkeypatch, capsys):
    monkeypatch.setattr(models, "CATALOGUE", (model_at(f"{server.url}/gone/m.dat"),))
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
    with pytest.raises(Face3dError, match="there are dlib, mtcnn, sface"):
        command.run(SimpleNamespace(action="fetch", groups=["dlob"], mirror=server.url))
