"""The ROS4HRI topics of REP 155. This module needs hri_msgs, which is optional."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
from hri_msgs.msg import IdsList, IdsMatch, NormalizedRegionOfInterest2D
from sensor_msgs.msg import Image

from face3d.face import Face
from face3d.frame import Frame
from face3d.gallery.names import name_key
from face3d.pipeline.presence import believed
from face3d.views.annotated import picture_of
from face3d_common.messages import picture
from face3d_common.scope import Scope
from face3d_recognition.convert import face_id

_CROP = 128  # pixels a side


def person_id(name: str) -> str:
    """Stable, and not a name, as REP 155 asks."""
    return "p" + hashlib.sha256(name_key(name).encode()).hexdigest()[:11]


@dataclass
class _Tracked:
    scope: Scope
    roi: Any
    cropped: Any
    person: str | None = None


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
            self._link(gone, None, 0.0)
            self._tracked.pop(gone).scope.close()
        for key, face in real.items():
            if key not in self._tracked:
                scope = Scope(self._node)
                self._tracked[key] = _Tracked(
                    scope,
                    scope.publisher(NormalizedRegionOfInterest2D, f"/humans/faces/{key}/roi"),
                    scope.publisher(Image, f"/humans/faces/{key}/cropped", 1),
                )
            self._link(key, face.name and person_id(face.name), face.confidence)
            if frame is not None:
                _show(self._tracked[key], header, frame, face)
        if listened:
            self._ids.publish(IdsList(header=header, ids=list(real)))

    def _link(self, face: str, person: str | None, confidence: float) -> None:
        tracked = self._tracked[face]
        if person == tracked.person:
            return
        # A confidence of 0 breaks the old link.
        for other, weight in ((tracked.person, 0.0), (person, float(confidence))):
            if other:
                match = IdsMatch(id1=face, id1_type=IdsMatch.FACE, confidence=weight)
                match.id2, match.id2_type = other, IdsMatch.PERSON
                self._matches.publish(match)
        tracked.person = person


def _show(tracked: _Tracked, header: Any, frame: Frame, face: Face) -> None:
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
