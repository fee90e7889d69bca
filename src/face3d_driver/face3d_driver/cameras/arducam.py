"""Arducam ToF cameras, through the ArducamDepthCamera package."""

import logging
import re
import time
from typing import Any

import numpy as np

from face3d.config.sensor import SensorSettings
from face3d.errors import Face3dError
from face3d.frame import Camera, Frame
from face3d.io.optics.lens import Lens
from face3d.io.optics.upright import frame_from_images
from face3d_driver.cameras.camera import CameraSettings, import_sdk
from face3d_driver.pace import Pace

logger = logging.getLogger("face3d.arducam")
_RANGE_MM = {"near": 2000, "far": 4000}


class Arducam:
    def __init__(self, settings: CameraSettings) -> None:
        device = re.fullmatch(r"(csi|usb)(?::(\d{1,3}))?", settings.device.lower() or "csi")
        if device is None:
            raise Face3dError(f"an Arducam device is csi:N or usb:N, not {settings.device!r}")
        self._sdk = sdk = import_sdk("ArducamDepthCamera", "pip install ArducamDepthCamera")
        self._min_confidence = settings.min_confidence
        self._camera = sdk.ArducamCamera()
        connection = getattr(sdk.Connection, device[1].upper())
        _check(self._camera.open(connection, int(device[2] or 0)), f"open {device[0]}")
        try:
            _check(self._camera.start(sdk.FrameType.DEPTH), "start")
        except Face3dError:
            self._camera.close()
            raise
        self._set(sdk.Control.RANGE, _RANGE_MM[settings.range_mode])
        # The 240x180 model gives range along each ray, and has no control but that of its range.
        small = self._camera.getCameraInfo().device_type == sdk.DeviceType.HQVGA
        self._sensor = SensorSettings(unit="mm", radial=small)
        if not small:
            self._set(sdk.Control.FRAME_RATE, settings.frame_rate)
        self._pace = Pace(settings.frame_rate)

    def read(self, timeout: float) -> Frame | None:
        """It may take a frame's period longer, since it skips those that come too soon."""
        while (raw := self._camera.requestFrame(round(timeout * 1000))) is not None:
            try:
                if not isinstance(raw, self._sdk.DepthData):
                    return None
                if self._pace.admits(time.monotonic()):
                    return self._frame(raw)
            finally:
                self._camera.releaseFrame(raw)
        return None

    def close(self) -> None:
        self._camera.stop()
        self._camera.close()

    def _frame(self, raw: Any) -> Frame:
        """A copy, since the SDK takes its buffers back."""
        depth = np.where(raw.confidence_data >= self._min_confidence, raw.depth_data, 0)
        return frame_from_images(depth, raw.amplitude_data, self._lens(depth.shape), self._sensor)

    def _set(self, control: Any, value: int) -> None:
        # Not every model has every control, and it is of use without.
        if int(code := self._camera.setControl(control, value)) != 0:
            logger.warning("the camera refused %s = %d: %s", control.name, value, code.name)

    def _lens(self, shape: tuple[int, ...]) -> Lens:
        """Read for each frame, as the vendor does. The size that the SDK reports can be wrong."""
        names = ("INTRINSIC_FX", "INTRINSIC_FY", "INTRINSIC_CX", "INTRINSIC_CY")
        fx, fy, cx, cy = (
            self._camera.getControl(getattr(self._sdk.Control, n)) / 100 for n in names
        )
        height, width = shape
        if cx <= 0 or cy <= 0:
            cx, cy = (width - 1) / 2, (height - 1) / 2
        return Lens(width, height, Camera(fx, fy, cx, cy))


def _check(code: Any, action: str) -> None:
    if int(code) != 0:  # success equals 0, but is truthy
        raise Face3dError(f"the Arducam camera failed to {action}: {code.name}; see face3d doctor")
