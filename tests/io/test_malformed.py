"""Seeded damage to messages and files: a frame or a `Face3dError`, and never another's name.

FACE3D_MALFORMED sets how many there are in all.
"""

import logging
import os
import random
import warnings
from collections import Counter
from itertools import islice

import numpy as np
import pytest
from rosbags.rosbag2 import StoragePlugin

from face3d.config import Config
from face3d.config.loading import load_config
from face3d.config.sensor import SensorSettings
from face3d.enrolment import Enrolment
from face3d.enrolment.exchange import read_face_cloud
from face3d.errors import Face3dError
from face3d.evaluation.labels import read_labels, write_labels
from face3d.gallery.store import Gallery
from face3d.io.bags.bag import write_bag
from face3d.io.formats.ply import write_ply
from face3d.io.formats.recording import write_recording
from face3d.io.ros import cdr, fields
from face3d.io.ros.codec import Decoder
from face3d.io.ros.pairing import Capture
from face3d.io.ros.topics import CLOUD, IMAGE, INFO
from face3d.io.sources import read_frames
from face3d.pipeline import Pipeline
from tests.evaluation.test_labels import seen_visit
from tests.io import layouts
from tests.io.bags.test_bag import rewritten
from tests.io.damage import REAL, WHOLE, mangled

COUNT = int(os.environ.get("FACE3D_MALFORMED", "1000"))
WORDS = [
    "",
    "x",
    "z",
    "rgb",
    "intensity",
    "16UC1",
    "mono8",
    "64FC1",
    "bgra8",
    "equidistant",
    "é" * 999,
]


@pytest.fixture(scope="module")
def world(demo):
    """A pipeline that knows ada, a frame of her, and a small one of a stranger to damage."""
    pipeline = Pipeline(Gallery.in_memory(), Config())
    enrolment = Enrolment(pipeline)
    for frame in read_frames(demo / "enroll/ada"):
        enrolment.add(frame)
    enrolment.commit("ada")
    ada, stranger = (list(read_frames(demo / "probe" / name))[-1] for name in ("ada", "stranger"))
    return pipeline, ada, pipeline.process_still(stranger)[0].sample.frame


@pytest.fixture(autouse=True)
def strict_and_quiet(caplog):
    caplog.set_level(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        yield


def altered(content, rng):
    """The fields of a message, with one of them given a value that its type allows."""
    key = rng.choice(list(content))
    value = content[key]
    if isinstance(value, bytes):
        value = rng.choice([mangled(value, rng), rng.randbytes(len(value))])
    elif isinstance(value, list):
        value, at = list(value), rng.randrange(len(value) or 1)
        item = [altered(value[at], rng) if key == "fields" else rng.choice(REAL)] if value else []
        value[at : at + 1] = (
            rng.choice([item, item, [], item * 12]) if key in ("d", "fields") else item
        )
    else:
        value = rng.choice(WORDS if isinstance(value, str) else WHOLE)
    return content | {key: value}


def check(frame, pipeline):
    assert frame.depth.dtype == np.float32
    assert np.isfinite(frame.depth).all()
    assert frame.intensity is None or frame.intensity.shape == frame.depth.shape
    assert [face.name for face in pipeline.process_still(frame) if face.name] == []


def test_messages(world):
    pipeline, ada, stranger = world
    raw, decoder, outcomes = (
        layouts.through(stranger, layouts.AZURE),
        Decoder(SensorSettings()),
        Counter(),
    )
    loose = layouts.xyz(raw.points.reshape(-1, 3)) | {"rgb": layouts.packed_rgb(raw).ravel()}
    captures = [
        [layouts.image(raw.z), layouts.image(layouts.mono16(raw)), (INFO, raw.info)],
        [(IMAGE, fields.depth_fields(stranger)), None, (INFO, fields.info_fields(stranger))],
        [(CLOUD, fields.cloud_fields(stranger))],
        [layouts.cloud(loose)],
    ]
    good = Capture(layouts.message((CLOUD, fields.cloud_fields(ada))))
    for seed in range(COUNT // 2):
        rng = random.Random(seed)
        parts = list(rng.choice(captures))
        at = rng.choice([index for index, part in enumerate(parts) if part])
        kind, content = parts[at]
        messages = [part and layouts.message(part) for part in parts]
        try:
            if seed % 3:
                for _ in range(rng.choice([1, 1, 3])):
                    content = altered(content, rng)
                messages[at] = layouts.message((kind, content))
            else:
                messages[at] = cdr.deserialize(mangled(cdr.serialize(messages[at]), rng), kind)
            frame = decoder.decode(Capture(*messages))
        except Face3dError:
            outcomes["refused"] += 1
        else:
            outcomes["read"] += 1
            check(frame, pipeline)
        assert np.array_equal(decoder.decode(good).depth, ada.depth), seed
    print(outcomes)
    assert min(outcomes["refused"], outcomes["read"]) > COUNT // 20
    assert pipeline.process_still(decoder.decode(good))[0].name == "ada"


def test_files(world, tmp_path):
    pipeline, ada, stranger = world
    points, shade = stranger.points()[stranger.depth > 0], stranger.intensity[stranger.depth > 0]
    write_recording(tmp_path / "folder", [stranger])
    write_bag(tmp_path / "mcap", [stranger])
    rewritten(tmp_path / "mcap", tmp_path / "db3", StoragePlugin.SQLITE3)
    rewritten(tmp_path / "mcap", tmp_path / "raw", StoragePlugin.MCAP)
    write_ply(tmp_path / "a.ply", points, points * 0, intensity=shade)
    np.save(tmp_path / "a.npy", np.column_stack([points, shade, shade]))
    write_labels(tmp_path / "a.csv", [seen_visit(tmp_path, "ada")])
    (tmp_path / "a.yaml").write_text("method: fused\ngallery: a\nsensor:\n  roll: 90\n  unit: mm\n")
    data = points.T.tobytes()
    lzf = b"".join(bytes([len(run := data[i : i + 32]) - 1]) + run for i in range(0, len(data), 32))
    for storage, body in (
        ("ascii", "".join(f"{x} {y} {z}\n" for x, y, z in points).encode()),
        ("binary", points.tobytes()),
        ("binary_compressed", np.array([len(lzf), len(data)], "<u4").tobytes() + lzf),
    ):
        header = f"FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH {len(points)}\nDATA {storage}\n"
        (tmp_path / f"{storage}.pcd").write_bytes(header.encode() + body)
    readers = {
        ".npy": lambda path: [read_face_cloud(path, SensorSettings())],
        ".csv": lambda path: read_labels(path) and [],
        ".yaml": lambda path: load_config(path) and [],
    }
    files = {path: path.read_bytes() for path in sorted(tmp_path.rglob("*")) if path.is_file()}
    refused = 0
    for seed in range(-len(files), COUNT - COUNT // 2):
        path = list(files)[seed % len(files)]
        path.write_bytes(files[path] if seed < 0 else mangled(files[path], random.Random(seed)))
        source = path if path.parent == tmp_path else path.parent
        try:
            frames = list(islice(readers.get(source.suffix, read_frames)(source), 5))
        except Face3dError:
            assert seed >= 0, path
            refused += 1
        else:
            for frame in frames:
                check(frame, pipeline)
        path.write_bytes(files[path])
    print(f"{refused} refused")
    assert refused > COUNT // 10
    assert pipeline.process_still(ada)[0].name == "ada"
