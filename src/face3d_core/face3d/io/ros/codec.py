"""From a camera's messages to a `Frame`. It needs no ROS, and serves live topics and bags."""

import zlib
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numpy as np

from face3d.config.sensor import SensorSettings
from face3d.errors import Face3dError
from face3d.files import about
from face3d.frame import Array, Frame
from face3d.io.formats import png
from face3d.io.optics.lens import Lens
from face3d.io.optics.pictures import Mount, with_colour, with_infrared
from face3d.io.optics.upright import frame_from_images
from face3d.io.ros import packings
from face3d.io.ros.cloud_drivers import is_arducams
from face3d.io.ros.clouds import CloudProjector
from face3d.io.ros.colour import colour_frame, rgb_loader
from face3d.io.ros.messages import calibration_key, cloud_columns, image_array, lens_of
from face3d.io.ros.mounts import Stream, mount_of, shares_pixels
from face3d.io.ros.pairing import Capture, has_intensity, stamp_of
from face3d.io.ros.topic_names import is_rectified

Value = TypeVar("Value")
_ORBBEC = ("azure_kinect", "orbbec")  # their topics have the same names


class Repeated(Face3dError):
    """The driver sent its last frame again under a new stamp. It is no fresh evidence."""


class Decoder:
    """One for each camera, used from one thread at a time: it remembers a cloud's geometry."""

    def __init__(self, sensor: SensorSettings) -> None:
        self._sensor = sensor.with_preset()
        self._projector = CloudProjector(self._sensor)
        self._last_checksum: int | None = None
        self._optics: dict[str, tuple[Hashable, Any]] = {}  # which seldom change
        self.left_out: str | None = None  # why the last frame lacks an image that came with it

    def decode(self, capture: Capture, label: str = "") -> Frame:
        """Raises `Face3dError` with the cause, after which the next capture decodes as ever."""
        message, self.left_out = capture.depth, None
        if self._sensor.preset == "auto" and is_arducams(message, self._sensor.cloud_topic):
            self._sensor = self._sensor.model_copy(update={"preset": "arducam"}).with_preset()
            self._projector = CloudProjector(self._sensor)
        sensor = self._sensor
        if sensor.skip_repeats:
            last, self._last_checksum = self._last_checksum, zlib.crc32(message.data)
            if last == self._last_checksum and len(message.data):
                raise Repeated("the camera repeats its last frame under a new stamp")
        if sensor.input == "color":
            with about(sensor.color_topic or "colour image"):
                return colour_frame(message, capture.info, sensor, stamp_of(message), label)
        lens = None if hasattr(message, "fields") else self._depth_lens(capture)
        frame = self._lit_depth(capture, lens, label)
        if capture.color is not None:
            with self._optional(sensor.color_topic or "colour"):
                if sensor.color_info_topic and capture.color_info is None:
                    raise Face3dError(f"has no CameraInfo on {sensor.color_info_topic}")
                mount = self._mount(capture, "color", lens)
                if load := rgb_loader(capture.color):
                    frame = with_colour(frame, load, mount)
        return frame

    def _depth_lens(self, capture: Capture) -> Lens:
        if capture.info is None:
            raise Face3dError("a depth image needs its CameraInfo")
        with about(self._sensor.info_topic or "camera info"):
            rectified = is_rectified(self._sensor.depth_topic, self._sensor)
            key = calibration_key(capture.info)
            return self._kept("lens", key, lambda: lens_of(capture.info, rectified))

    def _lit_depth(self, capture: Capture, lens: Lens | None, label: str) -> Frame:
        """`lens` is None for a cloud."""
        sensor, message = self._sensor, capture.depth
        if capture.intensity is None or has_intensity(message) or sensor.intensity == "ignore":
            return self._depth(message, None, lens, sensor, label)
        with about(sensor.intensity_topic or "intensity"):
            image = png.grey(image_array(capture.intensity))
        if sensor.intensity == "auto" and sensor.preset in _ORBBEC and image.dtype == np.uint8:
            # The stereo models, which have a projector, send 8 bits. Those with ToF send 16.
            sensor = sensor.model_copy(update={"intensity": "despeckle"})
        if lens is None and image.shape == (message.height, message.width):
            return self._depth(message, image, lens, sensor, label)
        mount = None
        with self._optional(sensor.intensity_topic or "intensity"):
            mount = self._mount(capture, "intensity", lens)
        if mount and lens and self._kept("shared", mount, lambda: shares_pixels(mount, lens)):
            return self._depth(message, image, lens, sensor, label)
        frame = self._depth(message, None, lens, sensor, label)
        return with_infrared(frame, image, mount, sensor) if mount else frame

    def _depth(
        self, message: Any, lit: Array | None, lens: Lens | None, sensor: SensorSettings, label: str
    ) -> Frame:
        if lens is None:
            with about(sensor.cloud_topic or "cloud"):
                return self._projector.frame(cloud_columns(message), stamp_of(message), label, lit)
        with about(sensor.depth_topic or "depth"):
            depth = image_array(message)
            if depth.ndim != 2 or depth.itemsize == 1:
                remedy = "" if hasattr(message, "encoding") else "; use its compressedDepth topic"
                raise Face3dError(f"is an 8-bit picture, not 16UC1 or 32FC1 depth{remedy}")
            return frame_from_images(depth, lit, lens, sensor, stamp_of(message), label)

    def _mount(self, capture: Capture, role: str, lens: Lens | None) -> Mount:
        sensor, message, info = (
            self._sensor,
            getattr(capture, role),
            getattr(capture, f"{role}_info"),
        )

        def find() -> Mount:
            topic, depth_topic = getattr(sensor, f"{role}_topic"), sensor.frame_topic
            image = Stream(topic, message, info, is_rectified(topic, sensor))
            depth = Stream(
                depth_topic, capture.depth, capture.info, is_rectified(depth_topic, sensor)
            )
            return mount_of(image, depth, lens, capture.links, role == "color")

        frames = message.header.frame_id, capture.header.frame_id, capture.links.revision
        return self._kept(
            role, (packings.size_of(message), calibration_key(info), lens, frames), find
        )

    def _kept(self, name: str, key: Hashable, find: Callable[[], Value]) -> Value:
        if name not in self._optics or self._optics[name][0] != key:
            self._optics[name] = key, find()
        return cast(Value, self._optics[name][1])

    @contextmanager
    def _optional(self, topic: str) -> Iterator[None]:
        """An image that does not fit is left out, and its depth is still a frame."""
        try:
            yield
        except Face3dError as error:
            self.left_out = self.left_out or f"left out {topic}: {error}"
