"""Multi-view stereo: from posed photos and a few points on the face to its whole surface."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from face3d.frame import Array
from face3d.geometry.raster import grid_triangles
from face3d.geometry.rigid import transform
from face3d.photos.shapes import PhotoFace, Surface
from face3d.reconstruction.sfm.grid import FACE, bent_to, drawn, facing, unrolled
from face3d.registration.cylinder import COLUMNS, ROWS, roll_up

Pairs = Sequence[tuple[int, int]]

_FINE = 2  # the photos are compared, and the mesh is made, on a grid this many times as fine
# Coarse to fine, in metres: how far in and out is searched, and the size of the patches compared.
_SWEEPS = ((0.009, 0.005), (0.005, 0.004), (0.003, 0.003), (0.002, 0.0025))
_OFFSETS = np.linspace(-1, 1, 11, dtype=np.float32)
_SAMPLE = 0.0014  # metres between the fine grid's points
_GRAIN = 1.0  # grey levels of noise, which keeps plain skin from matching by chance
_SURENESS = 12.0  # how much a correlation of 1 says, in nats
_POINT_NOISE = 0.004
# Metres by which a face may differ from the mean: in all, in slope a cell, and in bend a cell.
_LEVEL, _SLOPE, _BEND = 0.1, 0.003, 0.001
_HIDDEN = 0.005  # metres behind the nearest surface


def surface_of(
    faces: Sequence[PhotoFace], pairs: Pairs, points: Array, landmarks: Array
) -> Surface:
    """Where the photos show no detail, it curves as the mean face does between `landmarks`."""
    prior = bent_to(landmarks)
    radii, greys = _through(prior, points), [_grey(face) for face in faces]
    for reach, patch in _SWEEPS:
        offsets, weights = _sweep(faces, greys, pairs, radii, reach, patch)
        wanted = radii + offsets
        # Cells that disagree with their neighbours count for little.
        doubt = (wanted - _solve(prior, wanted, weights * FACE)) / (reach / 3)
        radii = _solve(prior, wanted, weights * FACE / (1 + doubt**2))
    return _mesh(faces, radii)


def _through(prior: Array, points: Array) -> Array:
    columns, rows, radii = unrolled(points).T
    cells = np.rint([rows, columns]).astype(int)
    inside = ((cells >= 0) & (cells < [[ROWS], [COLUMNS]])).all(axis=0)
    at, radii, surface = tuple(cells[:, inside]), radii[inside], prior
    for slack in (0.008, 0.003):
        trust = FACE[at] / (1 + ((radii - surface[at]) / slack) ** 2) ** 2 / _POINT_NOISE**2
        weights, sums = np.zeros((2, ROWS, COLUMNS))
        np.add.at(weights, at, trust)
        np.add.at(sums, at, trust * radii)
        surface = _solve(prior, sums / (weights + 1e-9), weights)
    return surface


def _solve(prior: Array, wanted: Array, weights: Array) -> Array:
    """The radii nearest to `wanted` that differ smoothly from `prior`."""
    system = _stiffness() + sparse.diags(weights.ravel().astype(float))
    relief = spsolve(system.tocsc(), (weights * (wanted - prior)).ravel(), "MMD_AT_PLUS_A")
    return np.asarray(prior + relief.reshape(ROWS, COLUMNS), np.float32)


@cache
def _stiffness() -> Any:
    def slopes(count: int) -> Any:
        steps = sparse.csr_array(np.diff(np.eye(count), axis=0))
        return steps.T @ steps

    laplacian = sparse.kronsum(slopes(COLUMNS), slopes(ROWS))
    level = sparse.identity(ROWS * COLUMNS) / _LEVEL**2
    return level + laplacian / _SLOPE**2 + laplacian @ laplacian / _BEND**2


def _sweep(
    faces: Sequence[PhotoFace],
    greys: list[Array],
    pairs: Pairs,
    radii: Array,
    reach: float,
    patch: float,
) -> tuple[Array, Array]:
    """For each cell, the offset at which the photos agree best, and 1 / its variance."""

    def mean(image: Array) -> Array:
        return np.asarray(cv2.GaussianBlur(image, (0, 0), patch / _SAMPLE))

    seen = [_seen(face, radii) for face in faces]
    shares = [np.minimum(seen[a], seen[b]) for a, b in pairs]
    agreement = np.zeros((len(_OFFSETS), ROWS, COLUMNS), np.float32)
    for total, offset in zip(agreement, _OFFSETS * reach, strict=True):
        points = _fine(roll_up(radii + offset))
        looks = [_at(grey, face, points) for grey, face in zip(greys, faces, strict=True)]
        looks = [look - mean(look) for look in looks]
        powers = [_coarse(mean(look * look)) + _GRAIN**2 for look in looks]
        for (a, b), share in zip(pairs, shares, strict=True):
            together = _coarse(mean(looks[a] * looks[b])) + _GRAIN**2
            total += share * 2 * together / (powers[a] + powers[b])
    agreement *= _SURENESS / np.sqrt(np.sum(shares, axis=0) + 1e-6)
    offsets = _OFFSETS[:, None, None] * reach
    chances = np.exp(agreement - agreement.max(axis=0) - (offsets / reach) ** 2 * 2)
    chances /= chances.sum(axis=0)
    best = (chances * offsets).sum(axis=0)
    variance = (chances * (offsets - best) ** 2).sum(axis=0) + (reach / 10) ** 2
    weights = np.maximum(1 / variance - 1 / (reach * 0.47) ** 2, 0)
    return best / np.maximum(weights * variance, 0.3), weights * (
        _SAMPLE / patch
    ) ** 2 + 0.01 / reach**2


def _seen(face: PhotoFace, radii: Array) -> Array:
    """0 to 1: how well the photo shows each cell."""
    points = roll_up(radii)
    nearness = drawn(face, points, np.zeros((ROWS, COLUMNS, 0)))[..., 0]
    shown = _at(nearness, face, points)
    clear = (shown > 0) & (shown < 1 / (transform(face.pose, points)[..., 2] - _HIDDEN))
    seen = (clear * (facing(face, points) - 0.25).clip(0) / 0.75).astype(np.float32)
    return np.asarray(cv2.blur(cv2.erode(seen, np.ones((3, 3))), (3, 3)))


def _grey(face: PhotoFace) -> Array:
    grey = cv2.cvtColor(face.frame.colour, cv2.COLOR_RGB2GRAY).astype(np.float32)
    pixels = _SAMPLE * face.frame.camera.fx / face.pose[2, 3]
    return np.asarray(cv2.GaussianBlur(grey, (0, 0), 0.4 * pixels))


def _at(image: Array, face: PhotoFace, points: Array) -> Array:
    pixels = face.frame.camera.project(transform(face.pose, points)).astype(np.float32)
    return np.asarray(cv2.remap(image, pixels, None, cv2.INTER_LINEAR))


def _fine(grid: Array) -> Array:
    return np.asarray(cv2.resize(grid, None, fx=_FINE, fy=_FINE, interpolation=cv2.INTER_CUBIC))


def _coarse(grid: Array) -> Array:
    return np.asarray(cv2.resize(grid, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA))


def _mesh(faces: Sequence[PhotoFace], radii: Array) -> Surface:
    """Of the cells that two photos show. Each takes its colour from those that see it best."""
    points, seen = _fine(roll_up(radii)), np.array([_seen(face, radii) for face in faces])
    shown = cv2.morphologyEx(
        (np.sort(seen, axis=0)[-2] > 0).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((7, 7))
    )
    kept = _fine(cv2.blur((shown * FACE).astype(np.float32), (5, 5))).ravel() > 0.5
    weights = np.array([_fine(cv2.GaussianBlur(each, (0, 0), 1) + 0.01) ** 6 for each in seen])[
        ..., None
    ]
    looks = np.array([_at(np.asarray(face.frame.colour), face, points) for face in faces])
    colours = (looks * weights).sum(axis=0) / weights.sum(axis=0)
    triangles = grid_triangles(ROWS * _FINE, COLUMNS * _FINE)
    used, triangles = np.unique(triangles[kept[triangles].all(axis=1)], return_inverse=True)
    return Surface(
        points.reshape(-1, 3)[used],
        triangles.reshape(-1, 3).astype(np.int32),
        colours.reshape(-1, 3)[used].round().astype(np.uint8),
    )
