"""The driver node: publishes a camera, or plays a recording or bag at its own rate."""

import threading
from collections.abc import Iterable
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field
from rcl_interfaces.msg import SetParametersResult
from rosgraph_msgs.msg import Clock
from sensor_msgs import msg
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from face3d.errors import Face3dError
from face3d.frame import Frame
from face3d.io.ros import cdr
from face3d.io.ros.outputs import OUTPUTS, picture_frame, picture_pose
from face3d.io.sources import read_frames
from face3d_common.diagnostics import Diagnostics, Health, Rate
from face3d_common.messages import LATCHED, build, time_message
from face3d_common.node import Face3dNode, run
from face3d_driver.cameras import BACK_ENDS
from face3d_driver.cameras.camera import CameraSettings, keep_reading
from face3d_driver.playback import play

if TYPE_CHECKING:
    CameraName = str
else:
    CameraName = Literal["recording", *BACK_ENDS]
_HISTORY = 30  # frames that a reliable reader, such as a recorder, may fall behind
_SETTLE = 0.5  # seconds for a reader's other subscriptions to match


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


class TofDriver(Face3dNode):
    def __init__(self) -> None:
        super().__init__("tof_driver")
        self._settings = settings = self.parameters.read(DriverSettings, writable=["source"])
        self._sensor = self.parameters.read_config(["sensor"]).sensor  # how to read a source
        self._frame_id = settings.frame_id or self.frame_name("tof_optical_frame")
        coloured = settings.color and (
            settings.camera == "recording" or BACK_ENDS[settings.camera][1]
        )
        kinds = {out: getattr(msg, out.type.rpartition("/")[2]) for out in OUTPUTS}
        self._outputs = [
            (self.publisher(kind, output.topic, _HISTORY), kind, output)
            for output, kind in kinds.items()
            if coloured or not output.role.startswith("color")
        ]
        self._static = self.publisher(TFMessage, "/tf_static", LATCHED)
        self._linked: list[Any] | None = None
        self._time = self.publisher(Clock, "/clock") if settings.clock else None
        self._rate = Rate()
        self._state = Health("starting")
        self._next: Iterable[Frame] | None = None
        self._switch = threading.Event()  # another source is waiting, or the node is stopping
        self._switching = threading.Lock()
        if settings.source:
            self._open(settings.source)
        self.add_on_set_parameters_callback(self._on_set)
        Diagnostics(self, self._health)
        self.start_thread(self._play if settings.camera == "recording" else self._capture)

    def close(self) -> None:
        with self._switching:
            self.stopping.set()
            self._switch.set()
        super().close()

    def _open(self, source: str) -> None:
        if self._settings.camera != "recording":
            raise Face3dError(f"source goes with camera:=recording, not {self._settings.camera}")
        frames = read_frames(source, self._sensor) if source else ()
        with self._switching:
            self._next = frames
            self._switch.set()

    def _on_set(self, parameters: list[Any]) -> Any:
        try:
            for parameter in parameters:
                if parameter.name == "source":
                    self._open(str(parameter.value))
        except Face3dError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _capture(self) -> None:
        open_camera = resolve_name(f"face3d_driver.cameras.{BACK_ENDS[self._settings.camera][0]}")
        streaming = Health("streaming")
        for item in keep_reading(lambda: open_camera(self._settings), self.stopping):
            if isinstance(item, str):
                self._state = Health("reconnecting", error=item)
            else:
                self._state = streaming
                self._publish(item)

    def _play(self) -> None:
        self._state = Health("waiting for a source")
        while self._switch.wait():
            with self._switching:
                if self.stopping.is_set():
                    return
                frames, self._next = self._next or (), None
                self._switch.clear()
            self._await_reader()
            self._state = Health("playing")
            try:
                for frame in play(frames, self._settings.rate, self._settings.loop, self._switch):
                    self._publish(frame)
                self._state = Health("the source has ended")
            except Face3dError as error:
                self._state = Health("stopped", error=str(error))

    def _await_reader(self) -> None:
        """Hold a recording until someone listens, so that they get its first frame."""
        self._state = Health("waiting for a subscriber")
        while not any(publisher.get_subscription_count() for publisher, _, _ in self._outputs):
            if self._switch.wait(0.1):
                return
        self._switch.wait(_SETTLE)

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

    def _health(self) -> Health:
        values = {
            "camera": self._settings.camera,
            "rate_hz": self._rate.per_second(),
            "frames": self._rate.count,
        }
        return Health(self._state.summary, values, error=self._state.error)


def main() -> int:
    return run(TofDriver, camera=True)
