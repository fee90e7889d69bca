"""A picture beside depth: the depth's points must project onto their own paint."""

import pickle
import random
from dataclasses import replace

import cv2
import numpy as np
import pytest

from face3d.config.sensor import SensorSettings
from face3d.errors import Face3dError
from face3d.frame import Picture
from face3d.io.bags.bag import write_bag
from face3d.io.formats import jpeg
from face3d.io.formats.recording import write_recording
from face3d.io.ros import cdr
from face3d.io.ros.codec import Decoder
from face3d.io.ros.pairing import Capture
from face3d.io.ros.topics import INFO, TF
from face3d.io.ros.transforms import StaticTransforms
from face3d.io.sources import read_frames
from tests.io import layouts
from tests.io.damage import REAL
from tests.io.layouts import AZURE, FISHEYE, PINHOLE, image, message
from tests.io.ros.test_packings import as_jpeg, as_zstd
from tests.io.scene import CAMERA, SHAPE, measured, plain_frame
from tests.io.second_lens import (
    BESIDE,
    LENS,
    assert_fits,
    ball,
    coloured_frame,
    info,
    link,
    paint,
    photographed,
    pose,
)

RAW, RGB = measured(PINHOLE), photographed()
ALIGNED = photographed(pose(), camera=CAMERA, shape=SHAPE)
DOUBLED = cv2.resize(ALIGNED, None, fx=2, fy=2)


def decode(links=(), depth=None, settings=None, **parts):
    """Images are in the frame `lens` unless they name another. It gives what was left out too."""
    tree, decoder = StaticTransforms(), Decoder(SensorSettings(**settings or {}))
    for one in links:
        tree.add(cdr.deserialize(cdr.serialize(one), TF))
    messages = {role: message((*part, "lens")[:3]) for role, part in parts.items()}
    depth = message(depth or image(RAW.z))
    frame = decoder.decode(Capture(depth, info=message((INFO, RAW.info)), links=tree, **messages))
    return frame, decoder.left_out


@pytest.mark.parametrize("distortion", [PINHOLE, AZURE, FISHEYE])
@pytest.mark.parametrize("roll", [0, 90, 180])
def test_colour_through_another_lens(distortion, roll):
    colour = image(photographed(distortion=distortion), "rgb8")
    frame, _ = decode([link()], None, {"roll": roll}, color=colour, color_info=info(distortion))
    assert_fits(frame)
    assert frame.intensity is frame.colour is None


def test_a_sensor_that_is_built_in_on_its_side_and_linked_through_the_robot():
    sideways, base = pose(turn=(0, 0, np.pi / 2)) @ BESIDE, pose((1, 2, 3), (1, -1, 0.5))
    links = [link(base, "/base", "/camera"), link(sideways @ base, "base", "lens")]
    assert_fits(decode(links, color=image(photographed(sideways), "rgb8"), color_info=info())[0])


@pytest.mark.parametrize("colour", [as_jpeg(RGB[..., ::-1], "bgr8"), as_zstd(RGB, "rgb8")])
def test_packed_colour(colour):
    assert_fits(decode([link()], color=colour, color_info=info())[0])


def test_colour_beside_a_cloud_or_in_it():
    points = layouts.xyz(RAW.points)
    assert_fits(
        decode([link()], layouts.cloud(points), color=image(RGB, "rgb8"), color_info=info())[0]
    )
    packed = (ALIGNED.astype(np.uint32) << [16, 8, 0]).sum(axis=-1).astype(np.uint32)
    for shape in (SHAPE, -1):
        columns = {name: c.reshape(shape) for name, c in (points | {"rgb": packed}).items()}
        assert_fits(decode([], layouts.cloud(columns), {"roll": 270})[0])


@pytest.mark.parametrize(
    ("links", "parts"),
    [
        ([link()], {"intensity": image(RGB[..., 0]), "intensity_info": info()}),
        ([], {"intensity": image(DOUBLED[..., 0])}),
    ],
    ids=["another lens", "decimated depth"],
)
def test_infrared_keeps_its_resolution_and_is_resampled_to_the_depth(links, parts):
    frame, _ = decode(links, None, {"roll": 90}, **parts)
    front, _, points = ball(frame)
    assert_fits(frame)
    assert frame.picture.pixels.size > 3 * frame.depth.size
    assert abs(frame.intensity[front] - paint(points)[:, 0]).mean() < 3


