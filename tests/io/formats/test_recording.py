import random
import shutil
import struct
from dataclasses import replace

import cv2
import numpy as np
import pytest

from face3d.config.sensor import SensorSettings
from face3d.errors import Face3dError
from face3d.io.formats.png import encode_png
from face3d.io.formats.recording import write_recording
from face3d.io.sources import read_frames
from tests.io.damage import mangled
from tests.io.scene import CAMERA, plain_frame


@pytest.fixture
def folder(tmp_path):
    assert write_recording(tmp_path / "José's take", [plain_frame()] * 3) == 3
    return tmp_path / "José's take"


def test_frames_come_back_to_the_millimetre(folder):
    frames = list(read_frames(folder))
    assert [(f.label, f.stamp) for f in frames] == [("0000", 0), ("0001", 1 / 30), ("0002", 2 / 30)]
    assert abs(frames[0].depth - plain_frame().depth).max() < 0.000501
    assert np.array_equal(frames[0].intensity, plain_frame().intensity)
    assert frames[0].camera == CAMERA


def test_small_float_intensity_keeps_its_detail(tmp_path):
    frame = plain_frame()
    write_recording(tmp_path, [replace(frame, intensity=frame.intensity / 2000)])
    (back,) = read_frames(tmp_path)
    assert np.corrcoef(back.intensity.ravel(), frame.intensity.ravel())[0, 1] > 0.99999


def test_a_recording_is_never_overwritten(folder):
    with pytest.raises(Face3dError, match="already holds"):
        write_recording(folder, [plain_frame()])


def test_files_as_users_leave_them(folder):
    for old, new in (("0000", "10"), ("0001", "9"), ("0002", "Z z")):
        (folder / f"{old}_depth.png").rename(folder / f"{new}_DEPTH.PNG")
        (folder / f"{old}_intensity.png").rename(folder / f"{new}_Intensity.png")
    text = (folder / "camera_info.yaml").read_text().replace("210.0", "2.1e2")
    (folder / "camera_info.yaml").unlink()
    (folder / "Camera_Info.yaml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    for stray in ("._9_depth.png", "Thumbs.db", "truth.jsonl"):
        (folder / stray).write_text("x")
    frames = list(read_frames(folder))
    assert [frame.label for frame in frames] == ["9", "10", "Z z"]
    assert all(frame.intensity is not None and frame.camera == CAMERA for frame in frames)


def test_one_depth_image_is_a_source(folder):
    assert [frame.label for frame in read_frames(folder / "0001_depth.png")] == ["0001"]


def test_a_damaged_frame_is_named_and_the_next_one_works(folder, caplog):
    (folder / "0000_depth.png").write_bytes(b"")
    (folder / "0002_intensity.png").unlink()
    assert [(f.label, f.intensity is None) for f in read_frames(folder)] == [
        ("0001", False),
        ("0002", True),
    ]
    assert "0000_depth.png: is not a PNG" in caplog.text
    assert "has no 0002_intensity.png" in caplog.text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (encode_png(np.ones((171, 224), np.uint8)), "not a 16-bit"),
        (encode_png(np.ones((100, 100), np.uint16)), "100x100 but its calibration is for 224x171"),
        (
            encode_png(np.ones((16, 16), np.uint8))[:16] + struct.pack(">II", 9**5, 9**5),
            "size limit",
        ),
    ],
    ids=["8-bit", "size", "huge"],
)
def test_with_no_good_frame_the_cause_is_an_error(folder, content, cause):
    for path in folder.glob("*_depth.png"):
        path.write_bytes(content)
    with pytest.raises(Face3dError, match=cause):
        list(read_frames(folder))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("_matrix", "_table", "has no camera_matrix"),
        ("210.0", "210,0", "camera_matrix should hold 9"),
        ("224", "wide", "image_width should hold plain numbers"),
        ("  rows", "\trows", "line 5 is not valid YAML"),
        ("camera_name: tof", "image_width: 3", "duplicate key"),
    ],
)
def test_a_bad_calibration_is_named(folder, old, new, cause):
    info = folder / "camera_info.yaml"
    info.write_text(info.read_text().replace(old, new))
    with pytest.raises(Face3dError, match=f"camera_info.yaml: .*{cause}"):
        read_frames(folder)


def test_what_is_no_source(folder):
    for path, cause in ((folder / "x", "No such file"), (folder.parent, "such as .*take")):
        with pytest.raises(Face3dError, match=cause):
            read_frames(path)
    shutil.move(folder / "camera_info.yaml", folder.parent)
    with pytest.raises(Face3dError, match=r"has no camera_info\.yaml"):
        read_frames(folder)


def test_real_radial_range_becomes_z(data):
    (wrong,), (right,) = (
        read_frames(data / "empty_room", SensorSettings(radial=r)) for r in (0, 1)
    )
    assert np.allclose(np.linalg.norm(right.points(), axis=-1), wrong.depth, atol=1e-5)


def opencv_calibration(path):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    storage.write("image_width", 224)
    storage.write("image_height", 171)
    storage.write("cameraMatrix", np.array([[210, 0, 109.3], [0, 212, 86.6], [0, 0, 1]]))
    storage.write("distCoeffs", np.zeros((5, 1)))
    storage.release()
    return path.read_text()


ECHO = """header:
  stamp: {sec: 1, nanosec: 0}
height: 342
width: 448
distortion_model: plumb_bob
d: []
k: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
p: [420.0, 0.0, 219.1, 0.0, 0.0, 424.0, 173.7, 0.0, 0.0, 0.0, 1.0, 0.0]
binning_x: 2
binning_y: 2
roi: {x_offset: 0, y_offset: 0, height: 0, width: 0, do_rectify: false}
---
"""


def calibrations(path):
    opencv = opencv_calibration(path)
    older = "%YAML:1.0\n" + opencv.partition("\n")[2]
    return [opencv, older, ECHO * 2, "---\r\n" + ECHO.replace("\n", "\r\n").replace("p: [", "P: [")]


def test_calibrations_from_opencv_and_from_topic_echo(folder):
    for text in calibrations(folder / "camera_info.yaml"):
        (folder / "camera_info.yaml").write_text(text)
        assert next(iter(read_frames(folder))).camera.intrinsics == pytest.approx(CAMERA.intrinsics)


def test_a_damaged_calibration_gives_frames_or_a_cause(folder):
    info, refused = folder / "camera_info.yaml", 0
    texts = calibrations(info)
    for seed in range(120):
        info.write_bytes(mangled(texts[seed % len(texts)].encode(), random.Random(seed)))
        try:
            assert np.isfinite(next(iter(read_frames(folder))).depth).all()
        except Face3dError:
            refused += 1
    assert 20 < refused < 120


@pytest.mark.parametrize("word", ["ir", "Infrared", "amplitude"])
def test_other_words_for_intensity(folder, word):
    for path in list(folder.glob("*_intensity.png")):
        path.rename(path.with_name(path.name.replace("intensity", word)))
    assert all(frame.intensity is not None for frame in read_frames(folder))
