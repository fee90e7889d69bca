"""From a point cloud, which carries no intrinsics, to a `Frame`."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from face3d.errors import Face3dError
from face3d.frame import Array, Camera, Frame
from face3d.io.grid_fit import GridFit, fit_grid
from face3d.io.lens import MAX_SIDE, MIN_SIDE
from face3d.io.pairing import INTENSITY_FIELDS
from face3d.io.scatter import Canvas
from face3d.io.sensor import SensorSettings
from face3d.io.upright import clean_depth, clean_intensity, metres_per_unit, turn_upright

_WIDEST = 3.0  # x/z or y/z, 72 degrees off the axis
_OPTICAL_TO_BODY = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])
_BLANK = np.zeros((MIN_SIDE, MIN_SIDE), np.float32), None, Camera(100.0, 100.0, 7.5, 7.5)


class CloudProjector:
    """Recovers the camera's own pixels where it can, and keeps its fit while the clouds agree."""

    def __init__(self, sensor: SensorSettings) -> None:
        self._sensor = sensor
        self._grid: GridFit | None = None
        self._canvas: Canvas | None = None

    def frame(
        self,
        columns: Mapping[str, Array],
        stamp: float = 0.0,
        label: str = "",
        intensity: Array | None = None,
    ) -> Frame:
        """`columns` are HxW by lower-case field name. `intensity` is an image of the same grid."""
        if not {"x", "y", "z"} <= columns.keys():
            found = ", ".join(ascii(name[:20]) for name in list(columns)[:12])
            raise Face3dError(f"a cloud needs the fields x, y and z, and has {found or 'none'}")
        x, y, z = columns["x"], columns["y"], columns["z"]
        body = self._sensor.axes == "body"
        with np.errstate(all="ignore"):
            if body:
                x, y, z = -y.astype(np.float32), -z.astype(np.float32), x
            if intensity is None or intensity.shape != z.shape:
                intensity = _intensity(columns)
            intensity = clean_intensity(intensity, self._sensor)
            z = np.array(z, z.dtype.newbyteorder("="))
            depth = clean_depth(z, metres_per_unit(z, self._sensor))
            images = self._organised(x, y, z, depth, intensity) or self._loose(
                x, y, z, depth, intensity
            )
        frame = Frame(*images, stamp, label)
        frame = replace(frame, to_sensor=_OPTICAL_TO_BODY) if body else frame
        return turn_upright(frame, self._sensor.roll)

    def _organised(
        self, x: Array, y: Array, z: Array, depth: Array, intensity: Array | None
    ) -> tuple[Array, Array | None, Camera] | None:
        if min(depth.shape) < MIN_SIDE or max(depth.shape) > MAX_SIDE:
            return None
        valid = np.flatnonzero(depth > 0)

        def rays(count: int) -> Array:
            """Rows of x/z, y/z, u, v for some valid pixels, spread over the image."""
            at = valid[np.arange(count) * len(valid) // count] if len(valid) > count else valid
            v, u = np.divmod(at, depth.shape[1])
            along = z[v, u].astype(np.float64)
            table = np.array([x[v, u] / along, y[v, u] / along, u, v])
            return table[:, (abs(table[:2]) < _WIDEST).all(axis=0)]

        grid, check = self._grid, rays(197)
        if not (grid and grid.shape == depth.shape and grid.holds(check)):
            self._grid = fit_grid(rays(2999), depth.shape)
        elif not grid.spans(check):
            self._grid = fit_grid(np.hstack([grid.rays[:, ::2], rays(1499)]), depth.shape)
        return self._grid.resample(depth, intensity) if self._grid else None

    def _loose(
        self, x: Array, y: Array, z: Array, depth: Array, intensity: Array | None
    ) -> tuple[Array, Array | None, Camera]:
        across, down = np.divide(x, z, dtype=np.float32), np.divide(y, z, dtype=np.float32)
        ahead = (depth > 0) & (abs(across) < _WIDEST) & (abs(down) < _WIDEST)
        astray = np.count_nonzero(np.isfinite(z) & ((z < 0) | (depth > 0) & ~ahead))
        if astray > np.count_nonzero(ahead):
            raise Face3dError(
                "most points are not in front of the camera; a cloud must be in the camera's own "
                "frame, with z forward (or x forward, with sensor.axes: body)"
            )
        across, down, depth = across[ahead], down[ahead], depth[ahead]
        if not (self._canvas and self._canvas.holds(across, down)):
            self._canvas = Canvas.fit(across, down)
        if self._canvas is None:
            return _BLANK[0].copy(), *_BLANK[1:]
        self._canvas = self._canvas.grown(across, down)
        lit = None if intensity is None else intensity[ahead]
        return *self._canvas.draw(across, down, depth, lit), self._canvas.camera


def _intensity(columns: Mapping[str, Array]) -> Array | None:
    for name in INTENSITY_FIELDS:
        if name in columns:
            return columns[name]
    for name in ("rgb", "rgba"):
        if name in columns and columns[name].itemsize == 4:
            packed = columns[name].view(columns[name].dtype.str[0] + "u4")
            return np.asarray(((packed >> 16 & 255) + (packed >> 8 & 255) + (packed & 255)) / 3)
    if {"red", "green", "blue"} <= columns.keys():
        return np.asarray(np.mean([columns[name] for name in ("red", "green", "blue")], axis=0))
    return None
