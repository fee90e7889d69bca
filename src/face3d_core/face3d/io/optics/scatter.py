"""A pixel grid for an unorganised cloud. `across` and `down` are its points' x/z and y/z."""

import math
from dataclasses import dataclass, replace

import numpy as np

from face3d.frame import Array, Camera
from face3d.io.optics.lens import MIN_SIDE

_FEWEST, _MIDDLE, _MOST = 100, 5000, 40_000  # points: for any fit, for its spacing, for its lattice
_HALF_SIDE = 1023  # pixels from the optical axis: keeps a canvas within the size limit
_ON_LATTICE = 0.1  # pixels of error


@dataclass(frozen=True)
class Canvas:
    camera: Camera
    exact: bool  # the points lie on its pixels, as those made from a pinhole image do
    count: int  # of the points that it was fitted to
    shape: tuple[int, int] = (1, 1)

    @classmethod
    def fit(cls, across: Array, down: Array) -> "Canvas | None":
        if len(across) < _FEWEST:
            return None
        spacing = _spacing(across, down)
        # At random, since a stride could fall in step with the rows and miss whole columns.
        some = np.random.default_rng(0).random(len(across), np.float32) < _MOST / len(across)
        columns, rows = _lattice(across[some], spacing), _lattice(down[some], spacing)
        if columns and rows and 0.5 <= rows[0] / columns[0] <= 2:
            return cls(Camera(columns[0], rows[0], columns[1], rows[1]), True, len(across))
        return cls(Camera(1 / spacing, 1 / spacing, 0.0, 0.0), False, len(across))

    def holds(self, across: Array, down: Array) -> bool:
        if not len(across):
            return True
        if not self.exact:
            return self.count / 2 < len(across) < self.count * 2
        step = len(across) // 199 + 1
        pixels = np.array(self._pixels(across[::step], down[::step]))
        return bool(np.sqrt(np.mean((pixels - np.rint(pixels)) ** 2)) < _ON_LATTICE)

    def grown(self, across: Array, down: Array) -> "Canvas":
        """Centred on the optical axis, large enough for these points, and never smaller."""
        fx, fy, cx, cy = self.camera.intrinsics

        def half(rays: Array, focal: float, side: int) -> int:
            reach = math.ceil(float(abs(rays).max(initial=0)) * focal / MIN_SIDE + 0.1) * MIN_SIDE
            return min(max(reach, side // 2), _HALF_SIDE)

        left, top = half(across, fx, self.shape[1]), half(down, fy, self.shape[0])
        camera = Camera(fx, fy, left + cx % 1, top + cy % 1)
        shape = 2 * top + 1, 2 * left + 1
        return self if shape == self.shape else replace(self, camera=camera, shape=shape)

    def draw(
        self, across: Array, down: Array, depth: Array, intensity: Array | None
    ) -> tuple[Array, Array | None]:
        from face3d.io.optics.splat import splat

        u, v = self._pixels(across, down)
        if self.exact:
            u, v = np.rint(u), np.rint(v)
        values = np.zeros_like(depth) if intensity is None else intensity
        image, lit = splat(u, v, depth, values, *self.shape)
        return image, None if intensity is None else lit

    def _pixels(self, across: Array, down: Array) -> tuple[Array, Array]:
        fx, fy, cx, cy = self.camera.intrinsics
        return across * fx + cx, down * fy + cy


def _spacing(across: Array, down: Array) -> float:
    """The angle between neighbouring rays, from their density near the middle of the cloud."""
    off = np.maximum(abs(across - np.median(across)), abs(down - np.median(down)))
    middle = np.argpartition(off, min(_MIDDLE, len(off)) - 1)[:_MIDDLE]
    rays = np.unique(across[middle] + 1j * down[middle])
    # On a square lattice the 9th to 20th neighbours are 2.16 steps away on average.
    gaps = np.sort(abs(rays - rays[:: len(rays) // 61 + 1, None]), axis=1)[:, 9:21]
    mean = np.median(gaps.mean(axis=1)) if gaps.size else math.inf
    return float(np.clip(mean / 2.16, 1 / 20_000, 1 / 20))


def _lattice(rays: Array, spacing: float) -> tuple[float, float] | None:
    """The focal length and centre that put every ray on a whole pixel, if there are such."""
    rays = np.sort(rays).astype(np.float64)
    gaps = np.diff(rays)
    starts = np.concatenate([[0], np.flatnonzero(gaps > 0.3 * spacing) + 1])
    if len(starts) < 8:
        return None
    counts = np.diff(starts, append=len(rays))
    lines = np.add.reduceat(rays, starts) / counts
    steps = np.rint(np.diff(lines) / np.median(np.diff(lines)))
    pixels = np.concatenate([[0], np.cumsum(steps)])
    focal, centre = np.polyfit(lines, pixels, 1)
    error = np.sqrt(np.mean((rays * focal + centre - np.repeat(pixels, counts)) ** 2))
    fits = error < _ON_LATTICE and 20 <= focal <= 20_000
    return (round(float(focal), 4), round(float(centre), 4) % 1) if fits else None
