"""What all pages work with."""

import threading
from dataclasses import dataclass, field
from pathlib import Path

from face3d.config import Config
from face3d.console.home import Running
from face3d.console.robot import Robot
from face3d.console.tasks import Tasks
from face3d.errors import Face3dError
from face3d.gallery.store import Gallery
from face3d.pipeline import Pipeline


@dataclass
class Desk:
    config: Config
    gallery: Gallery
    robot: Robot | None
    tasks: Tasks
    scratch: Path  # a private folder, which is emptied at each start
    recordings: Path
    running: Running
    _pipeline: Pipeline | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def pipeline(self) -> Pipeline:
        """Made when it is first needed, since only adding and merging need its networks."""
        with self._lock:
            self._pipeline = self._pipeline or Pipeline(self.gallery, self.config)
            return self._pipeline

    def require_robot(self) -> Robot:
        if self.robot is None:
            raise Face3dError("this needs ROS 2 and a running recogniser")
        return self.robot
