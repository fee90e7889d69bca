"""Fixtures for every test: the public data, the demo recordings and a private home."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("FACE3D_DATA", ROOT.parent / "shared" / "data"))


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip(f"no public test data at {DATA}; FACE3D_DATA names another folder")
    return DATA


@pytest.fixture(scope="session")
def demo():
    """The simulated data set that ships with the project."""
    return ROOT / "src" / "face3d_bringup" / "demo"


@pytest.fixture(scope="session")
def head_model(data):
    from face3d.reconstruction.head_model import HeadModel

    return HeadModel.load(data / "ict_facekit" / "ict_facekit.npz")


@pytest.fixture(autouse=True)
def private_data_folder(tmp_path_factory, monkeypatch):
    """No test may touch the user's own gallery."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data_home")))


@pytest.fixture(scope="session")
def demo_samples(demo):
    """What enrolling ada and ben from the demo stores."""
    from tests.people import enrol, new_pipeline, recorded

    pipeline = new_pipeline()
    for name in ("ada", "ben"):
        enrol(pipeline, name, recorded(demo, f"enroll/{name}"))
    return {name: list(pipeline.gallery.samples(name).values()) for name in ("ada", "ben")}


@pytest.fixture
def demo_pipeline(demo_samples):
    """A fresh default pipeline that knows ada and ben."""
    from tests.people import new_pipeline

    pipeline = new_pipeline()
    for name, samples in demo_samples.items():
        pipeline.gallery.add(name, samples)
    return pipeline
