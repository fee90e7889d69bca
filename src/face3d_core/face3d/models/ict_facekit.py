"""ICT-FaceKit, from its makers' OBJ files to the one .npz that `HeadModel` loads."""

import hashlib
import io
import json
import shutil
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from face3d.files import write_atomically
from face3d.frame import Array
from face3d.models import weights
from face3d.models.catalogue import Model, models_folder
from face3d.models.download import Progress, checked, opened
from face3d.models.obj import obj_triangles, obj_vertices

MESH, INDICES = "generic_neutral_mesh.obj", "vertex_indices.json"
_TOLERANCE = 0.1  # mm in a fingerprint: a few numbers may be rounded the other way
_VERTEX_BYTES = 1_500_000  # a shape's vertices come first, and the rest is not needed


@cache
def expected() -> dict[str, Any]:
    """The size and SHA-256 of two `files`, a digest of the `mesh`, and each shape's fingerprint."""
    return dict(json.loads((weights.FOLDER / "ict_fingerprints.json").read_bytes()))


def fingerprint(offsets: Array) -> Array:
    """Two sums of a shape's numbers under scrambled weights. Unlike a hash, it bears rounding."""
    return np.asarray(_scrambled(offsets.size) @ offsets.ravel().astype(float))


def mesh_digest(arrays: dict[str, Array]) -> str:
    parts = (arrays[key].tobytes() for key in ("neutral_mm", "triangles", "landmarks68"))
    return hashlib.sha256(b"".join(parts)).hexdigest()


def is_genuine(path: Path) -> bool:
    try:
        with np.load(path) as file:
            arrays = dict(file)
        shapes = zip(
            expected()["shapes"], [*arrays["identity_mm"], *arrays["expression_mm"]], strict=True
        )
        return mesh_digest(arrays) == expected()["mesh"] and all(_fits(*each) for each in shapes)
    except Exception:  # noqa: BLE001 (numpy, zipfile and zlib each raise their own)
        return False


def fetch_head_model(model: Model, mirror: str = "", progress: Progress = int) -> Path:
    """`progress` counts shapes. Those that came are kept until all have, so a rerun goes on."""
    url = mirror.rstrip("/") or model.url
    path, parts = models_folder() / model.name, models_folder() / f".partial-{model.name}"
    indices, mesh = json.loads(_whole(url, INDICES)), _whole(url, MESH).splitlines()
    neutral, shapes = obj_vertices(mesh), {}
    for name in expected()["shapes"]:
        shapes[name] = _shape(url, name, neutral, parts / name)
        progress(1)
    expressions = [name for name in shapes if not name.startswith("identity")]
    packed = io.BytesIO()
    np.savez(
        packed,
        neutral_mm=(neutral * 10).astype(np.float32),
        triangles=obj_triangles(mesh),
        identity_mm=np.array([shapes[name] for name in shapes if name not in expressions]),
        expression_mm=np.array([shapes[name] for name in expressions]),
        expression_names=np.array(expressions),
        landmarks68=np.array(indices["idx_to_landmark_verts"], np.int32),
    )
    write_atomically(path, [packed.getvalue()])
    shutil.rmtree(parts, ignore_errors=True)
    return path


def _whole(url: str, name: str) -> bytes:
    with opened(f"{url}/{name}", compressed=True) as stream:
        return b"".join(checked(stream, *expected()["files"][name]))


def _shape(url: str, name: str, neutral: Array, part: Path) -> Array:
    """Its offsets from `neutral`, from centimetres to millimetres in float16."""
    if part.is_file() and part.stat().st_size == neutral.size * 2:
        offsets = np.fromfile(part, np.float16).reshape(neutral.shape)
        if _fits(name, offsets):
            return offsets
    with opened(f"{url}/{name}.obj", compressed=True) as stream:
        vertices = obj_vertices(stream.read(_VERTEX_BYTES).splitlines(), len(neutral))
        if vertices.shape != neutral.shape:
            raise ValueError(f"it holds {len(vertices)} of {len(neutral)} vertices")
        offsets = ((vertices - neutral) * 10).astype(np.float16)
        if not _fits(name, offsets):
            raise ValueError("its fingerprint is wrong")
        write_atomically(part, [offsets.tobytes()])
    return np.asarray(offsets)


def _fits(name: str, offsets: Array) -> bool:
    return bool(np.abs(fingerprint(offsets) - expected()["shapes"][name]).max() < _TOLERANCE)


@cache
def _scrambled(count: int) -> Array:
    angles = np.arange(count, dtype=np.int64) ** 2 % 1_000_003
    return np.array([np.cos(angles), np.sin(angles)])
