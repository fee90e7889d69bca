"""From a point cloud, which carries no intrinsics, to a `Frame`."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from face3d.config.sensor import SensorSettings
from face3d.errors import Face3dError
from face3d.frame import Array, Camera, Frame
from face3d.io.optics.grid_fit import GridFit, fit_grid
from face3d.io.optics.lens import MAX_SIDE, MIN_SIDE, Lens
from face3d.io.optics.pictures import Mount, with_colour
from face3d.io.optics.scatter import Canvas
from face3d.io.optics.upright import (
    clean_depth,
    clean_intensity,
    metres_per_unit,
    ray_cosines,
    turn_upright,
)
from face3d.io.ros.cloud_drivers import ARDUCAM_RADIAL_CANVAS, is_z_back, sipeed_mended
from face3d.io.ros.pairing import INTENSITY_FIELDS

_WIDEST = 3.0  # x/z or y/z, 72 degrees off the axis
_OPTICAL_TO_BODY = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])
_OPTICAL_TO_Z_BACK = np.diag([1.0, -1, -1])
_BLANK = Camera(100.0, 100.0, 7.5, 7.5)

# Takes a value for each point, or none, to the depth image, the image of those values and the lens.
Drawing = Callable[[Array | None], tuple[Array, Array | None, Camera]]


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
        with np.errstate(all="ignore"):
            given, columns = columns, sipeed_mended(columns, self._sensor.metres_per_unit)
            x, y, z, to_sensor = self._optical(columns)
            channels = _channels(columns)
            if intensity is None or intensity.shape != z.shape:
                intensity = _intensity(columns, channels)
            intensity = clean_intensity(intensity, self._sensor)
            z = np.array(z, z.dtype.newbyteorder("="))
            depth = clean_depth(z, metres_per_unit(z, self._sensor) if columns is given else 1.0)
            draw = self._organised(x, y, z, depth) or self._loose(x, y, z, depth)
            drawn = Frame(*draw(intensity), stamp, label, to_sensor)
        frame = turn_upright(drawn, self._sensor.roll)
        # Beside a field of intensity, colours are often only a viewer's paint.
        if not channels or self._sensor.color == "ignore" or columns.keys() & set(INTENSITY_FIELDS):
            return frame
        return _coloured(frame, drawn, channels, draw)

    def _optical(self, columns: Mapping[str, Array]) -> tuple[Array, Array, Array, Array]:
        """x right, y down and z forward, and the rotation back to the cloud's own axes."""
        x, y, z = columns["x"], columns["y"], columns["z"]
        if self._sensor.axes == "body":
            return -y.astype(np.float32), -z.astype(np.float32), x, _OPTICAL_TO_BODY
        if is_z_back(z):
            return x, -y.astype(np.float32), -z, _OPTICAL_TO_Z_BACK
        return x, y, z, np.eye(3)

    def _organised(self, x: Array, y: Array, z: Array, depth: Array) -> Drawing | None:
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
        return partial(self._grid.resample, depth) if self._grid else None

    def _loose(self, x: Array, y: Array, z: Array, depth: Array) -> Drawing:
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
            return lambda values: (np.zeros((MIN_SIDE, MIN_SIDE), np.float32), None, _BLANK)
        canvas = self._canvas = self._canvas.grown(across, down)
        small = np.less_equal(canvas.shape, ARDUCAM_RADIAL_CANVAS).all()
        radial = self._sensor.preset == "arducam" and small  # its example takes that range for z

        def draw(values: Array | None) -> tuple[Array, Array | None, Camera]:
            image, lit = canvas.draw(across, down, depth, None if values is None else values[ahead])
            if radial:
                image *= ray_cosines(canvas.camera, image.shape)
            return image, lit, canvas.camera

        return draw


def _intensity(columns: Mapping[str, Array], channels: list[Array] | None) -> Array | None:
    for name in INTENSITY_FIELDS:
        if name in columns:
            return columns[name]
    return np.asarray(np.mean(channels, axis=0, dtype=np.float32)) if channels else None


def _channels(columns: Mapping[str, Array]) -> list[Array] | None:
    """Red, green and blue."""
    for name in ("rgb", "rgba"):
        if name in columns and columns[name].itemsize == 4:
            packed = columns[name].view(columns[name].dtype.str[0] + "u4")
            return [(packed >> shift).astype(np.uint8) for shift in (16, 8, 0)]
    if {"red", "green", "blue"} <= columns.keys():
        return [columns[name] for name in ("red", "green", "blue")]
    return None


def _coloured(frame: Frame, drawn: Frame, channels: list[Array], draw: Drawing) -> Frame:
    """With the points' colours as its picture, unless those are grey. `drawn` is it unturned."""
    red, _, blue = channels
    if red.dtype != np.uint8 or not drawn.depth.any() or np.array_equal(red, blue):
        return frame

    def load() -> Array:
        planes = [np.asarray(draw(channel.astype(np.float32))[1]) for channel in channels]
        return np.asarray(np.dstack(planes).round().clip(0, 255).astype(np.uint8))

    from_sensor = np.eye(4)
    from_sensor[:3, :3] = drawn.to_sensor.T
    height, width = drawn.depth.shape
    return with_colour(frame, load, Mount(Lens(width, height, drawn.camera), from_sensor))
