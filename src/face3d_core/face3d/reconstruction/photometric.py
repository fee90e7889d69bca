"""Asks that each point of the face has one albedo, whichever photo it is seen in."""

from dataclasses import dataclass

import cv2
import numpy as np

from face3d.frame import Array
from face3d.geometry.light import HARMONICS, fit_light, harmonics, light_slope, log_brightness
from face3d.photos.perspective import robust
from face3d.reconstruction.head_model import FACE_END
from face3d.reconstruction.view import Rows, View, at

_PATCH = 0.01**2  # square metres of skin that count as one measurement
_NOISE = 0.04  # of the log brightness
_SLIP = 0.0004  # metres by which any mark may be out of place
_BROAD = 0.006  # metres; what one photo alone has over patches this wide is its light
_SKIN = 0.25  # how far the log albedo of plain skin varies


@dataclass(frozen=True, eq=False)
class Sight:
    """The face's vertices that one photo shows."""

    vertices: Array
    albedo: Array  # in logs: their brightness, less the light on them
    gradient: Array  # of the brightness, by pixel
    share: Array  # how much each counts
    noise: Array


def sight(view: View, blur: float, known: Array | None) -> Sight:
    """With detail finer than `blur` metres smoothed away. `known` is the last `shared_albedo`."""
    pixels, facing = view.pixels[:FACE_END], view.facing[:FACE_END]
    slack = 0.002 + 2 * blur / np.maximum(facing, 0.2)
    clear = view.clearance(pixels, view.depth[:FACE_END], 1.5 * blur) > -slack
    # Blurring must not mix the backdrop into the face.
    inside = (view.nearness > 0).astype(np.float32)
    sigma = max(blur / view.pixel_size, 0.6)
    clear &= at(cv2.GaussianBlur(inside, (0, 0), sigma + 0.5), pixels, 0.0) > 0.98
    vertices = np.flatnonzero(clear & (facing > 0.2))
    image = cv2.GaussianBlur(log_brightness(view.linear), (0, 0), sigma)
    layers = cv2.merge([image, *(cv2.Sobel(image, -1, x, 1 - x, scale=1 / 8) for x in (1, 0))])
    values = at(layers, pixels[vertices])
    if not view.light.any():
        skin = view.basis.skin[vertices]
        view.light[:HARMONICS] = fit_light(view.normals[vertices[skin]], values[skin, 0])
    share = view.basis.area[vertices] / _PATCH * np.minimum((facing[vertices] - 0.2) / 0.3, 1)
    slip = np.linalg.norm(values[:, 1:], axis=1) * _SLIP / view.pixel_size
    albedo = values[:, 0] - _light_terms(view, vertices) @ view.light
    if known is not None:
        # Harmonics have no cast shadows or highlights, and the shape must not bend to make them.
        albedo -= _broad_part(view, vertices, albedo - known[vertices], share)
    return Sight(vertices, albedo, values[:, 1:], share, np.hypot(_NOISE, slip))


def shared_albedo(views: list[View], sights: list[Sight]) -> tuple[Array, Array]:
    """Each vertex's log albedo, and the weight with which it is expected to be plain skin's, 0."""
    basis = views[0].basis
    total, weight = np.zeros(FACE_END), np.full(FACE_END, 1e-9)
    for seen in sights:
        total[seen.vertices] += seen.albedo * seen.share
        weight[seen.vertices] += seen.share
    albedo = total / weight
    # What is much darker than skin is hair or shadow, and says nothing of the shape.
    plain = basis.skin * basis.area / _PATCH / _SKIN**2 / (1 + (albedo / 0.25) ** 2) ** 2 + 1e-6
    for _ in range(2):
        total, weight = np.zeros(FACE_END), plain.copy()
        for seen in sights:
            weights = _weights(seen, albedo)
            total[seen.vertices] += seen.albedo * weights
            weight[seen.vertices] += weights
        albedo = total / weight
    return albedo, plain


def photometric_rows(view: View, seen: Sight, albedo: Array) -> Rows:
    by_normal = -light_slope(view.light[:HARMONICS], view.normals[seen.vertices])
    lit = by_normal, -_light_terms(view, seen.vertices)
    residuals = seen.albedo - albedo[seen.vertices]
    return view.rows(seen.vertices, seen.gradient, residuals, _weights(seen, albedo), lit)


def _broad_part(view: View, vertices: Array, values: Array, share: Array) -> Array:
    places = view.pixels[vertices] * (2 * view.pixel_size / _BROAD)
    shape = tuple(places.max(axis=0, initial=0)[::-1].astype(int) + 2)
    cells = np.ravel_multi_index(tuple((places[:, ::-1] + 0.5).astype(int).T), shape, mode="clip")
    sums = [
        np.bincount(cells, x, shape[0] * shape[1]).reshape(shape)
        for x in (share * values.clip(-0.5, 0.5), share)
    ]
    total, weight = at(cv2.GaussianBlur(np.dstack(sums).astype(np.float32), (0, 0), 2), places).T
    return np.asarray(total / (weight + 1e-6))


def _weights(seen: Sight, albedo: Array) -> Array:
    return np.asarray(seen.share * robust(seen.albedo - albedo[seen.vertices], seen.noise))


def _light_terms(view: View, vertices: Array) -> Array:
    return np.column_stack([harmonics(view.normals[vertices]), 5 * view.vertices[vertices]])
