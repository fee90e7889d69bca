import math
import struct
import sys
import zlib

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms, ImageOps

from face3d.errors import Face3dError
from face3d.io.formats import photos
from face3d.io.formats.photos import read_photo
from face3d.io.sources import photos_in, read_frames, source_kind, sources_in, without_strays
from face3d.io.stream import chained

pillow_heif.register_heif_opener()
ROWS, COLUMNS = np.indices((96, 128))
PICTURE = np.dstack([COLUMNS * 2, ROWS * 2, 255 - COLUMNS - ROWS]).astype(np.uint8)


def saved(path, image=None, orientation=1, tags=None, **options):
    exif = Image.Exif()
    exif[0x0112] = orientation
    if tags:
        exif[0x8769] = tags
    path.parent.mkdir(parents=True, exist_ok=True)
    (image or Image.fromarray(PICTURE)).save(path, exif=exif.tobytes(), **options)
    return path


def gap(frame, expected):
    assert frame.colour.shape == expected.shape and frame.colour.dtype == np.uint8
    return np.abs(frame.colour - expected.astype(float)).mean()


@pytest.mark.parametrize("suffix", [".JPG", ".png", ".HEIC", ".webp", ".tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_comes_upright(tmp_path, suffix, orientation):
    stored = Image.fromarray(PICTURE)
    stored.getexif()[0x0112] = {6: 8, 8: 6}.get(orientation, orientation)  # its inverse
    stored = Image.fromarray(np.asarray(ImageOps.exif_transpose(stored)))
    frame = read_photo(saved(tmp_path / f"Zoë 1{suffix}", stored, orientation))
    assert gap(frame, PICTURE) < 3
    assert frame.label == "Zoë 1" and not frame.depth.any() and frame.colour.flags.c_contiguous


def test_the_content_counts_and_not_the_suffix(tmp_path):
    path = saved(tmp_path / "a.heic").rename(tmp_path / "a.jpg")
    assert gap(read_photo(path), PICTURE) < 3


@pytest.mark.parametrize("suffix", [".jpg", ".heic"])
def test_the_focal_length_is_that_of_the_diagonal(tmp_path, suffix):
    tags = {0xA405: 26, 0xA002: 4032, 0xA003: 3024}
    camera = read_photo(saved(tmp_path / f"a{suffix}", orientation=6, tags=tags)).camera
    assert camera.fx == camera.fy == pytest.approx(26 * 160 / math.hypot(36, 24))
    assert (camera.cx, camera.cy, camera.guessed) == (47.5, 63.5, False)


@pytest.mark.parametrize(
    "tags",
    [{}, {0xA405: 0}, {0xA405: 26, 0xA002: 3000, 0xA003: 2000}],
    ids=["none", "0", "cropped"],
)
def test_a_doubtful_focal_length_is_a_guess(tmp_path, tags):
    assert read_photo(saved(tmp_path / "a.jpg", tags=tags)).camera.guessed


def test_48_megapixels_are_decoded_small(tmp_path, monkeypatch):
    path = saved(tmp_path / "a.jpg", Image.new("L", (8064, 6048), 90), 6, {0xA405: 24})
    decoded, srgb = [], photos._srgb
    monkeypatch.setattr(photos, "_srgb", lambda image: decoded.append(image.size) or srgb(image))
    frame = read_photo(path)
    assert decoded == [(2016, 1512)] and gap(frame, np.full((2016, 1512, 3), 90)) < 1
    assert frame.camera.fx == pytest.approx(24 * 2520 / math.hypot(36, 24))


def test_other_kinds_of_pixel(tmp_path):
    image, grey = Image.fromarray(PICTURE), (COLUMNS * 255 // 127).astype(np.uint8)
    greys = np.dstack([grey] * 3)
    cut_out = np.dstack([PICTURE, np.where(COLUMNS < 64, 255, 0).astype(np.uint8)])
    on_white = np.where(cut_out[..., 3:], PICTURE, 255)
    for name, stored, expected in [
        ("grey.jpg", Image.fromarray(grey), greys),
        ("deep.png", Image.fromarray(grey.astype(np.uint16) * 257), greys),
        ("twelve bits.tif", Image.fromarray(grey.astype(np.uint16) * 16), greys),
        ("grey alpha.png", Image.fromarray(grey).convert("LA"), greys),
        ("alpha.png", Image.fromarray(cut_out), on_white),
        ("alpha.heic", Image.fromarray(cut_out), on_white),
        ("palette.png", Image.fromarray(cut_out).quantize(), on_white),
        ("print.jpg", image.convert("CMYK"), PICTURE),
        ("old.bmp", image, PICTURE),
    ]:
        assert gap(read_photo(saved(tmp_path / name, stored)), expected) < 5, name


def test_a_colour_profile_is_applied_unless_it_is_damaged(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    assert gap(read_photo(saved(tmp_path / "a.png", icc_profile=swapped)), PICTURE[..., ::-1]) < 1
    assert gap(read_photo(saved(tmp_path / "b.png", icc_profile=srgb[:90])), PICTURE) == 0


def png_header(width, height):
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0), b"IDAT"]
    parts = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(parts)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jpg", b"", "is empty"),
        ("a.jpg", b"<html>", "is not a JPEG"),
        ("a.DNG", b"II*\0", "raw file"),
        ("a.png", png_header(13_000, 10_000), "120 megapixels"),
        ("a.png", png_header(60_000, 60_000), "120 megapixels"),
        ("a.png", png_header(8, 8), "too small"),
    ],
)
def test_refusals_name_the_file_and_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(Face3dError, match=f"{name}: .*{cause}"):
        read_photo(tmp_path / name)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".heic", ".webp", ".tif"])
