"""The lens behind an organised cloud, fitted from each point's ray and place in the grid.

`rays` is 4xN throughout: x/z, y/z, column and row.
"""

from dataclasses import dataclass

import numpy as np

from face3d.errors import Face3dError
from face3d.frame import Array, Camera
from face3d.io.optics.lens import plausible_focals
from face3d.io.optics.rectify import Rectifier

_EXACT = 0.03  # pixels of error that need no better model
_ROUGH = 0.8  # pixels of error past which the grid is not a camera's
_FEWEST = 50


@dataclass(frozen=True, eq=False)
class GridFit:
    shape: tuple[int, ...]
    camera: Camera
    rays: Array  # that it was fitted to
    error: float
    weights: Array | None = None  # of `_terms`, for a lens that is no pinhole
    rectifier: Rectifier | None = None

    def holds(self, rays: Array) -> bool:
        return not rays.size or _error(self._pixels(rays), rays) <= max(2 * self.error, _EXACT)

    def spans(self, rays: Array) -> bool:
        """False if `rays` show a part of a curved lens that the fit has not seen."""
        if self.rectifier is None or not rays.size:
            return True
        low, high, slack = (
            self.rays[2:].min(axis=1),
            self.rays[2:].max(axis=1),
            max(self.shape) / 10,
        )
        return bool((low - slack < rays[2:].T).all() and (high + slack > rays[2:].T).all())

    def resample(self, depth: Array, intensity: Array | None) -> tuple[Array, Array | None, Camera]:
        if self.rectifier is None:
            return depth, intensity, self.camera
        lit = None if intensity is None else self.rectifier.intensity(intensity)
        return self.rectifier.depth(depth), lit, self.rectifier.camera

    def _pixels(self, rays: Array) -> Array:
        if self.weights is not None:
            return _distort(self.weights, rays[0], rays[1])
        fx, fy, cx, cy = self.camera.intrinsics
        return np.array([rays[0] * fx + cx, rays[1] * fy + cy])


def fit_grid(rays: Array, shape: tuple[int, ...]) -> GridFit | None:
    """None if the grid is not an upright image of its points, as when its sides are swapped."""
    x, y, u, v = rays
    if len(x) < _FEWEST or min(np.ptp(x), np.ptp(y)) < 1e-4:
        return None
    (fx, cx), (fy, cy) = np.polyfit(x, u, 1), np.polyfit(y, v, 1)
    if not plausible_focals(fx, fy):
        return None
    rounded = [round(float(value), 4) for value in (fx, fy, cx, cy)]
    camera = Camera(rounded[0], rounded[1], rounded[2], rounded[3])
    pinhole = GridFit(shape, camera, rays, _error(np.array([x * fx + cx, y * fy + cy]), rays))
    if pinhole.error <= _EXACT:
        return pinhole
    sides = (x, y, u), (y, x, v)
    weights = np.array([np.linalg.lstsq(_terms(a, b), at, rcond=1e-10)[0] for a, b, at in sides])
    error = _error(_distort(weights, x, y), rays)
    if error > _ROUGH:
        return None
    if pinhole.error < 1.1 * error:  # only noise, as from whole millimetres
        return pinhole
    # The sharpest part of the image sets the focal length, so that no part loses detail.
    step = 1e-4
    gain = (_distort(weights, x + step, y) - _distort(weights, x, y))[0] / step
    zoom = float(np.clip(np.percentile(gain, 90) / fx, 1.0, 1.5))
    camera = Camera(camera.fx * zoom, camera.fy * zoom, camera.cx, camera.cy)
    try:
        rectifier = Rectifier((shape[0], shape[1]), camera, lambda a, b: _distort(weights, a, b))
    except Face3dError:
        return None
    return GridFit(shape, camera, rays, error, weights, rectifier)


def _terms(a: Array, b: Array) -> Array:
    """For the pixel coordinate along `a`. Powers of the angle cover fisheyes and plain lenses."""
    radius = np.hypot(a, b) + 1e-12
    angle = np.arctan(radius)
    bent, square = a * angle / radius, angle * angle
    radial = [bent * square**power for power in range(6)]
    return np.stack([np.ones_like(a), a * b, 3 * a * a + b * b, *radial], axis=-1)


def _distort(weights: Array, x: Array, y: Array) -> Array:
    return np.array([_terms(x, y) @ weights[0], _terms(y, x) @ weights[1]])


def _error(pixels: Array, rays: Array) -> float:
    return float(np.sqrt(np.mean((pixels - rays[2:]) ** 2)))
