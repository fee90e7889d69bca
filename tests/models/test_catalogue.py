import sys

import pytest

from face3d.errors import Face3dError
from face3d.files import write_atomically
from face3d.models import catalogue
from face3d.models.ict_facekit import is_genuine

CONTENT = b"weights"


def test_a_named_folder_is_the_only_place_searched(tmp_path, monkeypatch):
    monkeypatch.setenv("FACE3D_MODELS", str(tmp_path))
    assert catalogue.find_model(catalogue.DLIB_LANDMARKS) is None
    with pytest.raises(Face3dError, match="face3d models fetch dlib"):
        catalogue.require_model(catalogue.DLIB_LANDMARKS)


def test_the_data_folder_comes_before_an_installed_copy(monkeypatch):
    monkeypatch.delenv("FACE3D_MODELS", raising=False)
    assert "face_recognition_models" in catalogue.find_model(catalogue.DLIB_LANDMARKS).parts
    own = catalogue.models_folder() / catalogue.DLIB_LANDMARKS
    write_atomically(own, [CONTENT])
    assert catalogue.find_model(catalogue.DLIB_LANDMARKS) == own


@pytest.mark.parametrize("model", catalogue.CATALOGUE, ids=lambda model: model.name)
def test_checksums_are_those_of_the_installed_copies(model):
    if (path := catalogue.find_model(model.name)) is None:
        pytest.skip(f"{model.name} is not installed")
    is_head = model.name == catalogue.HEAD_MODEL
    assert is_genuine(path) if is_head else catalogue.is_intact(model, path)


def test_the_environment_may_hold_yunets_other_export(tmp_path, monkeypatch):
    monkeypatch.delenv("FACE3D_MODELS", raising=False)
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    path = tmp_path / "share" / "face3d" / "models" / "yunet_n_dynamic.onnx"
    write_atomically(path, [CONTENT])
    assert catalogue.require_model(catalogue.YUNET) == path
