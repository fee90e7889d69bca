"""From a camera's raw images to a `Frame`: the one home of the unit and validity rules."""

from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from face3d.config.sensor import SensorSettings
from face3d.errors import Face3dError
from face3d.frame import Array, Camera, Frame
from face3d.io.optics.lens import Lens
from face3d.io.optics.rectify import rectifier_for

NEAREST, FARTHEST = 0.05, 30.0  # metres; anything else, NaN and Inf too, is no depth
_BRIGHTEST = 1e9  # keeps sums of squares finite in float32
QUARTER_TURN = np.array([[0.0, 1, 0], [-1, 0, 0], [0, 0, 1]])


def frame_from_images(
    depth: Array,
    intensity: Array | None,
    lens: Lens,
    sensor: SensorSettings,
    stamp: float = 0.0,
    label: str = "",
) -> Frame:
    """`depth` and `intensity` are HxW arrays of any number type, as the camera gave them."""
    sensor = sensor.with_preset()
    height, width = depth.shape
    if (width, height) != (lens.width, lens.height):
        swapped = " (width and height swapped?)" if depth.shape == (lens.width, lens.height) else ""
        raise Face3dError(
            f"depth is {width}x{height} but its calibration is for "
            f"{lens.width}x{lens.height}{swapped}"
        )
    if intensity is not None and intensity.shape != depth.shape and sensor.intensity != "ignore":
        raise Face3dError(
            f"depth is {width}x{height} but intensity is {intensity.shape[1]}x{intensity.shape[0]};"
            " they must share their pixels"
        )
    depth = clean_depth(depth, metres_per_unit(depth, sensor))
    intensity, camera = clean_intensity(intensity, sensor), lens.camera
    if not (lens.is_pinhole or sensor.rectified):
        rectifier = rectifier_for(lens)
        depth, camera = rectifier.depth(depth), rectifier.camera
        intensity = None if intensity is None else rectifier.intensity(intensity)
    if sensor.radial:
        depth *= ray_cosines(camera, depth.shape)
    return turn_upright(Frame(depth, intensity, camera, stamp, label), sensor.roll)


def metres_per_unit(depth: Array, sensor: SensorSettings) -> float:
    if sensor.metres_per_unit:
        return sensor.metres_per_unit
    if depth.dtype.kind != "f":
        return 0.001
    # No depth camera sees past 30 m or nearer than 30 mm. Few pixels may be valid: look at all.
    with np.errstate(invalid="ignore"):
        metres = np.count_nonzero((depth > NEAREST) & (depth <= FARTHEST))
        millimetres = np.count_nonzero((depth > NEAREST * 1000) & (depth <= FARTHEST * 1000))
    return 0.001 if millimetres > 20 * metres else 1.0


def clean_depth(depth: Array, scale: float) -> Array:
    with np.errstate(all="ignore"):
        metres = np.multiply(depth, np.float32(scale), dtype=np.float32, order="C")
        np.copyto(metres, 0, where=~((metres >= NEAREST) & (metres <= FARTHEST)))
    return np.asarray(metres)


def clean_intensity(intensity: Array | None, sensor: SensorSettings) -> Array | None:
    """None for an image that shows nothing, so that it is missing evidence and not a match."""
    if intensity is None or sensor.intensity == "ignore":
        return None
    with np.errstate(all="ignore"):
        image = np.array(intensity, dtype=np.float32, order="C")
        if intensity.dtype.kind != "u":
            np.copyto(image, 0, where=~((image >= 0) & (image <= _BRIGHTEST)))
    if image.size == 0 or image.min() == image.max():
        return None
    if sensor.intensity == "despeckle" and image.ndim == 2:
        background = cv2.medianBlur(image, 5)
        np.copyto(image, background, where=image > 1.25 * background)
    return image


@lru_cache(maxsize=4)
def ray_cosines(camera: Camera, shape: tuple[int, ...]) -> Array:
    rays = Frame(np.ones(shape, np.float32), None, camera).points()
    return np.asarray(1 / np.linalg.norm(rays, axis=-1))


def turn_upright(frame: Frame, roll: int) -> Frame:
    """Turn `frame` clockwise by `roll` degrees, a multiple of 90. It has no picture yet."""
    for _ in range(roll // 90 % 4):
        frame = replace(
            frame,
            depth=cv2.rotate(frame.depth, cv2.ROTATE_90_CLOCKWISE),
            intensity=_turned(frame.intensity),
            colour=_turned(frame.colour),
            camera=turned_camera(frame.camera, len(frame.depth)),
            to_sensor=frame.to_sensor @ QUARTER_TURN,
        )
    return frame


def turned_camera(camera: Camera, height: int) -> Camera:
    """Of an image of that height, after a quarter turn clockwise."""
    return Camera(camera.fy, camera.fx, height - 1 - camera.cy, camera.cx, camera.guessed)


def _turned(image: Array | None) -> Array | None:
    return None if image is None else np.asarray(cv2.rotate(image, cv2.ROTATE_90_CLOCKWISE))
