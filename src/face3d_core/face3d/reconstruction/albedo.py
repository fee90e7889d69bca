"""The last stage of a fit: a finer mesh, coloured from the photos with their light taken out."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.spatial import KDTree

from face3d.frame import Array
from face3d.geometry.light import HARMONICS, harmonics, to_srgb
from face3d.geometry.mesh import vertex_normals
from face3d.photos.shapes import Surface
from face3d.reconstruction.head_model import FACE_END, HEAD_END, SOCKETS_END
from face3d.reconstruction.view import View, at

# Metres inside the outline, lest the backdrop bleed in. Only the face's outline is fitted.
_FACE_MARGIN, _HEAD_MARGIN = 0.003, 0.012
_MIRROR_SHARE = 0.01  # of the other side of the face in each colour


def coloured(head: Array, views: Sequence[View]) -> Surface:
    """Skin and eyeballs. The skin's vertices come first, in the head model's order."""
    model = views[0].basis.model
    kept = np.r_[:HEAD_END, SOCKETS_END : len(head)]
    index = np.full(len(head), -1, np.int32)
    index[kept] = np.arange(len(kept))
    coarse = index[model.triangles]
    ends, triangles = _subdivided(coarse[(coarse >= 0).all(axis=1)], len(kept))

    def finer(values: Array) -> Array:
        return np.asarray(values[kept[ends]].mean(axis=1))

    total, weight = np.zeros((len(ends), 3)), np.zeros(len(ends))
    margins = np.where(kept[ends[:, 0]] < FACE_END, _FACE_MARGIN, _HEAD_MARGIN)
    lights = [harmonics(view.normals) @ view.light[:HARMONICS] for view in views]
    level = np.median(
        np.concatenate(
            [
                light[:FACE_END][view.facing[:FACE_END] > 0.5]
                for view, light in zip(views, lights, strict=True)
            ]
        )
    )
    for view, light in zip(views, lights, strict=True):
        pixels = finer(view.pixels)
        within = cv2.distanceTransform((view.nearness > 0).astype(np.uint8), cv2.DIST_L2, 3)
        inside = at(within, pixels, 0.0) * view.pixel_size > margins
        clear = inside & (view.clearance(pixels, finer(view.depth), 0.001) > -0.005)
        share = clear * np.maximum(finer(view.facing) - 0.25, 0) ** 4
        gain = np.exp(np.clip(level - finer(light), -0.6, 0.6))
        total += (share * gain)[:, None] * at(view.linear, pixels)
        weight += share
    colours = to_srgb(_filled(total, weight, finer(model.neutral))).round().astype(np.uint8)
    return Surface(
        _curved(head, vertex_normals(head, model.triangles), kept[ends]), triangles, colours
    )


def _filled(total: Array, weight: Array, places: Array) -> Array:
    """Weighted means. What no photo shows takes after the other side, or else its surroundings."""
    opposite = KDTree(places).query(places * (-1, 1, 1))[1]
    total, weight = (x + _MIRROR_SHARE * x[opposite] for x in (total, weight))
    seen = np.flatnonzero(weight >= min(1e-3, weight.max()))[::40]
    faint = np.flatnonzero(weight < 1e-2)
    distance, near = KDTree(places[seen]).query(places[faint], range(1, min(len(seen), 10) + 1))
    pull = (distance + 0.003) ** -3.0
    around = np.einsum("nk,nkc->nc", pull, total[seen[near]] / weight[seen[near], None])
    total[faint] += 2e-4 * around / pull.sum(axis=1, keepdims=True)
    weight[faint] += 2e-4
    return np.asarray(total / weight[:, None])


def _subdivided(triangles: Array, count: int) -> tuple[Array, Array]:
    """Four triangles for one. Each new vertex is given as the two old ones that it lies between."""
    sides = np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)).astype(np.int64)
    edges, place = np.unique(sides[:, 0] * count + sides[:, 1], return_inverse=True)
    ends = np.vstack(
        [np.repeat(np.arange(count), 2).reshape(-1, 2), np.column_stack(np.divmod(edges, count))]
    )
    corners = np.column_stack([triangles, count + place.reshape(-1, 3)])
    return ends, corners[:, [0, 3, 5, 3, 1, 4, 5, 4, 2, 3, 4, 5]].reshape(-1, 3).astype(np.int32)


def _curved(vertices: Array, normals: Array, ends: Array) -> Array:
    """The middle of the arc between each pair of vertices."""
    chord = vertices[ends[:, 1]] - vertices[ends[:, 0]]
    first, second = normals[ends[:, 0]], normals[ends[:, 1]]
    bulge = ((second - first) * chord).sum(axis=1, keepdims=True) / 16
    return np.asarray(vertices[ends].mean(axis=1) + bulge * (first + second), np.float32)
