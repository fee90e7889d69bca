"""version_1.db holds simulated people. It was written once, and must never be written again."""

import hashlib
import shutil
from pathlib import Path

import numpy as np
import pytest

from face3d.config import Config
from face3d.gallery.backup import export_people
from face3d.gallery.store import Gallery
from face3d.io.sources import read_frames
from face3d.pipeline import Pipeline

DIGEST = "6bcd5968cad971128a249dd67a9bcbc9114f7a5771e9107d48ec6840ea89a0c5"


@pytest.fixture
def gallery(tmp_path):
    with Gallery(shutil.copy(Path(__file__).with_name("version_1.db"), tmp_path)) as gallery:
        yield gallery


def assert_whole(gallery):
    digest = hashlib.sha256()
    for name in gallery.names():
        for sample in gallery.samples(name).values():
            frame = sample.frame
            numbers = np.array([*frame.camera.intrinsics, frame.stamp])
            for array in (frame.depth, frame.intensity, sample.pose, numbers):
                digest.update(b"" if array is None else array.tobytes())
    assert digest.hexdigest() == DIGEST
    assert gallery.counts() == {"Adá O'Neil": 2, "ben": 3}
    assert [info.label for info in gallery.sample_info("ben")] == ["0000", "0022", "photo"]
    assert gallery.sample_info("ben")[0].added == "2027-01-02T12:08:59+00:00"


def test_a_version_1_file_opens_whole(gallery):
    assert_whole(gallery)
    assert gallery.descriptors("an-old-method")["ben"].tolist() == [1, 1, 1, 1]


def test_an_export_keeps_dates_and_photo_samples(gallery, tmp_path):
    export_people(gallery, gallery.names(), tmp_path / "copy.db")
    assert_whole(Gallery(tmp_path / "copy.db"))


def test_nobody_in_it_needs_to_enrol_again(gallery, demo):
    for folder, name in (("ada", "Adá O'Neil"), ("ben", "ben")):
        pipeline = Pipeline(gallery, Config())
        for frame in list(read_frames(demo / "probe" / folder))[-10:]:
            faces = pipeline.process(frame)
        assert faces[0].name == name
