"""pmd cameras (pico flexx, flexx2), through roypy from the Royale SDK."""

import queue
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from face3d.config.sensor import SensorSettings
from face3d.errors import Face3dError
from face3d.frame import Array, Camera, Frame
from face3d.io.optics.lens import Lens
from face3d.io.optics.upright import frame_from_images
from face3d_driver.cameras.camera import CameraSettings, import_sdk

_PHASES = {"near": 5, "far": 9}  # nine phases add a second frequency, and with it range
_SENSOR = SensorSettings(unit="m")


class Royale:
    def __init__(self, settings: CameraSettings) -> None:
        sdk = import_sdk("roypy", "add the python folder of the Royale SDK to PYTHONPATH")
        self._min_confidence = settings.min_confidence
        self._points: queue.Queue[Array] = queue.Queue(maxsize=2)
        self._manager = sdk.CameraManager()
        found = list(self._manager.getConnectedCameraList())
        wanted = [serial for serial in found if settings.device in ("", serial)]
        if not wanted:
            raise Face3dError(
                f"no pmd camera {settings.device} is connected, only {', '.join(found)}"
                if found
                else "no pmd camera is connected; see face3d doctor"
            )
        self._camera = self._manager.createCamera(wanted[0])
        self._camera.initialize()
        if use_case := choose_use_case(list(self._camera.getUseCases()), settings):
            self._camera.setUseCase(use_case)
        # It starts with the use case's longest exposure, which washes out a near face.
        self._camera.setExposureMode(sdk.ExposureMode_AUTOMATIC)
        self._calibration = dict(self._camera.getLensParameters().items())
        self._listener = _listener(sdk, self._points)  # the SDK keeps no reference to it
        self._camera.registerDataListener(self._listener)
        self._camera.startCapture()

    def read(self, timeout: float) -> Frame | None:
        try:
            points = self._points.get(timeout=timeout)
        except queue.Empty:
            return None
        # Royale 4 has a noise channel after z, and Royale 5 has not.
        z, gray, confidence = points[..., 2], points[..., -2], points[..., -1]
        lens = Lens(
            z.shape[1],
            z.shape[0],
            Camera(*(self._calibration[key] for key in ("fx", "fy", "cx", "cy"))),
            tuple(self._calibration[key] for key in ("k1", "k2", "p1", "p2", "k3")),
        )
        depth = np.where(confidence >= self._min_confidence, z, 0)
        return frame_from_images(depth, gray, lens, _SENSOR)

    def close(self) -> None:
        with suppress(RuntimeError):  # an unplugged camera cannot be stopped
            self._camera.stopCapture()
        self._camera.unregisterDataListener()


def choose_use_case(names: Sequence[str], settings: CameraSettings) -> str | None:
    """Among names like MODE_5_35FPS_600, the wanted range at the nearest rate."""

    def misfit(mode: re.Match[str]) -> tuple[bool, int]:
        return int(mode[1]) != _PHASES[settings.range_mode], abs(int(mode[2]) - settings.frame_rate)

    modes = [m for name in names if (m := re.match(r"mode_(\d)_(\d+)fps", name, re.IGNORECASE))]
    return min(modes, key=misfit).string if modes else None


def _listener(sdk: Any, points: "queue.Queue[Array]") -> Any:
    class Listener(sdk.IDepthDataListener):  # type: ignore[misc]
        def onNewData(self, data: Any) -> None:
            # On the SDK's thread, where a call to the camera would deadlock.
            with suppress(queue.Full):
                points.put_nowait(np.array(data.npoints(), dtype=np.float32))

    return Listener()
