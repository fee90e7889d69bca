"""The ICT-FaceKit morphable head, in face coordinates."""

import json
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from face3d.errors import Face3dError
from face3d.frame import Array
from face3d.geometry.mesh import vertex_normals
from face3d.geometry.rigid import best_fit, transform
from face3d.models import catalogue
from face3d.models.obj import obj_triangles, obj_vertices

# The model's vertex order, from its README. Teeth, lashes and tear lines are too fine to matter.
FACE_END, HEAD_END, MOUTH_END, SOCKETS_END = 6706, 11248, 13294, 14062
KEPT = np.r_[:SOCKETS_END, 21451:22221, 23021:23791]  # the last two are the eyeballs
NOSE_TIP = 30  # among the 68 landmarks


@dataclass(frozen=True, eq=False)
class HeadModel:
    neutral: Array  # Nx3 float32, metres
    triangles: Array
    identity: Array  # 100xNx3 offsets, weighted by draws from N(0, 1)
    expressions: dict[str, Array]  # Nx3 offsets, weighted from 0 to 1
    landmarks: Array  # the vertices of the usual 68 points

    @classmethod
    def load(cls, path: Path) -> "HeadModel":
        """Read an ICT-FaceKit checkout, its FaceXModel folder, or the same arrays in an .npz."""
        try:
            if path.is_dir():
                inner = path / "FaceXModel"
                arrays = _read_folder(inner if inner.is_dir() else path)
            else:
                arrays = dict(np.load(path))
            index = np.full(len(arrays["neutral_mm"]), -1, np.int32)
            index[KEPT] = np.arange(len(KEPT))
            triangles = index[arrays["triangles"]]
            neutral, identity, expressions = (
                np.ascontiguousarray(arrays[key][..., KEPT, :], np.float32) / 1000
                for key in ("neutral_mm", "identity_mm", "expression_mm")
            )
            landmarks = index[arrays["landmarks68"]]
            return cls(
                neutral - neutral[landmarks[NOSE_TIP]],
                triangles[(triangles >= 0).all(axis=1)],
                identity,
                dict(zip(map(str, arrays["expression_names"]), expressions, strict=True)),
                landmarks,
            )
        except Exception as error:  # numpy, zipfile, zlib and json each raise their own
            raise Face3dError(f"{path} is not an ICT-FaceKit head model: {error}") from error

    @cached_property
    def normals(self) -> Array:
        return vertex_normals(self.neutral, self.triangles)

    @cached_property
    def around(self) -> Array:
        """Each vertex's angle in radians about the head's upright axis, 0 at the nose."""
        return np.asarray(np.arctan2(self.neutral[:, 0], self.neutral[:, 2] + 0.12))

    @cached_property
    def steady(self) -> Array:
        """Vertices of the nose, the eyes and the cheekbones, which fix where a face is."""
        return np.flatnonzero(self.neutral[:FACE_END, 1] > -0.025)[::8]

    def shape(self, weights: Array) -> Array:
        """A head's vertices, moved so that its upper face lies on the neutral one's."""
        head = self.neutral + np.tensordot(weights.astype(np.float32), self.identity, 1)
        return transform(best_fit(head[self.steady], self.neutral[self.steady]), head)

    def expression(self, weights: dict[str, float]) -> Array:
        """Vertex offsets. A name without its "_L" or "_R" moves both sides."""
        total = np.zeros_like(self.neutral)
        for name, offset in self.expressions.items():
            if weight := weights.get(name.split("_")[0]):
                total += np.float32(weight) * offset
        return total


def installed_head_model() -> HeadModel:
    """The one that `face3d models fetch photos` gets. It is read once."""
    return _load_once(catalogue.require_model(catalogue.HEAD_MODEL))


_load_once = cache(HeadModel.load)


def _read_folder(folder: Path) -> dict[str, Array]:
    def millimetres(path: Path) -> Array:
        return obj_vertices(path.read_bytes().splitlines()).astype(np.float32) * 10

    indices = json.loads((folder / "vertex_indices.json").read_text())
    mesh = folder / "generic_neutral_mesh.obj"
    neutral = millimetres(mesh)
    names = [name for name in indices["expressions"] if (folder / f"{name}.obj").exists()]
    return {
        "neutral_mm": neutral,
        "triangles": obj_triangles(mesh.read_bytes().splitlines()),
        "identity_mm": np.array(
            [millimetres(p) - neutral for p in sorted(folder.glob("identity*.obj"))]
        ),
        "expression_mm": np.array(
            [millimetres(folder / f"{name}.obj") - neutral for name in names]
        ),
        "expression_names": np.array(names),
        "landmarks68": np.array(indices["idx_to_landmark_verts"]),
    }
