"""What `face3d doctor --live` runs: it reads the camera's topics as the recogniser does."""

import sys
import time

from pydantic import Field
from std_msgs.msg import String

from face3d.config.sensor import SensorSettings
from face3d.config.settings import Settings
from face3d.errors import Face3dError
from face3d.files import parse_yaml
from face3d.pipeline.survey import Survey
from face3d_common.messages import LATCHED
from face3d_common.node import Face3dNode, run
from face3d_recognition.frame_input import FrameInput

_DISCOVERY, _PATIENCE = 2.0, 10.0  # seconds: for a recogniser to show, and for a first frame
_PERIOD = 0.2  # seconds between frames, which leaves the recogniser its CPU


class DoctorSettings(Settings):
    seconds: float = Field(10.0, ge=1.0, le=600.0, description="How long to watch.")


class LiveDoctor(Face3dNode):
    def __init__(self) -> None:
        super().__init__("doctor")
        self._seconds = self.parameters.read(DoctorSettings).seconds
        self._config = self.parameters.read_config()
        self._theirs: str | None = None  # the recogniser's settings
        self._since, self._begun = time.monotonic(), False
        self.subscribe(String, "face3d/settings", self._learn, LATCHED)
        self.every(0.1, self._begin)

    def _learn(self, settings: String) -> None:
        self._theirs = settings.data

    def _begin(self) -> None:
        waited = time.monotonic() - self._since
        expected = self.count_publishers(self.resolve_topic_name("face3d/settings"))
        if self._begun or (
            self._theirs is None and waited < (_PATIENCE if expected else _DISCOVERY)
        ):
            return
        self._begun = True
        theirs = parse_yaml((self._theirs or "").encode()).get("sensor", {})
        ours = self._config.sensor.model_dump(exclude_unset=True)
        self._config = self._config.model_copy(update={"sensor": SensorSettings(**theirs | ours)})
        self._input = FrameInput(self, self._config.sensor)
        self._input.activate(self)
        self.start_thread(self._examine)

    def _examine(self) -> None:
        survey = Survey(self._config)
        survey.warm_up()
        end = time.monotonic() + _PATIENCE
        while time.monotonic() < end:
            if arrival := self._input.take():
                if not survey.frames:
                    end = time.monotonic() + self._seconds
                    print(
                        f"Watching for {self._seconds:g} s: face the robot as people will.",
                        flush=True,
                    )
                survey.see(arrival.frame)
            if self.stopping.wait(_PERIOD):
                return
        if not survey.frames:
            raise Face3dError(f"no frame came: {self._input.problem() or 'is the camera paused?'}")
        if problem := self._input.problem():
            print(f"  note  {problem}")
        for each in (judgements := survey.judgements()):
            print(f"  {'ok' if each.good else 'FAIL':4}  {each.subject}: {each.text}", flush=True)
        if failed := [each.subject for each in judgements if not each.good]:
            raise Face3dError(f"{len(failed)} of the checks failed: {', '.join(failed)}")
        self.stopping.set()


if __name__ == "__main__":
    sys.exit(run(LiveDoctor))
