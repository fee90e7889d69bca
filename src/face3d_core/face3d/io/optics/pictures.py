"""Gives a frame the picture that was taken beside its depth, through whatever lens."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from face3d.config.sensor import SensorSettings
from face3d.errors import Face3dError
from face3d.frame import Array, Camera, Frame, Picture
from face3d.io.optics.lens import Lens
from face3d.io.optics.upright import QUARTER_TURN, clean_intensity, turned_camera

logger = logging.getLogger(__name__)
_TURNS = (cv2.ROTATE_90_CLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_COUNTERCLOCKWISE)
_DARK = 16  # of 255, at a picture's brightest


@dataclass(frozen=True, eq=False)
class Mount:
    """An image's lens, and the 4x4 from the depth sensor's own axes to that lens's."""

    lens: Lens
    from_sensor: Array = field(default_factory=lambda: np.eye(4))


class _Deferred(Picture):
    """Takes a function for its pixels, and calls it when they are first needed.

    Most frames show no face, and decoding their colour would cost more than searching their depth.
    """

    @property
    def pixels(self) -> Array:
        if callable(held := vars(self)["held"]):
            held = vars(self)["held"] = held()
        return np.asarray(held)

    @pixels.setter
    def pixels(self, held: Array | Callable[[], Array]) -> None:
        vars(self)["held"] = held

    def __reduce__(self) -> tuple[Any, ...]:
        return Picture, (self.pixels, self.camera, self.from_depth)


def with_colour(frame: Frame, load: Callable[[], Array], mount: Mount) -> Frame:
    """`load` gives the RGB image as the camera took it. If it fails, the picture is black."""

    def pixels() -> Array:
        try:
            return load()
        except Face3dError as error:
            _warn_once(str(error))
            return np.zeros((mount.lens.height, mount.lens.width, 3), np.uint8)

    # An infrared picture is the better one at night, and only then is it worth looking.
    picture = _picture(frame, pixels, mount)
    if frame.picture is not None and picture.pixels[::8, ::8].max() < _DARK:
        return frame
    return replace(frame, picture=picture)


def with_infrared(frame: Frame, image: Array, mount: Mount, sensor: SensorSettings) -> Frame:
    """`image` becomes the picture, and is resampled to the depth's pixels as the intensity."""
    from face3d.io.optics.reproject import onto_depth

    if (clean := clean_intensity(image, sensor)) is None:
        return frame
    picture = _picture(frame, lambda: clean, mount)
    intensity = onto_depth(frame, picture)
    return replace(frame, intensity=intensity if intensity.any() else None, picture=picture)


def _picture(frame: Frame, load: Callable[[], Array], mount: Mount) -> Picture:
    lens, from_depth = mount.lens, mount.from_sensor.copy()
    from_depth[:3, :3] = from_depth[:3, :3] @ frame.to_sensor
    # The picture is turned until its down is the frame's, whichever way its sensor is built in.
    turns = round(float(np.arctan2(from_depth[0, 1], from_depth[1, 1])) / (np.pi / 2)) % 4
    camera, sides = lens.camera, (lens.height, lens.width)
    for turn in range(turns):
        camera = turned_camera(camera, sides[turn % 2])
        from_depth[:3] = QUARTER_TURN.T @ from_depth[:3]

    def pixels() -> Array:
        image = load()
        if not lens.is_pinhole:
            image = cv2.remap(image, *_undistortion(lens), cv2.INTER_LINEAR)
        return np.ascontiguousarray(cv2.rotate(image, _TURNS[turns - 1]) if turns else image)

    deferred: Any = pixels
    return _Deferred(deferred, Camera(*camera.intrinsics), from_depth)


@lru_cache(maxsize=4)
def _undistortion(lens: Lens) -> tuple[Array, Array]:
    """Onto a pinhole of the same size and focal length, so that no map is needed to know it."""
    matrix, size = lens.matrix, (lens.width, lens.height)
    build = (cv2.fisheye if lens.equidistant else cv2).initUndistortRectifyMap
    whole, fraction = build(matrix, lens.opencv_coefficients, np.eye(3), matrix, size, cv2.CV_16SC2)
    return whole, fraction


@lru_cache(maxsize=16)
def _warn_once(cause: str) -> None:
    logger.warning("left out a colour picture: %s", cause)
