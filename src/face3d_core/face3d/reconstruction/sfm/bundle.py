"""Triangulation, and bundle adjustment of the points, the poses and the focal lengths."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from face3d.frame import Array
from face3d.geometry.rigid import invert, transform
from face3d.photos.perspective import POSE, robust, slopes, stepped, zoomed
from face3d.photos.shapes import PhotoFace
from face3d.reconstruction.sfm.features import Tracks

_NOISE = (2.0, 1.0, 0.5, *[0.25] * 7)  # pixels by which a feature may be off, at each step
# How far the landmarks' poses may be off, in radians and metres. It fixes the axes and scale.
_POSE_SPREAD = np.array([0.1, 0.1, 0.1, 0.02, 0.02, 0.02])
_ZOOM_KNOWN, _ZOOM_GUESSED = 0.03, 0.4  # the same for the logarithm of a focal length
_POINT_SPREAD = 0.02


def triangulate(faces: Sequence[PhotoFace], tracks: Tracks, weights: Array | float = 1.0) -> Array:
    """For each track, the point nearest to its rays."""
    origins, rays = np.empty((2, len(tracks.photos), 3))
    for index, face in enumerate(faces):
        rows, back = tracks.photos == index, invert(face.pose)
        u, v = tracks.pixels[rows].T
        rays[rows] = face.frame.camera.unproject(u, v, np.ones(len(u))) @ back[:3, :3].T
        origins[rows] = back[:3, 3]
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    across = (np.eye(3) - rays[:, :, None] * rays[:, None]) * np.reshape(weights, (-1, 1, 1))
    count = tracks.points.max(initial=-1) + 1
    left, right = np.zeros((count, 3, 3)), np.zeros((count, 3, 1))
    np.add.at(left, tracks.points, across)
    np.add.at(right, tracks.points, across @ origins[..., None])
    # The small term keeps rays that coincide from making it singular.
    return np.asarray(np.linalg.solve(left + 1e-9 * np.mean(weights) * np.eye(3), right)[..., 0])


def misses(faces: Sequence[PhotoFace], tracks: Tracks, points: Array) -> Array:
    """Nx2 pixels between where each point was seen and where it projects."""
    projected = np.empty_like(tracks.pixels)
    for index, face in enumerate(faces):
        rows = tracks.photos == index
        projected[rows] = face.frame.camera.project(
            transform(face.pose, points[tracks.points[rows]])
        )
    return np.asarray(projected - tracks.pixels)


def adjust(faces: Sequence[PhotoFace], lenses: Array, tracks: Tracks) -> list[PhotoFace]:
    """The faces with the poses and lenses that explain the tracks best, by robust Gauss-Newton.

    Photos with the same number in `lenses` share the error of their focal length.
    """
    faces, points = list(faces), triangulate(faces, tracks)
    zoom_spread = np.empty(lenses.max() + 1)
    zoom_spread[lenses] = [_ZOOM_GUESSED if f.frame.camera.guessed else _ZOOM_KNOWN for f in faces]
    spreads = [np.tile(_POSE_SPREAD, len(faces)), zoom_spread, np.full(points.size, _POINT_SPREAD)]
    prior, splits = np.concatenate(spreads) ** -2.0, np.cumsum([len(each) for each in spreads[:2]])
    moved = np.zeros(len(prior))
    for noise in _NOISE:
        errors = misses(faces, tracks, points)
        weights = np.repeat(robust(np.linalg.norm(errors, axis=1), noise), 2)
        jacobian = _jacobian(faces, lenses, tracks, points)
        weighted = jacobian.T @ sparse.diags(weights)
        system = (weighted @ jacobian + sparse.diags(prior)).tocsc()
        step = -spsolve(system, weighted @ errors.ravel() + prior * moved, "MMD_AT_PLUS_A")
        poses, zooms, shifts = np.split(step, splits)
        moved, points = moved + step, points + shifts.reshape(-1, 3)
        for i, (face, turn) in enumerate(zip(faces, poses.reshape(-1, POSE), strict=True)):
            lens, pose = zoomed(face.frame.camera, stepped(face.pose, turn), zooms[lenses[i]])
            faces[i] = replace(face, frame=replace(face.frame, camera=lens), pose=pose)
    return faces


def _jacobian(faces: Sequence[PhotoFace], lenses: Array, tracks: Tracks, points: Array) -> Any:
    """Two rows a sighting. The columns are the poses, then the lenses, then the points."""
    photos, seen = np.repeat(tracks.photos, 2), np.repeat(tracks.points, 2)
    axes, values = np.tile(np.eye(2), (len(tracks.photos), 1)), np.empty((len(seen), POSE + 4))
    for index, face in enumerate(faces):
        rows = photos == index
        by_point, by_pose = slopes(face.frame.camera, face.pose, points[seen[rows]], axes[rows])
        values[rows] = np.hstack([by_pose, by_point])
    first_lens = POSE * len(faces)
    first_point = first_lens + lenses.max() + 1
    columns = np.column_stack(
        [
            photos[:, None] * POSE + np.arange(POSE),
            first_lens + lenses[photos],
            first_point + seen[:, None] * 3 + np.arange(3),
        ]
    )
    starts = np.arange(0, values.size + 1, values.shape[1])
    shape = len(seen), first_point + points.size
    return sparse.csr_array((values.ravel(), columns.ravel(), starts), shape)
