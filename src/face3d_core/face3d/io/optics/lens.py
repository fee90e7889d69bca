"""A camera's calibration, checked, and the limits on a frame's size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from face3d.errors import Face3dError
from face3d.frame import Array, Camera

MIN_SIDE = 16
MAX_SIDE = 4096
MAX_PIXELS = 2048 * 2048


def check_size(width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE or width * height > MAX_PIXELS:
        raise Face3dError(
            f"{width}x{height} is past the size limit of {MAX_PIXELS} pixels, {MAX_SIDE} a side"
        )
    if min(width, height) < MIN_SIDE:
        raise Face3dError(f"{width}x{height} is too small: a side needs {MIN_SIDE} pixels")


def plausible_focals(fx: float, fy: float) -> bool:
    return 20 <= fx <= 20_000 and 0.5 <= fy / fx <= 2


@dataclass(frozen=True)
class Lens:
    width: int
    height: int
    camera: Camera
    coefficients: tuple[float, ...] = ()  # in OpenCV's order
    equidistant: bool = False

    def __post_init__(self) -> None:
        check_size(self.width, self.height)
        fx, fy, cx, cy = self.camera.intrinsics
        if not all(map(math.isfinite, (fx, fy, cx, cy, *self.coefficients))):
            raise Face3dError("the calibration holds a number that is not finite")
        if fx == fy == 0:
            raise Face3dError("the camera is not calibrated: its focal length is 0")
        if not plausible_focals(fx, fy):
            raise Face3dError(f"focal lengths of {fx:g} and {fy:g} pixels fit no camera")
        if abs(cx - self.width / 2) > 2 * fx or abs(cy - self.height / 2) > 2 * fy:
            raise Face3dError(f"the optical centre ({cx:g}, {cy:g}) is far outside the image")

    @property
    def is_pinhole(self) -> bool:
        return not (self.equidistant or any(self.coefficients))

    @property
    def matrix(self) -> Array:
        fx, fy, cx, cy = self.camera.intrinsics
        return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])

    @property
    def opencv_coefficients(self) -> Array:
        return np.array((self.coefficients + (0.0,) * 14)[: 4 if self.equidistant else 14])

    def resized(self, width: int, height: int) -> "Lens | None":
        """The same view at another resolution; None if the image has another shape."""
        if (width, height) == (self.width, self.height):
            return self
        across, down = width / self.width, height / self.height
        if abs(across / down - 1) > 0.01:
            return None
        fx, fy, cx, cy = self.camera.intrinsics
        camera = Camera(fx * across, fy * down, (cx + 0.5) * across - 0.5, (cy + 0.5) * down - 0.5)
        return replace(self, width=width, height=height, camera=camera)

    def resembles(self, other: "Lens") -> bool:
        """Of one size, they see the same to within a pixel or two."""
        gaps = [a - b for a, b in zip(self.camera.intrinsics, other.camera.intrinsics, strict=True)]
        bends = self.opencv_coefficients[0] - other.opencv_coefficients[0]
        return max(map(abs, gaps)) < 0.004 * self.width and abs(bends) < 0.01

    @classmethod
    def from_calibration(
        cls,
        width: int,
        height: int,
        matrix: Sequence[Any],
        model: str = "",
        coefficients: Sequence[Any] = (),
    ) -> "Lens":
        """From the fields that CameraInfo and its YAML file share. `matrix` is K or P, flat."""
        if len(matrix) not in (9, 12):
            raise Face3dError(f"the camera matrix has {len(matrix)} numbers, not 9")
        row = len(matrix) // 3
        fx, fy, cx, cy = (float(matrix[i]) for i in (0, row + 1, 2, row + 2))
        values = tuple(map(float, coefficients))
        model = model.strip().lower()
        # librealsense has its own names for OpenCV's two models.
        model = "plumb_bob" if model.endswith("brown conrady") else model
        equidistant = model in ("equidistant", "fisheye", "kannala brandt4")
        # The count decides between the other two: Orbbec labels eight coefficients plumb_bob.
        if not equidistant and model not in ("plumb_bob", "rational_polynomial") and any(values):
            raise Face3dError(
                f"distortion model {model!r} is not plumb_bob, rational_polynomial or equidistant"
            )
        most = 4 if equidistant else 14
        if any(values[most:]):
            raise Face3dError(f"{len(values)} distortion coefficients are too many for {model}")
        return cls(
            width, height, Camera(fx, fy, cx, cy), (values + (0.0,) * most)[:most], equidistant
        )
