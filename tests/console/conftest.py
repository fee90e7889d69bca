from dataclasses import replace

import pytest

from face3d.gallery.store import Gallery
from face3d.io.bags.bag import write_bag
from face3d.io.sources import read_frames
from tests.console.rig import serving
from tests.gallery.samples import write_gallery


@pytest.fixture
def gallery(demo_samples, tmp_path):
    """It holds ada and ben, and is open beside the console, as a command's would be."""
    with Gallery(write_gallery(tmp_path / "gallery.db", demo_samples)) as opened:
        yield opened


@pytest.fixture
def recordings(tmp_path):
    (tmp_path / "recordings").mkdir()
    return tmp_path / "recordings"


@pytest.fixture
def console(gallery, recordings):
    with serving(gallery.path, recordings) as caller:
        yield caller


@pytest.fixture
def day(demo, recordings):
    """Ada, a stranger, a print and Ben, some seconds apart."""
    parts = "probe/ada", "probe/stranger", "spoof/ada", "probe/ben"
    frames = [
        replace(frame, stamp=1.8e9 + 5 * visit + index / 30)
        for visit, part in enumerate(parts)
        for index, frame in enumerate(list(read_frames(demo / part))[-12:])
    ]
    write_bag(recordings / "Day 1", frames)
    return recordings / "Day 1"
