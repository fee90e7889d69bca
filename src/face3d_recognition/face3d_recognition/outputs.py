"""What the recogniser publishes for each frame."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec

from tf2_msgs.msg import TFMessage

from face3d.face import Face
from face3d.pipeline.presence import Event, Presence
from face3d_common.scope import Scope
from face3d_msgs.msg import PersonEvent, RecognitionResult
from face3d_recognition.convert import face_message, face_transform, pose_message
from face3d_recognition.frame_input import Arrival
from face3d_recognition.placing.target_frame import TargetFrame, Viewpoint
from face3d_recognition.settings import RecognizerSettings


class Outputs:
    def __init__(self, scope: Scope, in_force: Callable[[], RecognizerSettings]) -> None:
        self._in_force, settings = in_force, in_force()
        self._results = scope.publisher(RecognitionResult, "face3d/results", 30)
        self._events = scope.publisher(PersonEvent, "face3d/events", 50)
        self._tf = scope.publisher(TFMessage, "/tf", 100) if settings.tf else None
        self._humans = None
        if settings.humans and find_spec("hri_msgs"):
            from face3d_recognition.humans import Humans

            self._humans = Humans(scope, settings.unverified)
        self._target = TargetFrame(scope, settings.target_frame) if settings.target_frame else None
        self._presence = Presence(settings.absence, settings.unverified)
        self._last: Viewpoint | None = None  # until the stream has stopped

    @property
    def problem(self) -> str | None:
        return self._target.problem if self._target else None

    def activate(self, scope: Scope) -> None:
        scope.cleanup.callback(self.end_visits)
        if self._target:
            self._target.activate(scope)

    def publish(self, arrival: Arrival, faces: Sequence[Face]) -> None:
        header, frame = arrival.header, arrival.frame
        self._last = viewpoint = (
            self._target.viewpoint(arrival) if self._target else Viewpoint(header)
        )
        result = RecognitionResult(
            header=viewpoint.header,
            faces=[face_message(face, viewpoint) for face in faces],
            image_size=frame.depth.shape[::-1],
        )
        if self._target:
            result.camera_pose = pose_message(viewpoint.pose)
        self._results.publish(result)
        self._presence.absence = self._in_force().absence
        self._announce(self._presence.update(faces, frame.stamp), viewpoint)
        if self._tf and faces and header.frame_id and self._tf.get_subscription_count():
            self._tf.publish(TFMessage(transforms=[face_transform(f, header) for f in faces]))
        if self._humans:
            self._humans.publish(header, frame, faces)

    def end_visits(self) -> None:
        """The frames have stopped, so nobody is known to be there."""
        if self._last is not None:
            self._announce(self._presence.clear(), self._last)
            if self._humans:
                self._humans.publish(self._last.header, None, ())
            self._last = None

    def _announce(self, events: list[Event], viewpoint: Viewpoint) -> None:
        for event in events:
            face = face_message(event.face, viewpoint)
            self._events.publish(
                PersonEvent(header=viewpoint.header, event=event.kind, name=event.name, face=face)
            )