def test_a_right_image_is_placed_by_the_baseline_in_its_calibration():
    kind, content = info()
    content["p"][3] = -0.05 * LENS.fx
    right = image(photographed(pose((-0.05, 0, 0)))[..., 0])
    parts = {"intensity": (*right, "camera"), "intensity_info": (kind, content)}
    assert_fits(decode([], None, {"intensity_topic": "/d435/infra2/image_rect_raw"}, **parts)[0])


def test_a_new_calibration_or_transform_takes_effect_at_once():
    decoder, tree = Decoder(SensorSettings()), StaticTransforms()
    depth, depth_info = message(image(RAW.z)), message((INFO, RAW.info))
    for place, camera in ((BESIDE, LENS), (pose(), LENS), (pose(), replace(LENS, cx=200.0))):
        if camera == LENS:
            tree.add(link(place))
        parts = image(photographed(place, camera=camera), "rgb8"), info(camera=camera)
        colour, its_info = (message((*part, "lens")) for part in parts)
        assert_fits(decoder.decode(Capture(depth, None, depth_info, colour, None, its_info, tree)))


def test_colour_is_the_picture_by_day_and_infrared_by_night():
    infrared = {"intensity": (*image(DOUBLED[..., 0]), "camera"), "color_info": info()}
    for colour, dimensions in ((RGB, 3), (RGB // 32, 2)):
        frame, _ = decode([link()], color=image(colour, "rgb8"), **infrared)
        assert (frame.picture.pixels.ndim, frame.intensity.shape) == (dimensions, SHAPE)


def test_depth_that_was_moved_to_the_colour_lens_needs_no_transform():
    frame, _ = decode([], (*image(RAW.z), "color_optical_frame"), color=image(DOUBLED, "rgb8"))
    assert_fits(frame)


@pytest.mark.parametrize(
    ("links", "depth_frame", "parts", "cause"),
    [
        ([], "camera", {"color": image(RGB), "color_info": info()}, "no /tf_static links"),
        ([], "camera", {"color": image(ALIGNED)}, "no /tf_static links"),
        ([link()], "camera", {"color": image(ALIGNED)}, "no CameraInfo that fits"),
        ([link()], "camera", {"color": image(RGB[:270]), "color_info": info()}, "no CameraInfo"),
        ([link(pose((2, 0, 0)))], "camera", {"color": image(RGB), "color_info": info()}, "another"),
        ([], "lens", {"color": image(np.zeros((16, 5000, 3), "u1"))}, "size limit"),
        ([], "color_frame", {"intensity": image(ALIGNED[..., 0])}, "no /tf_static links"),
        ([], "camera", {"intensity": image(RGB[..., 0]), "intensity_info": info()}, "no /tf_"),
        ([], "right_frame", {"intensity": image(ALIGNED[..., 0])}, "pair's other image"),
        ([], "lens", {"intensity": image(RGB[:100, :, 0])}, "is 480x100"),
    ],
)
def test_what_does_not_fit_is_left_out_and_named(links, depth_frame, parts, cause):
    frame, left_out = decode(links, (*image(RAW.z), depth_frame), **parts)
    assert frame.picture is frame.intensity is None
    assert frame.depth.all()
    assert cause in left_out


def test_colour_is_decoded_once_and_only_when_it_is_needed(monkeypatch):
    calls, real = [], jpeg.decode_jpeg
    monkeypatch.setattr(jpeg, "decode_jpeg", lambda data: calls.append(1) or real(data))
    frame, _ = decode([link()], color=as_jpeg(RGB[..., ::-1], "bgr8"), color_info=info())
    crop = frame.crop((50, 20, 150, 120))
    assert (crop.picture.camera, calls) == (LENS, [])
    assert_fits(pickle.loads(pickle.dumps(crop)))
    assert replace(frame.picture, pixels=frame.picture.pixels[:9]).pixels.shape == (9, 480, 3)
    assert calls == [1]


def test_damaged_colour_is_black_and_costs_no_frame(caplog):
    kind, content = as_zstd(RGB, "rgb8")
    cut = kind, content | {"data": content["data"][:999]}
    picture = decode([link()], color=cut, color_info=info())[0].picture
    assert (picture.pixels.shape, picture.pixels.any()) == (RGB.shape, False)
    assert "left out a colour picture" in caplog.text


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_wild_transforms_and_calibrations_cost_at_most_the_picture():
    left_out = 0
    for seed in range(150):
        rng, tie, (_, content) = random.Random(seed), link(), info()
        part = rng.choice(
            [getattr(tie.transforms[0].transform, n) for n in ("rotation", "translation")]
        )
        if seed % 2:
            setattr(part, rng.choice("xyz"), rng.choice(REAL))
        else:
            values = content[key] = list(content[key := rng.choice("dkrp")])
            values[rng.randrange(len(values))] = rng.choice(REAL)
        role = rng.choice(["color", "intensity"])
        parts = {role: image(RGB), f"{role}_info": (INFO, content)}
        loop = link(pose(), "lens", "camera")
        frame, cause = decode(
            [tie, *[loop] * (seed % 7 == 0)], None, {"rectified": seed % 3 == 0}, **parts
        )
        left_out += bool(cause)
        assert frame.depth.all()
        assert frame.intensity is None or np.isfinite(frame.intensity).all()
        assert cause or np.isfinite(frame.picture.pixels.sum() + frame.picture.from_depth).all()
    assert 20 < left_out < 130


@pytest.mark.parametrize("write", [write_bag, write_recording])
@pytest.mark.parametrize("infrared", [False, True])
def test_a_picture_comes_back_from_a_bag_and_from_a_recording(tmp_path, write, infrared):
    pixels = RGB[..., 0].astype(np.float32) if infrared else RGB
    frames = [replace(coloured_frame(i), picture=Picture(pixels, LENS, BESIDE)) for i in (1, 2)]
    write(tmp_path / "take", frames)
    for _, back in zip(frames, read_frames(tmp_path / "take"), strict=True):
        assert np.array_equal(back.picture.pixels, pixels)
        assert back.picture.from_depth == pytest.approx(BESIDE)
        assert (back.picture.camera, back.intensity is not None) == (LENS, infrared)


def test_a_recording_holds_infrared_through_one_lens_only(tmp_path):
    other = replace(plain_frame(), picture=Picture(RGB[..., 0].astype(np.float32), LENS, BESIDE))
    with pytest.raises(Face3dError, match="share one camera"):
        write_recording(tmp_path, [plain_frame(), other])


def test_colour_files_in_a_recording(tmp_path, caplog):
    write_recording(tmp_path, [plain_frame()] * 4)
    for name, rgb in (("0_color.png", ALIGNED), ("1_RGB.JPG", DOUBLED), ("2_color.jpg", RGB[:99])):
        cv2.imwrite(str(tmp_path / f"000{name}"), rgb[..., ::-1])
    (tmp_path / "0003_color.png").write_text("no")
    same, larger, other, damaged = read_frames(tmp_path)
    assert_fits(same)
    assert_fits(larger, 6)
    assert other.picture is damaged.picture is None
    assert "color_camera_info.yaml" in caplog.text and "0003_color.png" in caplog.text
    assert not any(frame.picture for frame in read_frames(tmp_path, SensorSettings(color="ignore")))


@pytest.mark.parametrize("linked", [True, False])
def test_a_bag_whose_transform_comes_after_its_first_frames_or_never(tmp_path, linked, caplog):
    def realsense(frame):
        return {
            "/d435/depth/image_rect_raw": image(frame.depth),
            "/d435/depth/camera_info": (INFO, RAW.info),
            "/d435/color/image_raw": (*image(RGB, "rgb8"), "lens"),
            "/d435/color/camera_info": (*info(), "lens"),
        } | ({"/tf_static": link()} if linked and frame.stamp > 1 else {})

    first, *_ = read_frames(layouts.write(tmp_path, map(plain_frame, range(3)), realsense))
    assert (first.picture is not None, caplog.text.count("no /tf_static")) == (
        linked,
        int(not linked),
    )
