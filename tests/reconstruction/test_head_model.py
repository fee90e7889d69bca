import numpy as np
import pytest

from face3d.errors import Face3dError
from face3d.reconstruction.head_model import HeadModel
from face3d.simulation.person import random_person


def test_the_makers_files_read_as_the_packed_ones_do(data, head_model):
    upstream = HeadModel.load(data / "ict_facekit")
    assert np.allclose(upstream.neutral, head_model.neutral, atol=1e-5)
    assert np.allclose(upstream.identity[0], head_model.identity[0], atol=2e-5)
    assert np.allclose(
        upstream.expressions["jawOpen"], head_model.expressions["jawOpen"], atol=5e-5
    )
    assert np.array_equal(upstream.landmarks, head_model.landmarks)
    assert len(upstream.triangles) == len(head_model.triangles)


def test_a_seed_is_a_person(head_model):
    a, again, b = (random_person(head_model, seed) for seed in (1, 1, 2))
    assert np.array_equal(a.shape, again.shape) and np.array_equal(a.albedo, again.albedo)
    assert np.abs(a.shape - b.shape).mean() > 0.001


def test_other_files_are_refused_by_name(tmp_path):
    (tmp_path / "notes.npz").write_text("hello")
    for path in (tmp_path, tmp_path / "notes.npz"):
        with pytest.raises(Face3dError, match="not an ICT-FaceKit head model"):
            HeadModel.load(path)
