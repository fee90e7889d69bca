"""The encodings are written here from their definitions, and not with OpenCV."""

import random
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from face3d.config.sensor import SensorSettings
from face3d.errors import Face3dError
from face3d.frame import Camera, Frame
from face3d.io.bags.bag import write_bag
from face3d.io.ros import cdr, fields
from face3d.io.ros.colour import colour_frame
from face3d.io.ros.topics import INFO
from face3d.io.sources import read_frames
from tests.io.layouts import PMD, pixel_rays

COLOR = SensorSettings(input="color")
CAMERA = Camera(110.0, 112.0, 30.0, 25.0)
V, U = np.indices((48, 64))
RGB = np.dstack([180 + U, 60 + 2 * V, 90 - U]).astype(np.uint8)
ALPHA = np.full((48, 64, 1), 255, np.uint8)


def image(encoding, pixels, padding=0):
    rows = np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1)
    rows = np.pad(rows, ((0, 0), (0, padding)))
    shape = {"height": 48, "width": 64, "step": rows.shape[1], "is_bigendian": 0}
    return SimpleNamespace(encoding=encoding, data=rows.tobytes(), **shape)


def compressed(suffix, name, pixels=RGB[..., ::-1]):
    return SimpleNamespace(format=name, data=cv2.imencode(suffix, pixels)[1].tobytes())


def mosaic(pattern):
    channel = np.reshape(["rgb".index(letter) for letter in pattern], (2, 2))[V % 2, U % 2]
    return RGB[V, U, channel]


def yuv(order):
    """BT.601, packed as `order` says."""
    matrix = [[65.481, 128.553, 24.966], [-37.797, -74.203, 112], [112, -93.786, -18.214]]
    y, u, v = np.rint(RGB / 255 @ np.transpose(matrix) + (16, 128, 128)).astype(np.uint8).T
    y, u, v = y.T, u.T[:, ::2], v.T[:, ::2]
    packed = {"uyvy": (u, y[:, ::2], v, y[:, 1::2]), "yuyv": (y[:, ::2], u, y[:, 1::2], v)}
    if order in packed:
        return np.dstack(packed[order])
    return np.vstack([y, np.dstack((u, v) if order == "nv12" else (v, u))[::2].reshape(24, 64)])


MESSAGES = {
    "rgb8": image("rgb8", RGB, padding=5),
    "bgr8": image("bgr8", RGB[..., ::-1]),
    "8UC3": image("8UC3", RGB[..., ::-1]),
    "rgba8": image("rgba8", np.dstack([RGB, ALPHA])),
    "bgra8": image("bgra8", np.dstack([RGB[..., ::-1], ALPHA])),
    "rgb16": image("rgb16", RGB.astype("<u2") * 257),
    "12 bits": image("bayer_rggb16", mosaic("rggb").astype("<u2") * 16),
    **{p: image(f"bayer_{p}8", mosaic(p)) for p in ("rggb", "bggr", "gbrg", "grbg")},
    **{order: image(order, yuv(order)) for order in ("uyvy", "yuyv", "nv12", "nv21")},
    "yuv422": image("yuv422", yuv("uyvy")),
    "yuv422_yuy2": image("yuv422_yuy2", yuv("yuyv")),
    "jpeg": compressed(".jpg", "rgb8; jpeg compressed bgr8"),
    "png": compressed(".png", "png"),
    "red first": compressed(".png", "rgb8; png compressed rgb8", RGB),
}


def info(frame=None, **changes):
    frame = frame or Frame.of_colour(RGB, CAMERA)
    return cdr.build(INFO, fields.info_fields(frame) | changes, 0, "")


@pytest.mark.parametrize("name", MESSAGES)
def test_every_encoding_gives_the_same_picture(name):
    frame = colour_frame(MESSAGES[name], None, COLOR)
    assert np.abs(frame.colour - RGB.astype(int)).mean() < 2
    assert frame.colour.dtype == np.uint8
    assert frame.colour.flags.c_contiguous
    assert (frame.depth.any(), frame.intensity, frame.camera.guessed) == (False, None, True)


def test_a_grey_camera():
    assert np.array_equal(
        colour_frame(image("mono8", RGB[..., 0]), None, COLOR).colour, RGB[..., [0] * 3]
    )


def test_only_a_calibration_that_fits_is_used(caplog):
    assert colour_frame(MESSAGES["rgb8"], info(), COLOR).camera == CAMERA
    assert colour_frame(MESSAGES["rgb8"], info(k=[0.0] * 9, p=[0.0] * 12), COLOR).camera.guessed
    assert not caplog.text
    assert colour_frame(MESSAGES["rgb8"], info(width=96), COLOR).camera.guessed
    assert "is for 96x48 but the picture is 64x48" in caplog.text


def test_distortion_and_roll_are_removed():
    x, y = pixel_rays(CAMERA, RGB.shape[:2], PMD)
    rays = np.rint(128 + 300 * np.dstack([x, y, 0 * x])).astype(np.uint8)
    frame = colour_frame(image("rgb8", rays), info(d=PMD[1]), COLOR.model_copy(update={"roll": 90}))
    seen = replace(frame, depth=frame.depth + 1).points() @ frame.to_sensor.T
    assert np.abs(frame.colour[..., :2] - (128 + 300 * seen[..., :2]))[4:-4, 4:-4].max() < 1.5


def test_a_mangled_message_is_refused_or_read():
    rng, refused = random.Random(0), 0
    for _ in range(400):
        message = SimpleNamespace(**vars(rng.choice(list(MESSAGES.values()))))
        if hasattr(message, "format"):
            data = bytearray(message.data)
            data[rng.randrange(200)] = rng.randrange(256)
            message.data = bytes(data[: rng.choice([len(data), rng.randrange(len(data))])])
        else:
            setattr(
                message, rng.choice(["height", "width", "step"]), rng.choice([0, 33, 32, 2**31])
            )
        try:
            assert colour_frame(message, None, COLOR).colour.shape[2] == 3
        except Face3dError:
            refused += 1
    assert refused > 200


def test_a_huge_jpeg_is_refused_by_its_header():
    data = bytearray(MESSAGES["jpeg"].data)
    at = data.index(b"\xff\xc0") + 5
    data[at : at + 4] = b"\xf0\x00\xf0\x00"
    with pytest.raises(Face3dError, match="61440x61440 is past the size limit"):
        colour_frame(SimpleNamespace(format="jpeg", data=bytes(data)), None, COLOR)


def test_a_bag_of_colour_is_read_only_when_asked(tmp_path):
    write_bag(tmp_path / "bag", [Frame.of_colour(RGB, CAMERA, 1 + i / 30) for i in range(3)])
    with pytest.raises(Face3dError, match="only with input color"):
        read_frames(tmp_path / "bag")
    frames = list(read_frames(tmp_path / "bag", COLOR))
    assert [(frame.label, frame.camera) for frame in frames] == [(str(i), CAMERA) for i in range(3)]
    assert np.array_equal(frames[-1].colour, RGB)
