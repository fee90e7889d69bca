"""Opens whatever a user names as a source of frames."""

from pathlib import Path

from face3d.errors import Face3dError
from face3d.io.files import about
from face3d.io.recording import DEPTH, is_recording, read_recording
from face3d.io.sensor import SensorSettings
from face3d.io.stream import Frames


def read_frames(path: Path | str, sensor: SensorSettings | None = None) -> Frames:
    """The frames of a recording folder or one of its depth images."""
    path, sensor = Path(path), sensor or SensorSettings()
    with about(path):
        path.stat()
        recording = path.is_dir() and is_recording(path)
    if recording:
        return read_recording(path, sensor)
    if path.name.lower().endswith(DEPTH):
        return read_recording(path.parent, sensor, only=path)
    raise Face3dError(f"{path}: is not a recording")
