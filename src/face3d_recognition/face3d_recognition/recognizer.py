"""The recogniser node: camera topics in, faces and events out."""

import time
import traceback
from concurrent.futures import ThreadPoolExecutor

from pydantic import Field
from std_msgs.msg import String

from face3d.config.loading import dotted, settings_yaml
from face3d.config.settings import Settings
from face3d.enrolment.refresh import Refresher
from face3d.errors import Face3dError
from face3d.face import Face
from face3d.frame import Frame
from face3d.gallery.store import Gallery
from face3d.memory import share_one_heap
from face3d.methods.fused.network import missing_network
from face3d.pipeline import Pipeline
from face3d.pipeline.troubleshooter import Troubleshooter
from face3d_common.diagnostics import Diagnostics, Health, Rate
from face3d_common.messages import LATCHED
from face3d_common.node import Face3dNode, run
from face3d_recognition.frame_input import Arrival, FrameInput
from face3d_recognition.live_enrolment import LiveEnrolment
from face3d_recognition.mailbox import Mailbox
from face3d_recognition.outputs import Outputs
from face3d_recognition.services import Services
from face3d_recognition.view import View


class RecognizerSettings(Settings):
    stills: bool = Field(False, description="Judge each frame alone, with no tracking.")
    read_only: bool = Field(False, description="Never change the gallery.")
    refresh: bool = Field(False, description="Update people from confident, verified tracks.")
    unverified: bool = Field(
        False, description="With input color: let its faces raise events, be humans and enrol."
    )
    absence: float = Field(
        3.0, ge=0.1, le=3600.0, description="Seconds unrecognized after which a person has left."
    )
    tf: bool = Field(True, description="Publish each face's pose on /tf.")
    humans: bool = Field(True, description="Publish REP 155's topics, if hri_msgs is installed.")
    view_rate: float = Field(
        2.0, ge=0.1, le=60.0, description="Most messages a second on each topic for RViz."
    )


class Recognizer(Face3dNode):
    def __init__(self) -> None:
        super().__init__("recognizer")
        self._settings = settings = self.parameters.read(RecognizerSettings)
        self._config = config = self.parameters.read_config()
        if settings.refresh and settings.read_only:
            raise Face3dError("refresh changes the gallery, so it cannot go with read_only")
        if settings.refresh and config.sensor.input == "color":
            raise Face3dError("refresh needs faces that depth has verified, so not input color")
        gallery = self.cleanup.enter_context(Gallery(config.gallery, settings.read_only))
        worker = self.cleanup.enter_context(ThreadPoolExecutor(1))
        self._pipeline = Pipeline(gallery, config, None if settings.stills else worker)
        # Before any service or subscription exists, so that their presence means "ready".
        self.get_logger().info(f"loading {config.method}; the first start compiles its kernels")
        self._pipeline.warm_up()

        self._to_refresh = Mailbox[list[Face]]()
        self._trouble = Troubleshooter(config.sensor)
        self._to_examine = Mailbox[tuple[Frame, list[Face]]]()
        self._enrolment = LiveEnrolment(
            self._pipeline, settings.stills, self._why_not_enrol(), self.stopping
        )
        self._outputs = Outputs(
            self, settings.absence, settings.unverified, settings.tf, settings.humans
        )
        self._view = View(self, gallery, settings.view_rate)
        self._input = FrameInput(self, config.sensor)
        self._rate, self._people = Rate(), len(gallery.names())
        self._latencies: list[float] = []
        self._lack = missing_network(config.embedding) if config.method == "fused" else None
        in_force = String(data=settings_yaml(dotted(config)))
        self.publisher(String, "face3d/settings", LATCHED).publish(in_force)
        Services(self, gallery, self._enrolment)
        Diagnostics(self, self._health)
        self.start_thread(self._recognize)
        self.start_thread(self._examine)
        if settings.refresh:
            self.start_thread(self._refresh)
        self.get_logger().info(f"ready: {self._people} people in {config.gallery}")

    def _why_not_enrol(self) -> str | None:
        if self._settings.read_only:
            return "this recogniser's gallery is read-only"
        if self._config.sensor.input == "color" and not self._settings.unverified:
            return "a colour camera cannot tell a face from a picture; unverified:=true allows it"
        return None

    def _recognize(self) -> None:
        gallery, revision, last = self._pipeline.gallery, None, time.monotonic()
        while not self.stopping.is_set():
            try:
                # Here, since the node's own thread must never wait for the gallery.
                if (now := gallery.revision) != revision:
                    revision, self._people = now, len(gallery.names())
                if arrival := self._input.take():
                    last = arrival.time
                    self._answer(arrival)
                elif time.monotonic() - last > self._settings.absence:
                    self._outputs.end_visits()
            except Face3dError as error:
                self._input.refuse(str(error))
                self.stopping.wait(0.1)  # a gallery that cannot be read fails at once, each time
            except Exception as error:  # noqa: BLE001
                # One frame must not take the robot's eyes; but no track may keep a name past it.
                self._pipeline.reset()
                self._input.refuse(f"internal error: {error!r}")
                self.get_logger().error(traceback.format_exc(), throttle_duration_sec=60.0)

    def _answer(self, arrival: Arrival) -> None:
        process = self._pipeline.process_still if self._settings.stills else self._pipeline.process
        faces = process(arrival.frame)
        self._outputs.publish(arrival, faces)
        self._latencies.append(time.monotonic() - arrival.time)
        self._rate.tick()
        self._enrolment.offer(arrival.frame)
        self._view.offer(arrival, faces)
        self._to_refresh.put(faces)
        if self._trouble.is_due(arrival.frame, faces):
            self._to_examine.put((arrival.frame, faces))

    def _examine(self) -> None:
        while not self.stopping.is_set():
            if seen := self._to_examine.take():
                self._trouble.see(*seen)

    def _refresh(self) -> None:
        refresher = Refresher(self._pipeline)
        while not self.stopping.is_set():
            refresher.offer(self._to_refresh.take() or ())

    def _health(self) -> Health:
        latencies, self._latencies = self._latencies or [0.0], []
        values = {
            "rate_hz": self._rate.per_second(),
            "latency_mean_ms": round(1000 * sum(latencies) / len(latencies), 1),
            "latency_max_ms": round(1000 * max(latencies), 1),
            "answered": self._rate.count,
            "dropped": self._input.dropped,
            "refused": self._input.refused,
            "method": self._config.method,
            "liveness": self._config.sensor.input != "color",
            "gallery": self._config.gallery,
            "people": self._people,
            "enrolling": self._enrolment.active,
        }
        problem = self._input.problem()
        if values["rate_hz"]:
            return Health(
                "recognising", values, warning=problem or self._trouble.cause or self._lack
            )
        return Health("waiting for frames", values, error=problem)


def main() -> int:
    share_one_heap()
    return run(Recognizer)
