"""The driver node: publishes a camera, or plays a recording or bag at its own rate."""

from collections.abc import Collection
from pkgutil import resolve_name
from threading import Event
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field
from rosgraph_msgs.msg import Clock
from sensor_msgs import msg
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from face3d.errors import Face3dError
from face3d.frame import Frame
from face3d.io.ros import cdr
from face3d.io.ros.outputs import OUTPUTS, picture_frame, picture_pose
from face3d.io.sources import read_frames
from face3d_common.diagnostics import Health, Rate
from face3d_common.lifecycle import ManagedNode
from face3d_common.messages import LATCHED, build, time_message
from face3d_common.node import run
from face3d_common.parameters import Changeable
from face3d_common.scope import Scope
from face3d_driver.cameras import BACK_ENDS
from face3d_driver.cameras.camera import CameraSettings, keep_reading
from face3d_driver.pace import Pace
from face3d_driver.playback import Playback

if TYPE_CHECKING:
    CameraName = str
else:
    CameraName = Literal["recording", *BACK_ENDS]
_HISTORY = 30  # frames that a reliable reader, such as a recorder, may fall behind
_SETTLE = 0.5  # seconds for a reader's other subscriptions to match
_CHANGEABLE = ("source", "rate", "frame_rate", "range_mode", "min_confidence")


class DriverSettings(CameraSettings):
    camera: CameraName = Field(
        "recording", description="Where frames come from; recording plays `source`."
    )
    source: str = Field("", description="A recording or bag. Setting it plays it from its start.")
    rate: float = Field(1.0, ge=0.001, le=100.0, description="Speed of playback.")
    loop: bool = Field(False, description="Play the source again and again.")
    clock: bool = Field(False, description="Keep the source's stamps, and publish them on /clock.")
    frame_id: str = Field(
        "", description="The optical frame; by default tof_optical_frame, after the namespace."
    )


class TofDriver(ManagedNode):
    """The camera is open only while the node is active, so its emitter is off at other times."""

    def __init__(self) -> None:
        super().__init__("tof_driver")
        self._settings = self.parameters.read(DriverSettings, Changeable(_CHANGEABLE, self._change))
        self._sensor = self.parameters.read_config(["sensor"]).sensor  # how to read a source
        self._frame_id = self._settings.frame_id or self.frame_name("tof_optical_frame")
        self._playback: Playback | None = None
        self._rate = Rate()
        self._state = Health("starting")

    def configure(self, scope: Scope) -> None:
        settings = self._settings
        self._playback = self._open(settings)
        coloured = settings.color and (
            settings.camera == "recording" or BACK_ENDS[settings.camera][1]
        )
        kinds = {out: getattr(msg, out.type.rpartition("/")[2]) for out in OUTPUTS}
        self._outputs = [
            (scope.publisher(kind, output.topic, _HISTORY), kind, output)
            for output, kind in kinds.items()
            if coloured or not output.role.startswith("color")
        ]
        self._static = scope.publisher(TFMessage, "/tf_static", LATCHED)
        self._linked: list[Any] | None = None
        self._time = scope.publisher(Clock, "/clock") if settings.clock else None

    def activate(self, scope: Scope) -> None:
        work = self._play if self._settings.camera == "recording" else self._capture
        scope.start_thread(lambda: work(scope.stopping))

    def health(self) -> Health:
        values = {
            "camera": self._settings.camera,
            "rate_hz": self._rate.per_second(),
            "frames": self._rate.count,
        }
        return Health(self._state.summary, values, error=self._state.error)

    def _open(self, settings: DriverSettings) -> Playback | None:
        if not settings.source:
            return None
        if settings.camera != "recording":
            raise Face3dError(f"source goes with camera:=recording, not {settings.camera}")
        return Playback(read_frames(settings.source, self._sensor), settings.loop)

    def _change(self, settings: DriverSettings, keys: Collection[str]) -> None:
        playback = self._open(settings) if "source" in keys else self._playback
        with self.interrupted():
            self._settings, self._playback = settings, playback

    def _capture(self, stopping: Event) -> None:
        open_camera = resolve_name(f"face3d_driver.cameras.{BACK_ENDS[self._settings.camera][0]}")
        self._state, streaming = Health("starting"), Health("streaming")
        for item in keep_reading(lambda: open_camera(self._settings), stopping):
            if isinstance(item, str):
                self._state = Health("reconnecting", error=item)
            else:
                self._state = streaming
                self._publish(item)

    def _play(self, stopping: Event) -> None:
        settings = self._settings
        if self._playback is None:
            self._state = Health("waiting for a source")
            return
        self._await_reader(stopping)
        self._state = Health("playing")
        # A source keeps its own rate, however high, unless another is asked for.
        pace = Pace(settings.frame_rate) if "frame_rate" in settings.model_fields_set else None
        try:
            for frame in self._playback.play(settings.rate, stopping):
                if pace is None or pace.admits(frame.stamp):
                    self._publish(frame)
            self._state = Health("the source has ended")
        except Face3dError as error:
            self._state = Health("stopped", error=str(error))

    def _await_reader(self, stopping: Event) -> None:
        """Hold a recording until someone listens, so that they get its first frame."""
        self._state = Health("waiting for a subscriber")
        while not any(publisher.get_subscription_count() for publisher, _, _ in self._outputs):
            if stopping.wait(0.1):
                return
        stopping.wait(_SETTLE)

    def _publish(self, frame: Frame) -> None:
        if self._time:
            stamp = time_message(frame.stamp)
            self._time.publish(Clock(clock=stamp))
        else:
            stamp = self.get_clock().now().to_msg()
        if (pose := picture_pose(frame)) is not None and pose.tolist() != self._linked:
            self._linked = pose.tolist()
            link = cdr.build_link(self._frame_id, picture_frame(self._frame_id), pose, 0)
            self._static.publish(cdr.serialize(link))
        for publisher, kind, output in self._outputs:
            if publisher.get_subscription_count() and (values := output.content(frame)):
                header = Header(stamp=stamp, frame_id=output.frame_id(frame, self._frame_id))
                publisher.publish(build(kind, values, header))
        self._rate.tick()


def main() -> int:
    return run(TofDriver, camera=True)
