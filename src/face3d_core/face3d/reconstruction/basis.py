"""The head model in the form that fitting takes."""

from functools import cache

import numpy as np
from scipy.spatial import KDTree

from face3d.frame import Array
from face3d.geometry.mesh import vertex_normals
from face3d.photos.skin import plain_skin
from face3d.reconstruction.head_model import FACE_END, HeadModel

# Those that people wear in photos. Each moves both sides.
_EXPRESSIONS = (
    *("mouthSmile", "jawOpen", "mouthUpperUp", "mouthLowerDown", "mouthPucker", "mouthStretch"),
    *("cheekSquint", "eyeBlink", "eyeWide", "browInnerUp", "browDown", "mouthPress"),
)
# Smooth bumps let a face differ from every mix of the people whom the model was made from.
_BUMP_SPACING, _BUMP_HEIGHT = 0.017, 0.0006  # metres


class Basis:
    """Offsets are vertices x 3 x modes. A shape's weights are expected to be N(0, 1)."""

    def __init__(self, model: HeadModel) -> None:
        self.model = model
        modes = np.concatenate([model.identity, _bumps(model)])
        self.shapes = np.ascontiguousarray(modes.transpose(1, 2, 0))
        self.expressions = np.stack([model.expression({name: 1}) for name in _EXPRESSIONS], axis=2)
        triangles = model.triangles[(model.triangles < FACE_END).all(axis=1)]
        face = model.neutral[:FACE_END]
        normals = vertex_normals(face, triangles)
        tilted = [vertex_normals(face + mode[:FACE_END] / 10, triangles) for mode in modes]
        self.tilts = np.ascontiguousarray(10 * (np.array(tilted) - normals).transpose(1, 2, 0))
        sides = face[triangles[:, 1:]] - face[triangles[:, :1]]
        areas = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1) / 6
        self.area = np.bincount(triangles.ravel(), np.repeat(areas, 3))  # of each face vertex
        self.edges = np.unique(np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)), axis=0)
        self.skin = plain_skin(face)


basis_of = cache(Basis)


def _bumps(model: HeadModel) -> Array:
    face = model.neutral[:FACE_END]
    centres, distance = [], np.full(len(face), np.inf)
    while distance.max() > _BUMP_SPACING * 0.85:
        centres.append(face[distance.argmax()])
        distance = np.minimum(distance, np.linalg.norm(face - centres[-1], axis=1))
    squared = ((model.neutral[None] - np.array(centres)[:, None]) ** 2).sum(axis=2)
    heights = _BUMP_HEIGHT * np.exp(-squared / (0.8 * _BUMP_SPACING) ** 2 / 2)
    # Each pushes one way, outwards at its centre, so that lips and eyelids keep their form.
    around = KDTree(face).query_ball_point(centres, _BUMP_SPACING)
    outwards = np.array([model.normals[near].sum(axis=0) for near in around])
    outwards /= np.linalg.norm(outwards, axis=1, keepdims=True)
    return np.asarray(heights[..., None] * outwards[:, None], np.float32)
