"""dlib's HOG and MTCNN."""

import json
import pickle
import shutil
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from face3d.detection.dlib_finder import DlibFinder
from face3d.detection.mtcnn import MtcnnFinder
from face3d.errors import Face3dError
from face3d.frame import Camera, Frame
from face3d.geometry.rigid import difference
from face3d.io.sources import read_frames
from face3d.models import catalogue
from face3d.models.mtcnn_networks import load_network, read_weights
from face3d.registration.resample import resized
from tests.people import recorded

needs_mtcnn = pytest.mark.skipif(
    catalogue.find_model("onet.pt") is None, reason="run `face3d models fetch mtcnn`"
)


@cache
def make(kind):
    return kind()


@pytest.fixture(params=[DlibFinder, pytest.param(MtcnnFinder, marks=needs_mtcnn)])
def finder(request):
    return make(request.param)


@pytest.fixture(scope="module")
def walk(demo):
    """Some frames of a walk-up, each with the true pose."""
    lines = (demo / "probe" / "ada" / "truth.jsonl").read_text().splitlines()
    poses = [np.array(json.loads(line)["faces"][0]["pose"]) for line in lines]
    return list(zip(recorded(demo, "probe/ada"), poses, strict=True))[:-26:-8]


def assert_found(finder, frame, pose):
    (found,) = finder.find(frame)
    shift, angle = difference(found.pose, pose)
    assert shift < 0.025
    assert angle < 15


def test_a_face_is_found_and_posed(finder, walk):
    for frame, pose in walk:
        assert_found(finder, frame, pose)


def test_scale_of_intensity_and_resolution_do_not_matter(finder, walk):
    frame, pose = walk[0]
    assert_found(finder, replace(frame, intensity=frame.intensity * np.float32(1e-5)), pose)
    assert_found(finder, resized(frame, 3), pose)


def test_without_intensity_the_face_is_found_in_depth(finder, walk):
    frame, pose = walk[0]
    assert_found(finder, replace(frame, intensity=None), pose)


def test_two_faces(finder, walk):
    frame, _ = walk[1]
    wide = Frame(np.tile(frame.depth, 2), np.tile(frame.intensity, 2), Camera(210, 210, 223.5, 85))
    assert sorted(np.sign(found.pose[0, 3]) for found in finder.find(wide)) == [-1, 1]


def test_no_depth_no_light_or_noise_is_no_face(finder, walk):
    frame, _ = walk[0]
    nothing = np.zeros_like(frame.depth)
    noise = np.random.default_rng(0).random(nothing.shape, np.float32)
    assert finder.find(replace(frame, depth=nothing)) == []
    assert finder.find(replace(frame, intensity=nothing)) == []
    assert finder.find(replace(frame, depth=noise + 0.5, intensity=noise)) == []
    assert finder.find(frame.crop((0, 0, 16, 16))) == []


def test_real_frames(finder, data):
    assert [finder.find(frame) for frame in read_frames(data / "empty_room")] == [[]]
    frames = read_frames(data / "kinect2" / "enroll" / "k03")
    assert [len(finder.find(frame)) for frame in frames] == [1] * 5


def test_dlib_finds_faces_from_the_box_alone(walk, tmp_path, monkeypatch):
    monkeypatch.setenv("FACE3D_MODELS", str(tmp_path))
    finder = DlibFinder()
    for frame, pose in walk:
        assert_found(finder, frame, pose)


@pytest.mark.parametrize(
    ("kind", "name"), [(DlibFinder, catalogue.DLIB_LANDMARKS), (MtcnnFinder, "pnet.pt")]
)
def test_a_damaged_model_is_named(kind, name, tmp_path, monkeypatch):
    monkeypatch.setenv("FACE3D_MODELS", str(tmp_path))
    (tmp_path / name).write_bytes(b"<html>")
    with pytest.raises(Face3dError, match=f"{name} is damaged"):
        kind()


@needs_mtcnn
@pytest.mark.parametrize(
    ("name", "side", "expected"),
    [
        ("pnet.pt", 13, [0.08347, -0.12454, -0.20569, -0.12735]),
        ("rnet.pt", 24, [0.14174, -0.09135, 0.25723, 0.26309]),
        ("onet.pt", 48, [-0.01008, -0.07906, -0.08626, 0.07095]),
    ],
)
def test_mtcnn_s_networks_give_what_facenet_pytorch_2_6_gave(name, side, expected):
    pattern = (np.arange(side * side) * 37 % 256).reshape(1, 1, side, side).astype(np.float32)
    corrections = load_network(name).run(None, {"input": pattern})[1]
    assert corrections.reshape(4, -1)[:, 0] == pytest.approx(expected, abs=2e-5)


def test_a_weight_file_can_call_nothing():
    with pytest.raises(KeyError, match="shutil"):
        read_weights(pickle.dumps(shutil.copy))
