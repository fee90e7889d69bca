"""The ImageNet baselines. Thin random networks stand in where the real weights are not needed."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from face3d.errors import Face3dError
from face3d.frame import Sample
from face3d.geometry.rigid import make_pose, turn
from face3d.matching.chip import upright_chip
from face3d.methods.deep_features.imagenet import FILES, SIZE, ImageNetFeatures
from face3d.models import catalogue
from tests.methods.helpers import as_photo, pipeline_of, unlit
from tests.models.thin_networks import safetensors, thin_resnet50, thin_vgg16

THIN = {"vgg16": thin_vgg16, "resnet50": thin_resnet50}


@pytest.fixture
def thin(tmp_path, monkeypatch):
    monkeypatch.setenv("FACE3D_MODELS", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    tensors = {name: make(np.random.default_rng(1)) for name, make in THIN.items()}
    for name, own in tensors.items():
        (tmp_path / FILES[name]).write_bytes(safetensors(own))
    return tensors


def windows(x, side, stride, pad):
    padded = np.pad(x, ((0, 0), (pad, pad), (pad, pad)))
    return sliding_window_view(padded, (side, side), (1, 2))[:, ::stride, ::stride]


def convolve(x, kernel, stride=1):
    side = kernel.shape[2]
    return np.tensordot(kernel, windows(x, side, stride, side // 2), ((1, 2, 3), (0, 3, 4)))


def plain_vgg16(x, tensors):
    for layer in sorted({int(name.split(".")[1]) for name in tensors}):
        bias = tensors[f"features.{layer}.bias"][:, None, None]
        x = np.maximum(convolve(x, tensors[f"features.{layer}.weight"]) + bias, 0)
        if layer in (2, 7, 14, 21, 28):
            x = windows(x, 2, 2, 0).max(axis=(3, 4))
    return x


def plain_resnet50(x, tensors):
    def layer(x, convolution, norm, stride=1):
        mean, variance, gain, bias = (
            tensors[f"{norm}.{part}"][:, None, None]
            for part in ("running_mean", "running_var", "weight", "bias")
        )
        x = convolve(x, tensors[f"{convolution}.weight"], stride)
        return (x - mean) / np.sqrt(variance + 1e-5) * gain + bias

    x = windows(layer(x, "conv1", "bn1", 2).clip(0), 3, 2, 1).max(axis=(3, 4))
    for at in sorted({name[:8] for name in tensors if name.startswith("layer")}):
        stride, y = 2 if at in ("layer2.0", "layer3.0", "layer4.0") else 1, x
        for n in (1, 2):
            y = layer(y, f"{at}.conv{n}", f"{at}.bn{n}", stride if n == 2 else 1).clip(0)
        if f"{at}.downsample.0.weight" in tensors:
            x = layer(x, f"{at}.downsample.0", f"{at}.downsample.1", stride)
        x = (x + layer(y, f"{at}.conv3", f"{at}.bn3")).clip(0)
    return x


@pytest.mark.parametrize(("name", "plain"), [("vgg16", plain_vgg16), ("resnet50", plain_resnet50)])
def test_the_converted_network_gives_what_the_plain_sums_give(name, plain, thin):
    chip = np.random.default_rng(0).uniform(0, 255, (SIZE, SIZE, 3))
    pixels = (chip / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    expected = plain(pixels.transpose(2, 0, 1), thin[name])
    assert expected.std() > 0.01
    np.testing.assert_allclose(ImageNetFeatures(name).features(chip), expected, 1e-3, 1e-4)


@pytest.mark.parametrize("name", FILES)
def test_the_nearest_sample_wins_and_an_unlit_face_matches_nobody(name, thin, demo_samples):
    ada, ben = demo_samples["ada"][:3], demo_samples["ben"][:3]
    pipeline = pipeline_of(name, {"ada": ada, "ben": ben, "dark": [unlit(ben[1])]})
    best, other = pipeline.match(ben[1:2])
    assert (best.name, other.name) == ("ben", "ada")
    assert best.sample == pipeline.gallery.sample_ids("ben")[1]
    assert pipeline.match([unlit(ben[1])]) == []


def test_a_damaged_cache_is_rebuilt(thin, tmp_path):
    chip, file = np.full((SIZE, SIZE), 99.0), tmp_path / FILES["vgg16"]
    expected = ImageNetFeatures("vgg16").features(chip)
    (cached,) = (tmp_path / "cache").rglob("*.onnx")
    cached.write_bytes(cached.read_bytes()[:100])
    file.touch()
    np.testing.assert_allclose(ImageNetFeatures("vgg16").features(chip), expected, atol=1e-5)
    assert cached.stat().st_size > 100


@pytest.mark.parametrize("damage", ["missing", "empty", "cut short", "a web page", "the other"])
def test_a_bad_file_says_what_to_fetch(damage, thin, tmp_path):
    file = tmp_path / catalogue.VGG16
    contents = {
        "empty": b"",
        "cut short": file.read_bytes()[:-4000],
        "a web page": b"<html>Not found</html>",
        "the other": safetensors(thin["resnet50"]),
    }
    file.unlink()
    if damage in contents:
        file.write_bytes(contents[damage])
    with pytest.raises(Face3dError, match=f"{catalogue.VGG16}.*face3d models fetch vgg16"):
        ImageNetFeatures("vgg16")


def test_a_chip_is_upright_and_of_one_scale_from_any_side(demo_samples):
    sample = as_photo(demo_samples["ada"][0])
    rows = np.indices(sample.frame.depth.shape)[0].astype(np.uint8)
    frame = replace(sample.frame, colour=np.dstack([rows] * 3))
    facing = make_pose(np.diag([1.0, -1.0, -1.0]), sample.pose[:3, 3])
    for yaw in (0, 45, -90):
        pose = facing @ make_pose(turn(yaw, 0, 0), (0, 0, 0))
        chip = upright_chip(Sample(frame, pose), SIZE)[..., 0]
        assert np.ptp(chip[SIZE // 2]) <= 1
        metres = (chip[72, 48] - chip[24, 48]) * sample.pixel_size
        assert metres == pytest.approx(0.085, rel=0.1)


@pytest.mark.parametrize("name", FILES)
def test_the_real_weights_tell_the_demo_s_people_apart(name, demo_samples):
    if catalogue.find_model(FILES[name]) is None:
        pytest.skip(f"needs `face3d models fetch {name}`")
    pipeline = pipeline_of(name, {who: own[:3] for who, own in demo_samples.items()})
    for who, own in demo_samples.items():
        assert pipeline.match(own[3:4])[0].name == who
