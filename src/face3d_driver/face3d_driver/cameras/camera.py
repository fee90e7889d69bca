"""What the driver needs from a camera, and how it keeps one running."""

import importlib
import threading
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any, Literal, Protocol

from pydantic import Field

from face3d.config.settings import Settings
from face3d.errors import Face3dError
from face3d.frame import Frame

_POLL = 0.25  # seconds that one read may block, so that a stop is prompt
_SILENCE = 3.0  # seconds without a frame before the camera is opened again
_RETRY = 1.0


class CameraSettings(Settings):
    device: str = Field(
        "", description="Which camera: a serial number, or csi:N or usb:N for Arducam."
    )
    range_mode: Literal["near", "far"] = Field(
        "near", description="near is the mode for about 2 m, far the one for 4 m and more."
    )
    frame_rate: int = Field(30, ge=1, le=120, description="Frames a second, or the nearest mode.")
    min_confidence: int = Field(
        30, ge=0, le=255, description="Pixels under this confidence get no depth."
    )
    color: bool = Field(True, description="Publish colour too, if there is any.")


class Camera(Protocol):
    """Making one opens it. Any call may raise Face3dError, or the SDK's RuntimeError."""

    def read(self, timeout: float) -> Frame | None:
        """The next frame, undistorted but not turned upright; None after `timeout` seconds."""

    def close(self) -> None: ...


def import_sdk(module: str, remedy: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise Face3dError(f"{module} cannot be imported ({error}): {remedy}") from None


def keep_reading(
    open_camera: Callable[[], Camera], stopping: threading.Event
) -> Iterator[Frame | str]:
    """Frames until `stopping`, and the reason whenever there are none. It reconnects."""
    while not stopping.is_set():
        try:
            with closing(open_camera()) as camera:
                silence = 0.0
                while silence < _SILENCE and not stopping.is_set():
                    frame = camera.read(_POLL)
                    silence = silence + _POLL if frame is None else 0.0
                    if frame is not None:
                        yield frame
                if not stopping.is_set():
                    yield "the camera opened but sends nothing: check its power and its cable"
        except (Face3dError, RuntimeError, OSError) as error:
            yield " ".join(str(error).split())
        stopping.wait(_RETRY)
