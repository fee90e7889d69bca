import shutil

import cv2
import dlib
import numpy as np
import pytest

from face3d.config.embedding import EmbeddingSettings
from face3d.errors import Face3dError
from face3d.matching.embedder import load_embedder
from face3d.models import catalogue
from face3d.models.network import open_session
from tests.models.thin_networks import write_network


def chips(count, size=150):
    coarse = np.random.default_rng(0).uniform(0, 255, (count, 12, 12))
    return np.array([cv2.resize(chip, (size, size)) for chip in coarse]).astype(np.uint8)


def test_the_converted_network_gives_what_dlib_gives():
    theirs = dlib.face_recognition_model_v1(str(catalogue.find_model(catalogue.DLIB_EMBEDDING)))
    expected = [theirs.compute_face_descriptor(np.dstack([chip] * 3)) for chip in chips(3)]
    assert load_embedder(EmbeddingSettings())(chips(3)) == pytest.approx(
        np.array(expected), abs=2e-6
    )


@pytest.mark.parametrize("network", ["mbf", "mfn"])
def test_a_converted_espdl_network_gives_what_the_reference_gives(data, network):
    rgb = np.moveaxis(chips(6, 112).reshape(2, 3, 112, 112), 1, 3)
    reference = open_session(data / "esp_face" / f"{network}_reference.onnx")
    blue_first = np.moveaxis(rgb[..., ::-1] / 127.5 - 1, 3, 1).astype(np.float32)
    (expected,) = reference.run(None, {reference.get_inputs()[0].name: blue_first})
    assert load_embedder(EmbeddingSettings(network=network))(rgb) == pytest.approx(
        expected, abs=1e-3
    )


def test_the_landmarks_are_where_dlib_puts_them():
    landmarks = load_embedder(EmbeddingSettings()).landmarks * 10
    points = [dlib.point(round(x), round(y)) for x, y in landmarks]
    shape = dlib.full_object_detection(dlib.rectangle(0, 0, 1500, 1500), points)
    box = dlib.get_face_chip_details(shape, 150, 0.25).rect
    corners = (box.left(), box.top(), box.right(), box.bottom())
    assert corners == pytest.approx((0, 0, 1500, 1500), abs=2)


def test_no_weights_no_embedder(tmp_path, monkeypatch):
    monkeypatch.setenv("FACE3D_MODELS", str(tmp_path))
    with pytest.raises(Face3dError, match="models fetch dlib"):
        load_embedder(EmbeddingSettings())
    with pytest.raises(Face3dError, match="models fetch sface"):
        load_embedder(EmbeddingSettings(network="sface"))
    with pytest.raises(Face3dError, match=r"needs embedding\.file"):
        load_embedder(EmbeddingSettings(network="arcface"))


def test_a_damaged_or_unwritable_cache_changes_nothing(tmp_path, monkeypatch):
    def embed(name, cache):
        monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
        copy = shutil.copy(catalogue.find_model(catalogue.DLIB_EMBEDDING), tmp_path / name)
        return load_embedder(EmbeddingSettings(file=str(copy)))(chips(1))

    first = embed("first.dat", tmp_path / "cache")
    (cached,) = (tmp_path / "cache").rglob("*.onnx")
    size = cached.stat().st_size
    cached.write_bytes(cached.read_bytes()[: size // 2])
    assert embed("second.dat", tmp_path / "cache") == pytest.approx(first, abs=1e-6)
    assert cached.stat().st_size == size
    assert embed("third.dat", tmp_path / "first.dat" / "cache") == pytest.approx(first, abs=1e-6)


@pytest.mark.parametrize(
    ("network", "shape", "raw_pixels", "size", "white"),
    [
        ("sface", [1, 3, 112, 112], False, 112, 255.0),
        ("arcface", ["n", 3, 112, 112], False, 112, 1.0),
        ("arcface", ["n", 3, 112, 112], True, 112, 255.0),
        ("facenet", ["n", 160, 160, 3], False, 160, 127.5 / 128),
        ("facenet", ["n", 3, "h", "w"], False, 160, 127.5 / 128),
        ("arcface", [1, 1, 128, 128], False, 128, 1.0),
    ],
)
def test_an_onnx_file_gets_its_own_layout_and_scale(
    tmp_path, network, shape, raw_pixels, size, white
):
    file = write_network(tmp_path / "réseau 1.onnx", shape)
    embedder = load_embedder(EmbeddingSettings(network=network, file=file, raw_pixels=raw_pixels))
    assert embedder.size == size
    assert embedder(np.full((2, size, size), 255)) == pytest.approx(np.full((2, 64), white), 1e-3)


@pytest.mark.parametrize("network", ["mbf", "dlib", "arcface"])
def test_a_file_that_is_no_network_is_refused_by_name(tmp_path, network):
    whole = catalogue.find_model(catalogue.DLIB_EMBEDDING).read_bytes()
    (tmp_path / "cut.dat").write_bytes(whole[:1_000_000])
    (tmp_path / "empty.onnx").touch()
    write_network(tmp_path / "classifier.onnx", [1, 3, 112, 112], outputs=2)
    for name in ("cut.dat", "empty.onnx", "classifier.onnx", "absent.onnx"):
        with pytest.raises(Face3dError, match=name):
            load_embedder(EmbeddingSettings(network=network, file=str(tmp_path / name)))
