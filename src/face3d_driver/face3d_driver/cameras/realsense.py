"""RealSense depth cameras, through pyrealsense2."""

import logging
import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from face3d.config.sensor import SensorSettings
from face3d.errors import Face3dError
from face3d.frame import Array, Camera, Frame
from face3d.io.optics.lens import Lens
from face3d.io.optics.pictures import Mount, with_colour
from face3d.io.optics.upright import frame_from_images
from face3d.io.ros.synchroniser import Companion, Synchroniser
from face3d_driver.cameras.camera import CameraSettings, import_sdk

logger = logging.getLogger("face3d.realsense")
# Stereo sees farther with more pixels, and nearer with fewer.
_WIDTH = {"near": 640, "far": 1280}
_COLOUR_WIDTH = 1280
_SENSOR = SensorSettings(unit="m", intensity="despeckle")
_PATIENCE, _KEPT = 2, 8  # frames

Mode = tuple[int, int, int]  # width, height, frames a second


class RealSense:
    def __init__(self, settings: CameraSettings, devices: Iterable[Any] | None = None) -> None:
        """`devices` stand in for those connected: the SDK also has software and recorded ones."""
        self._sdk = sdk = import_sdk("pyrealsense2", "pip install pyrealsense2")
        self._devices = list(sdk.context().query_devices() if devices is None else devices)
        stereo, *others = self._find_sensors(settings.device)
        depth, infrared = self._choose_streams(stereo, settings)
        self._scale = np.float32(stereo.get_option(sdk.option.depth_units))
        # Depth streams are rectified, and the left infrared image shares their pixels.
        self._lens = _lens(depth, distorted=False)
        self._frames = sdk.frame_queue(3 * _KEPT)
        self._running: list[Any] = []
        # Without the camera's metadata each stream counts its frames apart, so they go by time.
        self._companions = {"infrared": Companion(0.5 / depth.fps(), _KEPT)}
        self._ready: deque[tuple[Array, dict[str, Array]]] = deque(maxlen=_KEPT)
        self._open(stereo, [depth, infrared], others if settings.color else None)
        self._waiting = Synchroniser(self._companions, _PATIENCE, expected=True)

    def read(self, timeout: float) -> Frame | None:
        """Images that keep coming with no depth do not put off the deadline."""
        deadline = time.monotonic() + timeout
        while not self._ready and (left := deadline - time.monotonic()) > 0:
            arrived, frame = self._frames.try_wait_for_frame(max(round(left * 1000), 1))
            if arrived:
                self._take(frame)
        if not self._ready:
            return None
        depth, images = self._ready.popleft()
        made = frame_from_images(depth * self._scale, images.get("infrared"), self._lens, _SENSOR)
        return (
            with_colour(made, lambda: images["color"], self._mount) if "color" in images else made
        )

    def close(self) -> None:
        for sensor in self._running:
            for step in (sensor.stop, sensor.close):
                with suppress(RuntimeError):  # an unplugged camera has done both
                    step()

    def _take(self, frame: Any) -> None:
        # A copy, since the SDK stops when its few buffers are held.
        stamp, image = frame.get_timestamp() / 1000, np.array(frame.get_data())
        if (kind := frame.get_profile().stream_type().name) == "depth":
            self._waiting.add(stamp, image)
        else:
            self._companions[kind].add(stamp, image)
        self._ready.extend(self._waiting.ready())

    def _open(self, stereo: Any, streams: list[Any], others: list[Any] | None) -> None:
        """With colour if it can be had. A D405 takes that from its stereo sensor."""
        depth = streams[0]
        for sensor in [] if others is None else [*others, stereo]:
            if colour := self._choose_colour(sensor, depth, shared=sensor is stereo):
                try:
                    self._mount = _mount(depth, colour)
                    self._start(sensor, [colour, *streams] if sensor is stereo else [colour])
                    self._companions["color"] = Companion(max(1 / colour.fps(), 0.05), _KEPT)
                except (Face3dError, RuntimeError) as error:
                    logger.warning("going on without colour: %s", error)
                break
        try:
            if not any(sensor is stereo for sensor in self._running):
                self._start(stereo, streams)
        except RuntimeError:
            self.close()
            raise

    def _start(self, sensor: Any, streams: list[Any]) -> None:
        sensor.open(streams)
        sensor.start(self._frames)
        self._running.append(sensor)

    def _find_sensors(self, serial: str) -> list[Any]:
        """Those of one camera, with that of its depth first."""
        sdk = self._sdk
        for device in self._devices:
            if not serial or device.get_info(sdk.camera_info.serial_number) == serial:
                sensors = list(device.query_sensors())
                for sensor in sensors:
                    if any(p.stream_type() == sdk.stream.depth for p in sensor.profiles):
                        return [sensor, *(other for other in sensors if other is not sensor)]
        raise Face3dError(f"no RealSense camera {serial} is connected; see face3d doctor")

    def _choose_streams(self, sensor: Any, settings: CameraSettings) -> tuple[Any, Any]:
        def misfit(mode: Mode) -> tuple[int, int, int]:
            width, height, rate = mode
            return (
                abs(width - _WIDTH[settings.range_mode]),
                abs(rate - settings.frame_rate),
                -height,
            )

        depth = _modes(sensor, self._sdk.stream.depth, self._sdk.format.z16)
        infrared = _modes(sensor, self._sdk.stream.infrared, self._sdk.format.y8)
        if not depth.keys() & infrared.keys():
            raise Face3dError("the RealSense camera has no mode with depth and infrared together")
        best = min(depth.keys() & infrared.keys(), key=misfit)
        return depth[best], infrared[best]

    def _choose_colour(self, sensor: Any, depth: Any, shared: bool) -> Any:
        """At the depth's rate before all, since USB 2 has large modes only at low ones."""
        modes = _modes(sensor, self._sdk.stream.color, self._sdk.format.rgb8)
        if shared:
            return modes.get((depth.width(), depth.height(), depth.fps()))

        def misfit(mode: Mode) -> tuple[int, int, int]:
            width, height, rate = mode
            return abs(rate - depth.fps()), abs(width - _COLOUR_WIDTH), -height

        return modes[min(modes, key=misfit)] if modes else None


def _modes(sensor: Any, kind: Any, format_: Any) -> dict[Mode, Any]:
    videos = (
        profile.as_video_stream_profile()
        for profile in sensor.profiles
        # Infrared 2 is the right imager, whose pixels are not depth's.
        if (profile.stream_type(), profile.format()) == (kind, format_)
        and profile.stream_index() < 2
    )
    return {(video.width(), video.height(), video.fps()): video for video in videos}


def _lens(stream: Any, distorted: bool) -> Lens:
    given = stream.get_intrinsics()
    camera = Camera(given.fx, given.fy, given.ppx, given.ppy)
    return Lens(given.width, given.height, camera, tuple(given.coeffs) if distorted else ())


def _mount(depth: Any, colour: Any) -> Mount:
    given, pose = depth.get_extrinsics_to(colour), np.eye(4)
    pose[:3, :3] = np.reshape(given.rotation, (3, 3)).T  # the SDK lists it by columns
    pose[:3, 3] = given.translation
    return Mount(_lens(colour, distorted=True), pose)
