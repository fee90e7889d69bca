"""RealSense depth cameras, through pyrealsense2."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from face3d.errors import Face3dError
from face3d.frame import Camera, Frame
from face3d.io.lens import Lens
from face3d.io.sensor import SensorSettings
from face3d.io.upright import frame_from_images
from face3d_driver.cameras.camera import CameraSettings, import_sdk

# Stereo sees farther with more pixels, and nearer with fewer.
_WIDTH = {"near": 640, "far": 1280}
_SENSOR = SensorSettings(unit="m", intensity="despeckle")


class RealSense:
    def __init__(self, settings: CameraSettings, devices: Iterable[Any] | None = None) -> None:
        """`devices` stand in for those connected: the SDK also has software and recorded ones."""
        self._sdk = sdk = import_sdk("pyrealsense2", "pip install pyrealsense2")
        self._devices = list(sdk.context().query_devices() if devices is None else devices)
        self._sensor = self._find_sensor(settings.device)
        depth, infrared = self._choose_streams(settings)
        self._scale = np.float32(self._sensor.get_option(sdk.option.depth_units))
        given = depth.get_intrinsics()
        # Depth streams are rectified, and the left infrared image shares their pixels.
        camera = Camera(given.fx, given.fy, given.ppx, given.ppy)
        self._lens = Lens(given.width, given.height, camera)
        self._frames = sdk.frame_queue(8)
        self._waiting: dict[Any, Any] = {}  # the last frame of each stream
        self._sensor.open([depth, infrared])
        self._sensor.start(self._frames)

    def read(self, timeout: float) -> Frame | None:
        stream = self._sdk.stream
        while True:
            arrived, frame = self._frames.try_wait_for_frame(round(timeout * 1000))
            if not arrived:
                return None
            kind = frame.get_profile().stream_type()
            if kind in self._waiting and len(self._waiting) == 1:
                self._waiting[kind] = frame
                return None  # one stream alone counts as silence
            self._waiting[kind] = frame
            if len(self._waiting) == 2:
                depth, infrared = self._waiting[stream.depth], self._waiting[stream.infrared]
                if depth.get_frame_number() == infrared.get_frame_number():
                    self._waiting = {}
                    metres = np.asarray(depth.get_data()) * self._scale
                    image = np.asarray(infrared.get_data())
                    return frame_from_images(metres, image, self._lens, _SENSOR)
                self._waiting = {kind: frame}

    def close(self) -> None:
        for step in (self._sensor.stop, self._sensor.close):
            with suppress(RuntimeError):  # an unplugged camera has done both
                step()

    def _find_sensor(self, serial: str) -> Any:
        sdk = self._sdk
        for device in self._devices:
            if not serial or device.get_info(sdk.camera_info.serial_number) == serial:
                for sensor in device.query_sensors():
                    if any(p.stream_type() == sdk.stream.depth for p in sensor.profiles):
                        return sensor
        raise Face3dError(f"no RealSense camera {serial} is connected; see face3d doctor")

    def _choose_streams(self, settings: CameraSettings) -> tuple[Any, Any]:
        sdk = self._sdk

        def modes(kind: Any, format_: Any) -> dict[tuple[int, int, int], Any]:
            videos = (
                profile.as_video_stream_profile()
                for profile in self._sensor.profiles
                # Infrared 2 is the right imager, whose pixels are not depth's.
                if (profile.stream_type(), profile.format()) == (kind, format_)
                and profile.stream_index() < 2
            )
            return {(video.width(), video.height(), video.fps()): video for video in videos}

        def misfit(mode: tuple[int, int, int]) -> tuple[int, int, int]:
            width, height, rate = mode
            return (
                abs(width - _WIDTH[settings.range_mode]),
                abs(rate - settings.frame_rate),
                -height,
            )

        depth = modes(sdk.stream.depth, sdk.format.z16)
        infrared = modes(sdk.stream.infrared, sdk.format.y8)
        if not depth.keys() & infrared.keys():
            raise Face3dError("the RealSense camera has no mode with depth and infrared together")
        best = min(depth.keys() & infrared.keys(), key=misfit)
        return depth[best], infrared[best]
