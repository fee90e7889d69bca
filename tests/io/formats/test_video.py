import random
import struct

import cv2
import numpy as np
import pytest

from face3d.errors import Face3dError
from face3d.io.formats import video
from face3d.io.sources import read_frames, without_strays
from tests.io.damage import mangled


def write_video(path, images):
    """From red, green, blue."""
    codec = cv2.VideoWriter.fourcc(*("MJPG" if path.suffix == ".avi" else "mp4v"))
    writer = cv2.VideoWriter(str(path), codec, 30, images[0].shape[1::-1])
    for image in images:
        writer.write(np.ascontiguousarray(image[..., ::-1]))
    writer.release()
    return path


def held_upright(path):
    """A phone keeps its sensor's pixels, and notes a quarter turn in the track's header."""
    data = bytearray(path.read_bytes())
    at = data.index(b"tkhd") + 44
    data[at : at + 20] = struct.pack(">5i", 0, 65536, 0, -65536, 0)
    path.write_bytes(data)
    return path


def board(sharp=True):
    """Squares, with red in the top left corner."""
    image = np.kron(np.indices((6, 8)).sum(axis=0) % 2 * 200, np.ones((8, 8)))
    image = np.dstack([image] * 3).astype(np.uint8)
    image[:8, :8] = 255, 0, 0
    return image if sharp else cv2.blur(image, (7, 7))


@pytest.mark.parametrize("name", ["IMG 1é.MOV", "a.mp4", "a.avi", "a.mkv"])
def test_the_sharpest_frame_of_each_stretch_is_a_photo(tmp_path, name):
    frames = read_frames(write_video(tmp_path / name, [board(i % 3 == 1) for i in range(90)]))
    assert frames.stills
    assert [int(frame.label.rpartition("_")[2]) for frame in frames] == list(range(1, 90, 3))
    assert len(list(read_frames(tmp_path))) == 30


def test_a_phone_that_was_held_upright(tmp_path):
    (frame,) = read_frames(held_upright(write_video(tmp_path / "a.mp4", [board()])))
    assert frame.colour.shape == (64, 48, 3)
    assert frame.colour[3, -3] == pytest.approx((255, 0, 0), abs=30)


def test_only_a_live_photos_video_is_a_stray(tmp_path):
    paths = [tmp_path / name for name in ("1.jpg", "1.MOV", "turn.MOV")]
    for path in paths:
        path.touch()
    assert without_strays(paths) == paths[::2]


def test_a_playlist_is_not_followed(tmp_path):
    write_video(tmp_path / "other.mp4", [board()])
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(Face3dError, match="is not a MOV"):
        list(read_frames(tmp_path / "a.mp4"))


@pytest.mark.parametrize(
    ("limit", "cause"), [("MAX_PIXELS", "size limit"), ("MAX_FRAMES", "1 to 5")]
)
def test_limits(tmp_path, monkeypatch, limit, cause):
    monkeypatch.setattr(video, limit, 5)
    with pytest.raises(Face3dError, match=cause):
        list(read_frames(write_video(tmp_path / "a.mp4", [board()] * 6)))


@pytest.mark.parametrize("name", ["a.mp4", "a.avi", "a.mkv"])
def test_damage_gives_photos_or_a_cause(tmp_path, name):
    path = write_video(tmp_path / name, [board()] * 4)
    whole, refused = path.read_bytes(), 0
    for seed in range(60):
        path.write_bytes(mangled(whole, random.Random(seed)))
        try:
            assert all(frame.colour.dtype == np.uint8 for frame in read_frames(path))
        except Face3dError:
            refused += 1
    assert 10 < refused < 60
