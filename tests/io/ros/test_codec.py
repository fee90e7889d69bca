import struct
from dataclasses import replace

import numpy as np
import pytest

from face3d.config.loading import load_config
from face3d.config.sensor import SensorSettings
from face3d.errors import Face3dError
from face3d.frame import Camera, Frame
from face3d.io.formats.png import encode_png
from face3d.io.ros import fields
from face3d.io.ros.codec import Decoder, Repeated
from face3d.io.ros.pairing import Capture
from face3d.io.ros.topics import CLOUD, COMPRESSED, IMAGE, INFO
from tests.io import layouts
from tests.io.layouts import AZURE, FISHEYE, ORBBEC, PINHOLE, PMD, cloud, image, message, xyz
from tests.io.scene import CAMERA, assert_shows_the_scene, measured, plain_frame

LENSES = [PINHOLE, PMD, AZURE, ORBBEC, FISHEYE]
RAW = measured(PINHOLE)


def decode(depth, intensity=None, info=None, **settings):
    messages = (part and message(part) for part in (depth, intensity, info and (INFO, info)))
    return Decoder(SensorSettings(**settings)).decode(Capture(*messages))


def lit(raw):
    return xyz(raw.points) | {"intensity": raw.intensity.astype(np.float32)}


def test_our_own_images_and_clouds_come_back_exactly():
    frame = plain_frame()
    frame.depth[:9] = 0
    images = (IMAGE, fields.depth_fields(frame)), (IMAGE, fields.intensity_fields(frame))
    for back in (
        decode(*images, fields.info_fields(frame)),
        decode((CLOUD, fields.cloud_fields(frame))),
    ):
        assert np.array_equal(back.depth, frame.depth)
        assert np.array_equal(back.intensity, frame.intensity)
        assert back.camera == CAMERA
        assert back.stamp == 1.0


@pytest.mark.parametrize("lens", LENSES)
@pytest.mark.parametrize("radial", [False, True])
def test_images_are_undistorted_without_blending_edges(lens, radial):
    raw = measured(lens)
    depth = np.linalg.norm(raw.points, axis=-1) if radial else raw.z
    assert_shows_the_scene(
        decode(image(depth), image(layouts.mono16(raw)), raw.info, radial=radial)
    )


@pytest.mark.parametrize("lens", LENSES)
def test_the_lens_of_an_organised_cloud_is_fitted(lens):
    assert_shows_the_scene(decode(cloud(lit(measured(lens)))))


@pytest.mark.parametrize("lens", LENSES)
def test_an_unorganised_cloud_in_any_order(lens):
    order = np.random.default_rng(0).permutation(RAW.z.size)
    columns = {name: column.ravel()[order] for name, column in lit(measured(lens)).items()}
    assert_shows_the_scene(decode(cloud(columns)), 1e-6 if lens == PINHOLE else 0.0004)


def test_a_fit_to_a_small_patch_gives_way_to_the_whole_view():
    raw, decoder = measured(AZURE), Decoder(SensorSettings())
    patch = np.full_like(raw.points, np.nan)
    patch[10:30, 10:30] = raw.points[10:30, 10:30]
    assert (decoder.decode(Capture(message(cloud(xyz(patch))))).depth > 0).sum() > 300
    assert_shows_the_scene(decoder.decode(Capture(message(cloud(lit(raw))))))


@pytest.mark.parametrize(
    "layout",
    [
        {"step": 32},  # padding after the last field
        {"offsets": [12, 8, 4, 0]},  # not listed in the order of their offsets
        {"offsets": [1, 5, 9, 15], "step": 19},
        {"order": ">"},
        {"row_padding": 24},
    ],
)
def test_any_layout_of_points(layout):
    assert_shows_the_scene(decode(cloud(lit(RAW), **layout)), 1e-6)


@pytest.mark.parametrize("row_step", [0, 224, 224 * 171 * 16])
def test_a_wrong_row_step(row_step):
    assert_shows_the_scene(decode((CLOUD, cloud(lit(RAW))[1] | {"row_step": row_step})), 1e-6)


@pytest.mark.parametrize("row_step", [224 * 16, 171 * 16])
def test_a_cloud_with_width_and_height_swapped(row_step):
    swapped = cloud(lit(RAW))[1] | {"width": 171, "height": 224, "row_step": row_step}
    assert_shows_the_scene(decode((CLOUD, swapped)), 1e-6)


def test_images_with_width_and_height_swapped_are_refused_by_name():
    swapped = {"width": 171, "height": 224}
    with pytest.raises(Face3dError, match="swapped"):
        decode(image(RAW.z), None, RAW.info | swapped)
    with pytest.raises(Face3dError, match="swapped"):
        decode((IMAGE, image(RAW.z)[1] | swapped), None, RAW.info | swapped)


