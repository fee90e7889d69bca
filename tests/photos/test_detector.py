from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import onnx
import pytest

from face3d.config.photos import PhotoSettings
from face3d.errors import Face3dError
from face3d.io.formats.photos import read_photo
from face3d.models import catalogue
from face3d.photos.detector import detect_faces
from face3d.photos.enhance import enhanced

DEFAULT = PhotoSettings()


@pytest.fixture
def yunet(data, monkeypatch):
    monkeypatch.setenv("FACE3D_MODELS", str(data / "yunet"))
    return data / "yunet" / "yunet_n_dynamic.onnx"


@pytest.fixture
def front(data, yunet):
    return read_photo(data / "london/enroll/l003/neutral_front.jpg").colour


def only(finds):
    assert len(finds) == 1
    return finds[0]


def test_one_face_at_every_angle(data, yunet):
    paths = sorted(data.glob("london/*/*/*.jpg"))[::17] + sorted(data.glob("mannequin/photos/*"))
    for path in paths:
        found = only(detect_faces(read_photo(path).colour, DEFAULT))
        assert found.score > 0.8 and found.points[:2, 1].max() < found.points[3:, 1].min()


def test_a_small_blurred_face_is_found_wherever_it_is_in_a_large_picture(front):
    whole = only(detect_faces(front, DEFAULT))
    zoom = 40 / whole.size
    small = cv2.blur(cv2.resize(front, None, None, zoom, zoom, cv2.INTER_AREA), (5, 1))
    picture = np.full((1500, 2000, 3), 128, np.uint8)
    corners = [(0, 0), (950, 700), (1100, 300), (1890, 1390)]  # one lies where four tiles meet
    for x, y in corners:
        picture[y : y + len(small), x : x + len(small)] = small
    centres = sorted(found.centre for found in detect_faces(picture, DEFAULT))
    assert np.abs(centres - (corners + np.multiply(whole.centre, zoom))).max() < 5
    assert not detect_faces(picture, PhotoSettings(min_face=120))


def test_a_face_that_fills_a_large_picture(front):
    whole = only(detect_faces(front, DEFAULT))
    x, y, width, height = map(round, whole.box)
    zoom = 2000 / height
    large = cv2.resize(front[y : y + height, x : x + width], None, None, zoom, zoom)
    found = only(detect_faces(large, DEFAULT))
    assert np.abs(found.points / zoom + (x, y) - whole.points).max() < 0.05 * height


def test_two_people_cheek_to_cheek_are_two(front):
    x, _, width, _ = map(round, only(detect_faces(front, DEFAULT)).box)
    assert len(detect_faces(np.hstack([front[:, : x + width], front[:, x:]]), DEFAULT)) == 2


def test_nothing_is_found_where_there_is_nothing(yunet):
    rng = np.random.default_rng(0)
    for shape in [(1, 1), (16, 2000), (333, 17), (480, 640)]:
        assert detect_faces(rng.integers(256, size=(*shape, 3), dtype=np.uint8), DEFAULT) == []


def test_threads_agree(front):
    with ThreadPoolExecutor(4) as pool:
        boxes = set(pool.map(lambda _: only(detect_faces(front, DEFAULT)).box, range(8)))
    assert len(boxes) == 1


def test_an_export_of_fixed_size_finds_the_same(front, yunet, tmp_path, monkeypatch):
    expected = only(detect_faces(front, DEFAULT))
    model = onnx.load(yunet)
    for dimension, size in zip(
        model.graph.input[0].type.tensor_type.shape.dim, (1, 3, 640, 640), strict=True
    ):
        dimension.dim_value = size
    onnx.save(onnx.shape_inference.infer_shapes(model), tmp_path / catalogue.YUNET)
    monkeypatch.setenv("FACE3D_MODELS", str(tmp_path))
    assert only(detect_faces(front, DEFAULT)).box == pytest.approx(expected.box, abs=0.01)


@pytest.mark.parametrize(
    ("detector", "name", "group"),
    [("yunet", catalogue.YUNET, "photos"), ("haar", catalogue.HAAR_FRONTAL, "haar")],
)
def test_a_missing_or_damaged_model_says_what_to_fetch(
    tmp_path, monkeypatch, detector, name, group
):
    monkeypatch.setenv("FACE3D_MODELS", str(tmp_path))
    picture, settings = np.zeros((64, 64, 3), np.uint8), PhotoSettings(detector=detector)
    with pytest.raises(Face3dError, match=f"models fetch {group}"):
        detect_faces(picture, settings)
    (tmp_path / name).write_text("<html><body>Sign in</body></html>")
    with pytest.raises(Face3dError, match=f"damaged: run `face3d models fetch {detector}"):
        detect_faces(picture, settings)


def test_equalisation_spreads_brightness_and_clahe_does_so_in_each_part():
    grain = np.random.default_rng(0).integers(12, size=(256, 256, 1))
    picture = (grain + np.where(np.arange(256) < 128, 40, 180)[:, None] + (20, 5, 0)).astype("u1")
    assert enhanced(picture, DEFAULT) is picture
    spread, tiled = (enhanced(picture, PhotoSettings(enhance=e)) for e in ("equalize", "clahe"))
    assert spread[..., 1].min() < 15 and spread[..., 1].max() > 240
    for part in (np.s_[:, :90, 1], np.s_[:, 166:, 1]):
        assert tiled[part].std() > 2 * picture[part].std()
    assert np.abs(tiled[..., 0] - tiled[..., 2].astype(int) - 20).max() <= 3  # the hue stays
