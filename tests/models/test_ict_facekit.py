"""Against a local server with the four of the makers' files that the test data holds."""

import gzip
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import numpy as np
import pytest

from face3d.cli.main import main
from face3d.models import catalogue
from face3d.models import ict_facekit as head_model
from face3d.reconstruction.head_model import HeadModel, installed_head_model

SHAPES = ("identity000", "jawOpen")


@pytest.fixture
def makers(data, folder, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    shapes = {name: head_model.expected()["shapes"][name] for name in SHAPES}
    monkeypatch.setitem(head_model.expected(), "shapes", shapes)
    model = next(model for model in catalogue.CATALOGUE if model.name == catalogue.HEAD_MODEL)
    monkeypatch.setattr("face3d.cli.models.choices", lambda: {"photos": [model]})
    files = {path.name: path.read_bytes() for path in (data / "ict_facekit/FaceXModel").iterdir()}
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(name := self.path.lstrip("/"))
            if name not in files:
                self.send_error(404)
                return
            self.send_response(200)
            packs = name.startswith("identity") and "gzip" in self.headers["Accept-Encoding"]
            if packs:
                self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            self.wfile.write(gzip.compress(files[name], 1) if packs else files[name])

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        http.handle_error = lambda *_: None  # the client hangs up once it has the vertices
        thread = threading.Thread(target=http.serve_forever, args=(0.01,))
        thread.start()
        command = ["models", "fetch", "photos", "--mirror", f"http://127.0.0.1:{http.server_port}"]
        yield SimpleNamespace(files=files, asked=asked, fetch=lambda: main(command))
        http.shutdown()
        thread.join()


def test_a_broken_fetch_goes_on_where_it_stopped(makers, folder, data, capsys):
    jaw = makers.files.pop("jawOpen.obj")
    assert makers.fetch() == 2
    assert "jawOpen.obj" in capsys.readouterr().err
    assert catalogue.find_model(catalogue.HEAD_MODEL) is None
    makers.files["jawOpen.obj"] = jaw
    assert makers.fetch() == 0
    assert makers.asked.count("identity000.obj") == 1
    assert [path.name for path in folder.iterdir()] == [catalogue.HEAD_MODEL]

    fetched, known = installed_head_model(), HeadModel.load(data / "ict_facekit/ict_facekit.npz")
    for part in ("neutral", "triangles", "landmarks"):
        assert np.array_equal(getattr(fetched, part), getattr(known, part))
    assert np.array_equal(fetched.identity, known.identity[:1])
    assert np.array_equal(fetched.expressions["jawOpen"], known.expressions["jawOpen"])
    makers.asked.clear()
    assert makers.fetch() == 0 and not makers.asked


@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        ("identity000.obj", lambda data: data.replace(b"v -4.91283", b"v -4.81283"), "fingerprint"),
        ("identity000.obj", lambda data: b"<html>Sign in</html>", "0 of 26719 vertices"),
        ("generic_neutral_mesh.obj", lambda data: data[:-1], "checksum"),
    ],
    ids=["a millimetre off", "portal", "cut"],
)
def test_a_wrong_file_is_not_kept(makers, folder, capsys, name, spoil, cause):
    makers.files[name] = spoil(makers.files[name])
    assert makers.fetch() == 2
    assert cause in capsys.readouterr().err
    assert not [path for path in folder.rglob("*") if path.is_file()]


def test_the_fingerprints_are_those_of_all_153_shapes(data, tmp_path):
    path = data / "ict_facekit" / "ict_facekit.npz"
    assert len(head_model.expected()["shapes"]) == 153 and head_model.is_genuine(path)
    (tmp_path / "cut.npz").write_bytes(path.read_bytes()[:100_000])
    assert not head_model.is_genuine(tmp_path / "cut.npz")
