"""The ROS4HRI topics of REP 155. This module needs hri_msgs, which is optional."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
from hri_msgs.msg import EngagementLevel, IdsList, IdsMatch, NormalizedRegionOfInterest2D
from sensor_msgs.msg import Image
from std_msgs.msg import Bool

from face3d.face import Face
from face3d.frame import Frame
from face3d.gallery.person import first_id
from face3d.pipeline.presence import believed
from face3d.views.annotated import picture_of
from face3d_common.messages import LATCHED, picture
from face3d_common.node import Face3dNode
from face3d_common.scope import Scope
from face3d_recognition.convert import face_id

_CROP = 128  # pixels a side
_ANONYMOUS = "anonymous_person_"  # by this prefix hri_person_manager knows an id that will not last
_VISITOR_CONFIDENCE = 0.6  # enough for that manager, but any node that knows a name outbids it

person_id = first_id  # of someone who was enrolled under this name


class _Person:
    """The topics of the person whom a face is linked to."""

    def __init__(self, node: Face3dNode, key: str) -> None:
        self.key, self._scope, space = key, Scope(node), f"/humans/persons/{key}"
        anonymous = self._scope.publisher(Bool, f"{space}/anonymous", LATCHED)
        anonymous.publish(Bool(data=key.startswith(_ANONYMOUS)))
        self._engagement = self._scope.publisher(EngagementLevel, f"{space}/engagement_status")

    def show(self, header: Any, engaged: bool) -> None:
        level = EngagementLevel.ENGAGED if engaged else EngagementLevel.DISENGAGED
        self._engagement.publish(EngagementLevel(header=header, level=level))

    def close(self, header: Any) -> None:
        self.show(header, False)
        self._scope.close()


@dataclass
class _Tracked:
    scope: Scope
    roi: Any
    cropped: Any
    person: _Person | None = None


class Humans:
    def __init__(self, scope: Scope, unverified: bool) -> None:
        self._node, self._unverified = scope.node, unverified
        self._ids = scope.publisher(IdsList, "/humans/faces/tracked", 1)
        self._matches = scope.publisher(IdsMatch, "/humans/candidate_matches")
        self._tracked: dict[str, _Tracked] = {}

    def publish(self, header: Any, frame: Frame | None, faces: Sequence[Face]) -> None:
        # A photo is not a human, and with no listener the topics of each face are wasted work.
        listened = self._ids.get_subscription_count() or self._matches.get_subscription_count()
        real = {
            face_id(face): face for face in faces if listened and believed(face, self._unverified)
        }
        for gone in self._tracked.keys() - real.keys():
            self._link(header, gone, "", 0.0)
            self._tracked.pop(gone).scope.close()
        for key, face in real.items():
            if key not in self._tracked:
                scope = Scope(self._node)
                self._tracked[key] = _Tracked(
                    scope,
                    scope.publisher(NormalizedRegionOfInterest2D, f"/humans/faces/{key}/roi"),
                    scope.publisher(Image, f"/humans/faces/{key}/cropped", 1),
                )
            if face.visitor:
                self._link(header, key, _ANONYMOUS + face.visitor, _VISITOR_CONFIDENCE)
            else:
                self._link(header, key, face.person_id, face.confidence)
            if frame is not None:
                _show(self._tracked[key], header, frame, face)
        if listened:
            self._ids.publish(IdsList(header=header, ids=list(real)))

    def _link(self, header: Any, face: str, person: str, confidence: float) -> None:
        tracked = self._tracked[face]
        if tracked.person and tracked.person.key != person:
            self._match(face, tracked.person.key, 0.0)  # which breaks the link
            tracked.person.close(header)
            tracked.person = None
        if person and not tracked.person:
            tracked.person = _Person(self._node, person)
            self._match(face, person, confidence)

    def _match(self, face: str, person: str, confidence: float) -> None:
        match = IdsMatch(id1=face, id1_type=IdsMatch.FACE, confidence=float(confidence))
        match.id2, match.id2_type = person, IdsMatch.PERSON
        self._matches.publish(match)


def _show(tracked: _Tracked, header: Any, frame: Frame, face: Face) -> None:
    if tracked.person:
        tracked.person.show(header, face.engaged)
    x, y, width, height = face.box
    rows, columns = frame.depth.shape
    edges = {
        "xmin": x / columns,
        "ymin": y / rows,
        "xmax": (x + width) / columns,
        "ymax": (y + height) / rows,
    }
    inside = {name: float(min(max(edge, 0), 1)) for name, edge in edges.items()}
    tracked.roi.publish(NormalizedRegionOfInterest2D(header=header, c=1.0, **inside))
    if tracked.cropped.get_subscription_count():
        side = max(width, height)
        crop = frame.crop((x + (width - side) // 2, y + (height - side) // 2, side, side))
        if crop.depth.size:
            square = cv2.resize(picture_of(crop, crop), (_CROP, _CROP))
            tracked.cropped.publish(picture(square, header))