def test_damage_gives_a_picture_or_a_refusal(tmp_path, suffix):
    path, rng = saved(tmp_path / f"a{suffix}", tags={0xA405: 26}), np.random.default_rng(0)
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) * 3 // 4])
    with pytest.raises(Face3dError, match="damaged"):
        read_photo(path)
    for _ in range(30):
        spoilt = np.frombuffer(whole, np.uint8).copy()
        spoilt[rng.integers(min(len(whole), 400), size=2)] = rng.integers(256, size=2)
        path.write_bytes(spoilt.tobytes())
        try:
            assert read_photo(path).camera.fx > 0
        except Face3dError as error:
            assert "\n" not in str(error)


def test_damaged_exif_costs_no_photo(tmp_path):
    for number, exif in enumerate([b"Exif\0\0nonsense", b"Exif\0\0II*\0\xff\xff\0\0"]):
        for suffix in ("jpg", "png"):
            Image.fromarray(PICTURE).save(path := tmp_path / f"{number}.{suffix}", exif=exif)
            assert gap(read_photo(path), PICTURE) < 3


@pytest.fixture
def album(tmp_path):
    for name in ("IMG_10.JPG", "IMG_2.HEIC", "face.preview.png"):
        saved(tmp_path / "album" / name)
    for name in (".DS_Store", "._IMG_10.JPG", "IMG_2.AAE", "IMG_2.MOV", "Thumbs.db", "face.ply"):
        (tmp_path / "album" / name).write_bytes(b"stray")
    return tmp_path / "album"


def test_a_phones_folder_is_its_photos(album, caplog):
    frames = read_frames(album)
    assert frames.stills and [frame.label for frame in frames] == ["IMG_2", "IMG_10"]
    assert not caplog.records
    assert read_frames(album / "IMG_2.HEIC").stills
    kept = without_strays(sorted(album.glob("[!.]*")))
    assert [path.name for path in kept] == ["IMG_10.JPG", "IMG_2.HEIC"]
    with pytest.raises(Face3dError, match="is not a MOV"):
        list(read_frames(*without_strays([album / "IMG_2.MOV"])))


def test_every_bad_photo_is_named_and_the_rest_are_read(album, caplog):
    for number in range(7):
        (album / f"bad {number}.jpg").write_bytes(b"no")
    assert len(list(read_frames(album))) == 2
    assert all(f"skipped a photo: bad {number}.jpg" in caplog.text for number in range(7))


def test_a_bad_photo_among_those_named_is_skipped_unless_all_are_bad(album, caplog):
    (album / "bad.jpg").write_bytes(b"no")
    names = "bad.jpg", "IMG_10.JPG", "bad.jpg"
    assert len(list(chained([read_frames(album / name) for name in names]))) == 1
    assert caplog.text.count("bad.jpg") == 2
    with pytest.raises(Face3dError, match=r"bad\.jpg"):
        list(chained([read_frames(album / "bad.jpg") for _ in range(2)]))


def test_photos_are_told_from_recordings(album, demo):
    recording = demo / "probe" / "ada"
    assert source_kind(recording) == "recording" and not read_frames(recording).stills
    with pytest.raises(Face3dError, match="is not a photo"):
        photos_in(recording)
    (album / "take").symlink_to(recording)
    assert sources_in(album) == [album, album / "take"]


def test_without_the_extra_it_says_what_to_install(album, monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    monkeypatch.setattr(photos, "_pillow", photos._pillow.__wrapped__)
    with pytest.raises(Face3dError, match="pip install pillow pillow-heif"):
        read_frames(album)
