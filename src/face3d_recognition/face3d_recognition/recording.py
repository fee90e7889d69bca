"""What both recorders keep, and where."""

import os
import time
from pathlib import Path

from pydantic import Field

from face3d.config.settings import Settings

# Beside the camera's topics: name -> type, and whether it is latched.
TOPICS = {
    "face3d/results": ("face3d_msgs/msg/RecognitionResult", False),
    "face3d/events": ("face3d_msgs/msg/PersonEvent", False),
    "face3d/hints": ("face3d_msgs/msg/Hint", False),
    "face3d/settings": ("std_msgs/msg/String", True),
    "/tf": ("tf2_msgs/msg/TFMessage", False),
    "/tf_static": ("tf2_msgs/msg/TFMessage", True),
}


class RecordingSettings(Settings):
    bag: Path = Field(
        default_factory=lambda: Path(time.strftime("face3d_%Y-%m-%d_%H-%M-%S")),
        description="A new folder for the bag.",
    )
    max_gb: float = Field(
        10.0, ge=0.01, le=1e6, description="Disk cap in GB; past it the oldest files are deleted."
    )

    @property
    def max_bytes(self) -> int:
        return round(self.max_gb * 1e9)


def yield_to_recognition() -> None:
    """Call it first: threads and children inherit the priority that they start with."""
    os.nice(5)
