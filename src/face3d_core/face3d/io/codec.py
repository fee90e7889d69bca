"""From a camera's messages to a `Frame`. It needs no ROS, and serves live topics and bags."""

import zlib

from face3d.errors import Face3dError
from face3d.frame import Frame
from face3d.io import png
from face3d.io.clouds import CloudProjector
from face3d.io.colour import colour_frame
from face3d.io.files import about
from face3d.io.messages import cloud_columns, image_array, lens_of
from face3d.io.pairing import Capture, has_intensity, stamp_of
from face3d.io.sensor import SensorSettings
from face3d.io.upright import frame_from_images


class Repeated(Face3dError):
    """The driver sent its last frame again under a new stamp. It is no fresh evidence."""


class Decoder:
    """One for each camera, used from one thread at a time: it remembers a cloud's geometry."""

    def __init__(self, sensor: SensorSettings) -> None:
        self._sensor = sensor.with_preset()
        self._projector = CloudProjector(self._sensor)
        self._last_checksum: int | None = None

    def decode(self, capture: Capture, label: str = "") -> Frame:
        """Raises `Face3dError` with the cause, after which the next capture decodes as ever."""
        sensor, message, stamp = self._sensor, capture.depth, stamp_of(capture.depth)
        if sensor.skip_repeats:
            last, self._last_checksum = self._last_checksum, zlib.crc32(message.data)
            if last == self._last_checksum and len(message.data):
                raise Repeated("the camera repeats its last frame under a new stamp")
        if sensor.input == "color":
            with about(sensor.color_topic or "colour image"):
                return colour_frame(message, capture.info, sensor, stamp, label)
        intensity = None
        if capture.intensity is not None and not has_intensity(message):
            with about(sensor.intensity_topic or "intensity"):
                intensity = png.grey(image_array(capture.intensity))
        if hasattr(message, "fields"):
            with about(sensor.cloud_topic or "cloud"):
                return self._projector.frame(cloud_columns(message), stamp, label, intensity)
        if capture.info is None:
            raise Face3dError("a depth image needs its CameraInfo")
        with about(sensor.info_topic or "camera info"):
            lens = lens_of(capture.info, sensor.rectified)
        with about(sensor.depth_topic or "depth"):
            depth = image_array(message)
            if depth.ndim != 2 or depth.itemsize == 1:
                raise Face3dError("is an 8-bit picture, not 16UC1 or 32FC1 depth")
            return frame_from_images(depth, intensity, lens, sensor, stamp, label)
