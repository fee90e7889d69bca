"""What the recogniser publishes for each frame."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from tf2_msgs.msg import TFMessage

from face3d.face import Face
from face3d.pipeline.presence import Event, Presence
from face3d_common.node import Face3dNode
from face3d_msgs.msg import PersonEvent, RecognitionResult
from face3d_recognition.convert import face_message, face_transform
from face3d_recognition.frame_input import Arrival


class Outputs:
    def __init__(
        self, node: Face3dNode, absence: float, unverified: bool, tf: bool, humans: bool
    ) -> None:
        self._results = node.publisher(RecognitionResult, "face3d/results", 30)
        self._events = node.publisher(PersonEvent, "face3d/events", 50)
        self._tf = node.publisher(TFMessage, "/tf", 100) if tf else None
        self._humans = None
        if humans and find_spec("hri_msgs"):
            from face3d_recognition.humans import Humans

            self._humans = Humans(node, unverified)
        self._presence = Presence(absence, unverified)
        self._header: Any = None  # of the last frame, until the stream has stopped

    def publish(self, arrival: Arrival, faces: Sequence[Face]) -> None:
        self._header = header = arrival.header
        self._results.publish(
            RecognitionResult(header=header, faces=list(map(face_message, faces)))
        )
        self._announce(self._presence.update(faces, arrival.frame.stamp))
        if self._tf and faces and header.frame_id and self._tf.get_subscription_count():
            self._tf.publish(TFMessage(transforms=[face_transform(f, header) for f in faces]))
        if self._humans:
            self._humans.publish(header, arrival.frame, faces)

    def end_visits(self) -> None:
        """The frames have stopped, so nobody is known to be there."""
        if self._header is not None:
            self._announce(self._presence.clear())
            if self._humans:
                self._humans.publish(self._header, None, ())
            self._header = None

    def _announce(self, events: list[Event]) -> None:
        for event in events:
            face = face_message(event.face)
            self._events.publish(
                PersonEvent(header=self._header, event=event.kind, name=event.name, face=face)
            )