def test_a_cloud_with_no_colour_takes_the_intensity_image_if_there_is_one():
    assert_shows_the_scene(decode(cloud(xyz(RAW.points))), lit=False)
    assert_shows_the_scene(decode(cloud(xyz(RAW.points)), image(layouts.mono16(RAW))))


@pytest.mark.parametrize("order", "<>")
def test_packed_rgb_is_intensity(order):
    columns = xyz(RAW.points) | {"rgb": layouts.packed_rgb(RAW)}
    assert np.array_equal(decode(cloud(columns, order=order)).intensity, layouts.mono8(RAW))


@pytest.mark.parametrize("kind", ["f4", "f8", "i2"])
def test_clouds_in_millimetres(kind):
    points = (RAW.points * 1000).round().astype(kind)
    assert_shows_the_scene(decode(cloud(xyz(points))), 0.0005, lit=False)


def test_images_in_float_millimetres_big_endian_and_padded():
    rows = np.pad((RAW.z * 1000).astype(">f4").view(np.uint8), ((0, 0), (0, 6)))
    content = image(RAW.z)[1] | {"data": rows.tobytes(), "step": 902, "is_bigendian": 1}
    assert_shows_the_scene(decode((IMAGE, content), None, RAW.info), lit=False)


@pytest.mark.parametrize("roll", [90, 180, 270, -90])
def test_a_turned_mount(roll):
    frame = decode(image(RAW.z), image(layouts.mono16(RAW)), RAW.info, roll=roll)
    assert np.array_equal(frame.depth, np.rot90(RAW.z, -roll // 90))
    assert_shows_the_scene(frame)
    assert_shows_the_scene(decode(cloud(lit(RAW)), roll=roll))


def test_a_cloud_in_body_axes_is_named_until_it_is_set():
    x, y, z = xyz(RAW.points).values()
    body = cloud({"x": z, "y": -x, "z": -y})
    with pytest.raises(Face3dError, match=r"sensor\.axes"):
        decode(body)
    frame = decode(body, axes="body")
    assert np.allclose(frame.points() @ frame.to_sensor.T, np.dstack([z, -x, -y]), atol=1e-5)


def test_nan_and_wild_depths_are_no_depth():
    z, intensity = RAW.z.copy(), RAW.intensity.astype(np.float32)
    z[0, :7] = intensity[0, :7] = np.nan, np.inf, -np.inf, -1, 1e30, 1e-30, 500
    frame = decode(image(z), image(intensity), RAW.info)
    assert not frame.depth[0, :7].any()
    assert np.array_equal(frame.depth[1:], z[1:])
    assert np.isfinite(np.square(frame.intensity).sum())


def test_an_unlit_frame_has_no_intensity():
    assert decode(image(RAW.z), image(np.zeros(RAW.z.shape, "u2")), RAW.info).intensity is None


def test_an_empty_cloud_is_an_empty_frame():
    assert not decode(cloud(xyz(np.zeros((0, 3), np.float32)))).depth.any()
    assert not decode(cloud(xyz(RAW.points * np.nan))).depth.any()


def test_binning_and_a_region_of_interest():
    info = message((INFO, RAW.info | {"binning_x": 2, "binning_y": 2}))
    info.roi = replace(info.roi, x_offset=20, y_offset=10, width=200, height=160)
    binned = RAW.points[10:170, 20:220].reshape(80, 2, 100, 2, 3).mean(axis=(1, 3))
    frame = Decoder(SensorSettings()).decode(Capture(message(image(binned[..., 2])), None, info))
    assert np.median(abs(frame.points() - binned)) < 1e-5


def test_image_transport_png():
    whole = (RAW.z * 1000).round().astype(np.uint16)
    a, b = 100 * 101.0, 1 - 100 * 101 / 10
    inverse = (a / RAW.z + b).round().astype(np.uint16)
    grey = COMPRESSED, {"format": "mono16; png compressed", "data": encode_png(layouts.mono16(RAW))}
    for encoding, pixels in (("16UC1", whole), ("32FC1", inverse)):
        data = struct.pack("<iff", 0, a, b) + encode_png(pixels)
        depth = COMPRESSED, {"format": f"{encoding}; compressedDepth png", "data": data}
        assert_shows_the_scene(decode(depth, grey, RAW.info), 0.0004)


def test_projector_dots_are_removed():
    dotted = RAW.intensity.copy()
    dotted[np.random.default_rng(0).random(dotted.shape) < 0.08] *= 2.5
    frame = decode(image(RAW.z), image(dotted.astype("f4")), RAW.info, preset="realsense")
    assert np.corrcoef(frame.intensity.ravel(), RAW.intensity.ravel())[0, 1] > 0.99


def test_a_restamped_cloud_is_no_new_frame():
    decoder, content = Decoder(SensorSettings(preset="arducam")), cloud(xyz(RAW.points))
    decoder.decode(Capture(message(content, 1.0)))
    with pytest.raises(Repeated):
        decoder.decode(Capture(message(content, 2.0)))


@pytest.mark.parametrize(
    ("depth", "intensity", "info", "cause"),
    [
        ({"width": 50_000, "height": 50_000}, {}, {}, "size limit"),
        ({"data": b"abc"}, {}, {}, "does not fit its 3 bytes"),
        ({"encoding": "yuv422"}, {}, {}, "encoding 'yuv422'"),
        ({"encoding": "rgba8"}, {}, {}, "not 16UC1 or 32FC1"),
        ({}, {}, {"k": [0.0] * 9, "p": [0.0] * 12}, "not calibrated"),
        ({}, {}, {"width": 640, "height": 480}, "calibration is for 640x480"),
        ({}, {}, {"distortion_model": "fov", "d": [0.9]}, "model 'fov'"),
        ({}, {}, {"d": [np.nan] * 5}, "not finite"),
    ],
)
def test_causes(depth, intensity, info, cause):
    grey = IMAGE, image(layouts.mono16(RAW))[1] | intensity
    with pytest.raises(Face3dError, match=cause):
        decode((IMAGE, image(RAW.z)[1] | depth), grey, RAW.info | info)


def test_a_cloud_past_the_size_limit_is_refused_unread():
    with pytest.raises(Face3dError, match="size limit"):
        decode((CLOUD, cloud(lit(RAW))[1] | {"width": 2**31, "height": 2**31}))


def test_p_stands_in_for_an_empty_k():
    assert_shows_the_scene(decode(image(RAW.z), None, RAW.info | {"k": [0.0] * 9}), lit=False)


@pytest.mark.parametrize(("unit", "counts"), [("0.1mm", 1e4), (".25 MM", 4e3), ("200um", 5e3)])
def test_any_unit(unit, counts):
    depth = image((RAW.z * counts).round().astype(np.uint16))
    assert_shows_the_scene(decode(depth, None, RAW.info, unit=unit), lit=False)


@pytest.mark.parametrize("unit", ["0.1", "0mm", "5m", "feet", "-1mm"])
def test_what_is_no_unit(unit):
    with pytest.raises(Face3dError, match=r"sensor\.unit: should be auto, m, mm or a length"):
        load_config(None, {"sensor.unit": unit})


@pytest.mark.parametrize("shape", [RAW.z.shape, -1])
def test_a_cloud_with_y_up_and_z_back_needs_no_setting(shape):
    x, y, z = (column.reshape(shape) for column in xyz(RAW.points).values())
    frame = decode(cloud({"x": x, "y": -y, "z": -z}))
    assert_shows_the_scene(replace(frame, to_sensor=np.eye(3)), 1e-6, lit=False)
    assert (frame.points() @ frame.to_sensor.T)[..., 2].min() == pytest.approx(-z.max())


def test_only_arducams_small_model_is_taken_to_give_range():
    sensor = SensorSettings(input="cloud", cloud_topic="/point_cloud")
    small = message(layouts.arducam(plain_frame())["/point_cloud"])
    assert_shows_the_scene(Decoder(sensor).decode(Capture(small)), lit=False)
    wall = Frame(np.ones((480, 640), np.float32), None, Camera(520.0, 520.0, 320.0, 240.0))
    large = message((*cloud(xyz(wall.points().reshape(-1, 3))), "map"))
    depth = Decoder(sensor).decode(Capture(large)).depth
    assert depth[depth > 0] == pytest.approx(1.0)


@pytest.mark.parametrize("unit", ["auto", "8mm"])
def test_sipeeds_byte_becomes_a_distance_and_its_paint_no_intensity(unit):
    counts = (5.1 * np.sqrt(RAW.z * 1000) if unit == "auto" else RAW.z * 125).round()
    points = (RAW.points / RAW.z[..., None] * counts[..., None] / 1000).astype(np.float32)
    paint = (counts * 66051).astype(np.uint32) % 2**24
    frame = decode(cloud(xyz(points) | {"rgb": paint}), unit=unit)
    assert abs(frame.depth - RAW.z).max() < 0.009
    assert frame.intensity is frame.picture is None
    near = decode(cloud(xyz(points) | {"rgb": layouts.packed_rgb(RAW)}))
    assert near.depth == pytest.approx(counts / 1000)
