"""What a configured recogniser holds, and its loop over the frames while it is active."""

import time
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Event, Lock

from std_msgs.msg import String

from face3d.config import Config
from face3d.config.loading import dotted, settings_yaml
from face3d.enrolment.refresh import Refresher
from face3d.errors import Face3dError
from face3d.face import Face
from face3d.frame import Frame
from face3d.gallery.store import Gallery
from face3d.methods.fused.network import missing_network
from face3d.pipeline import Pipeline
from face3d.pipeline.troubleshooter import Troubleshooter
from face3d_common.diagnostics import Health, Rate
from face3d_common.messages import LATCHED
from face3d_common.scope import Scope
from face3d_recognition.frame_input import Arrival, FrameInput
from face3d_recognition.mailbox import Mailbox
from face3d_recognition.outputs import Outputs
from face3d_recognition.serving.live_enrolment import LiveEnrolment
from face3d_recognition.settings import RecognizerSettings
from face3d_recognition.view import View


class Recognition:
    def __init__(
        self, scope: Scope, config: Config, in_force: Callable[[], RecognizerSettings]
    ) -> None:
        self._in_force, settings = in_force, in_force()
        self._log = scope.node.get_logger()
        gallery = scope.cleanup.enter_context(Gallery(config.gallery, settings.read_only))
        worker = scope.cleanup.enter_context(ThreadPoolExecutor(1))
        self.pipeline = Pipeline(gallery, config, None if settings.stills else worker)
        self._log.info(f"loading {config.method}; the first start compiles its kernels")
        self.pipeline.warm_up()

        self.enrolment = LiveEnrolment(scope, self.pipeline, settings)
        self._outputs = Outputs(scope, in_force)
        self._view = View(scope, gallery, in_force)
        self._input = FrameInput(scope, config.sensor)
        self._trouble = Troubleshooter(config.sensor)
        self._rate, self._people = Rate(), len(gallery.names())
        self._to_refresh = Mailbox[list[Face]]()
        self._to_examine = Mailbox[tuple[Frame, list[Face]]]()
        self._feeding = Lock()  # the pipeline takes frames, or word of none, from one thread
        self._last_frame = time.monotonic()
        self.clock_offset = 0.0  # seconds from the frames' stamps to this host's time
        self._latencies: list[float] = []
        self._lack = missing_network(config.embedding) if config.method == "fused" else None
        self._settings_topic = scope.publisher(String, "face3d/settings", LATCHED)
        self.change(config)
        # Last, so that the services' work has ended before all that it uses is closed.
        self.pool = scope.cleanup.enter_context(ThreadPoolExecutor(3))
        scope.start_thread(lambda: self._keep_house(scope.stopping))
        self._log.info(f"ready: {self._people} people in {config.gallery}")

    def change(self, config: Config) -> None:
        self.pipeline.configure(config)
        self._settings_topic.publish(String(data=settings_yaml(dotted(config))))

    def watch(self, scope: Scope) -> None:
        """Answer frames until `scope` ends. Then nobody is known to be there."""
        scope.cleanup.callback(self._end_tracks)
        for part in (self._outputs, self.enrolment, self._view, self._input):
            part.activate(scope)
        scope.start_thread(lambda: self._recognize(scope.stopping))
        scope.start_thread(lambda: self._examine(scope.stopping))
        if self._in_force().refresh:
            scope.start_thread(lambda: self._refresh(scope.stopping))

    def health(self) -> Health:
        config = self.pipeline.config
        latencies, self._latencies = self._latencies or [0.0], []
        values = {
            "rate_hz": self._rate.per_second(),
            "latency_mean_ms": round(1000 * sum(latencies) / len(latencies), 1),
            "latency_max_ms": round(1000 * max(latencies), 1),
            "answered": self._rate.count,
            "dropped": self._input.dropped,
            "refused": self._input.refused,
            "method": config.method,
            "liveness": config.sensor.input != "color",
            "gallery": config.gallery.absolute(),
            "people": self._people,
            "enrolling": self.enrolment.active,
        }
        problem = self._input.problem()
        if values["rate_hz"]:
            warning = problem or self._outputs.problem or self._trouble.cause or self._lack
            return Health("recognising", values, warning=warning)
        return Health("waiting for frames", values, error=problem)

    def _keep_house(self, stopping: Event) -> None:
        """Erase expired people and forget visitors on time, even while no frames come."""
        gallery, revision = self.pipeline.gallery, None
        while not stopping.wait(1.0):
            try:
                if (now := gallery.revision) != revision:
                    revision, self._people = now, len(gallery.names())
                with self._feeding:
                    if (silence := time.monotonic() - self._last_frame) > 1.0:
                        self.pipeline.idle(silence)
            except Face3dError as error:
                self._input.refuse(str(error))

    def _end_tracks(self) -> None:
        with self._feeding:
            self.pipeline.reset()
        for mailbox in (self._to_refresh, self._to_examine):
            mailbox.clear()

    def _recognize(self, stopping: Event) -> None:
        while not stopping.is_set():
            try:
                if arrival := self._input.take():
                    self._answer(arrival)
                elif time.monotonic() - self._last_frame > self._in_force().absence:
                    self._outputs.end_visits()
            except Face3dError as error:
                self._input.refuse(str(error))
            except Exception as error:  # noqa: BLE001
                # One frame must not take the robot's eyes; but no track may keep a name past it.
                self._end_tracks()
                self._input.refuse(f"internal error: {error!r}")
                self._log.error(traceback.format_exc(), throttle_duration_sec=60.0)

    def _answer(self, arrival: Arrival) -> None:
        process = self.pipeline.process_still if self._in_force().stills else self.pipeline.process
        with self._feeding:
            self._last_frame, self.clock_offset = arrival.time, time.time() - arrival.frame.stamp
            faces = process(arrival.frame)
            self.enrolment.offer(self.pipeline.in_view)
        self._outputs.publish(arrival, faces)
        self._latencies.append(time.monotonic() - arrival.time)
        self._rate.tick()
        self._view.offer(arrival, faces)
        if self._in_force().refresh:
            self._to_refresh.put(faces)
        if self._trouble.is_due(arrival.frame, faces):
            self._to_examine.put((arrival.frame, faces))

    def _examine(self, stopping: Event) -> None:
        while not stopping.is_set():
            if seen := self._to_examine.take():
                self._trouble.see(*seen)

    def _refresh(self, stopping: Event) -> None:
        refresher = Refresher(self.pipeline)
        while not stopping.is_set():
            refresher.offer(self._to_refresh.take() or ())
