"""Judges how a camera is set up, from some seconds of a person who stands where people will."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from face3d.config import Config
from face3d.face import Face, Status
from face3d.frame import Frame
from face3d.gallery.store import Gallery
from face3d.geometry.rigid import view_angles
from face3d.matching.pictured import clearest
from face3d.matching.quality import POOR
from face3d.pipeline.pipeline import Pipeline
from face3d.pipeline.troubleshooter import Troubleshooter

_COARSEST = 0.005  # metres of face in a pixel, a little short of where names become rare
_NEAREST = 0.3  # metres
_MOST_YAW, _MOST_PITCH, _MOST_ROLL = 30.0, 25.0, 20.0  # degrees
_EDGE = 0.02  # of the picture's height, within which a face touches its top or bottom


@dataclass(frozen=True)
class Judgement:
    subject: str  # face, exposure, distance, angle or mount
    good: bool
    text: str  # what was measured and, unless it is good, what to change


@dataclass(frozen=True)
class _Look:
    fault: str | None  # of its picture
    distance: float
    pixel_size: float  # of the picture that would name it
    verified: bool
    fake: bool
    yaw: float
    pitch: float
    roll: float
    above: bool  # it touches the top of the picture
    below: bool


class Survey:
    """It goes by the nearest face of each frame, and by what holds for most of those."""

    def __init__(self, config: Config) -> None:
        self._pipeline = Pipeline(Gallery.in_memory(), config)
        self._trouble = Troubleshooter(config.sensor)
        self._looks: list[_Look] = []
        self.frames = 0

    def warm_up(self) -> None:
        self._pipeline.warm_up()

    def see(self, frame: Frame) -> None:
        faces = self._pipeline.process_still(frame)
        self._trouble.see(frame, faces)
        self._looks += [self._measure(frame, face) for face in faces[:1]]
        self.frames += 1

    def judgements(self) -> list[Judgement]:
        if cause := self._trouble.wrong_setting():
            return [Judgement("mount", False, cause)]
        seen = f"a face was in {len(self._looks)} of {self.frames} frames"
        if 4 * len(self._looks) <= self.frames:
            remedy = "stand before the camera, with your whole head in its view"
            return [Judgement("face", False, f"{seen}; {remedy}")]
        if self._mostly("fake"):
            return [Judgement("face", False, f"{seen}, but it is as flat as a picture")]
        judged = self._exposure(), self._distance(), self._angle(), self._mount()
        return [Judgement("face", True, seen), *judged]

    def _measure(self, frame: Frame, face: Face) -> _Look:
        pose, (_, top, _, height), rows = face.sample.pose, face.box, len(frame.depth)
        return _Look(
            self._trouble.image_fault(frame, face, POOR),
            math.hypot(*face.position),
            clearest(face.sample).pixel_size,
            face.verified or frame.colour is not None,  # colour alone never could be
            face.status is Status.FAKE,
            *view_angles(pose),
            roll=math.degrees(math.atan2(pose[0, 1], -pose[1, 1])),
            above=top < _EDGE * rows,
            below=top + height > (1 - _EDGE) * rows,
        )

    def _usual(self, field: str) -> float:
        return float(np.median([float(getattr(look, field)) for look in self._looks]))

    def _mostly(self, field: str) -> bool:
        return self._usual(field) > 0.5

    def _exposure(self) -> Judgement:
        faults = Counter(look.fault for look in self._looks if look.fault)
        if 2 * faults.total() > len(self._looks):
            return Judgement("exposure", False, faults.most_common(1)[0][0])
        return Judgement("exposure", True, "the face is well lit and sharp")

    def _distance(self) -> Judgement:
        distance = self._usual("distance")
        reach, remedy = distance * _COARSEST / self._usual("pixel_size"), None
        if distance > reach:
            remedy = f"that is too far for this camera's pixels: come within {reach:.1f} m"
        elif distance < _NEAREST:
            remedy = f"that is too near: keep at least {_NEAREST} m away"
        elif not self._mostly("verified"):
            remedy = "depth there is too poor to tell it from a picture: come closer"
        return _judged("distance", f"the face is {distance:.1f} m away", remedy)

    def _angle(self) -> Judgement:
        yaw, pitch, remedy = self._usual("yaw"), self._usual("pitch"), None
        side, height = "right" if yaw > 0 else "left", "below" if pitch > 0 else "above"
        if abs(pitch) > _MOST_PITCH:
            remedy = f"{'raise' if pitch > 0 else 'lower'} the camera, or stand further from it"
        elif abs(yaw) > _MOST_YAW:
            remedy = "put the camera where people look, such as beside the robot's screen"
        seen = f"{abs(yaw):.0f} degrees to its {side} and {abs(pitch):.0f} degrees {height}"
        return _judged("angle", f"the face is seen from {seen}", remedy)

    def _mount(self) -> Judgement:
        if abs(roll := self._usual("roll")) > _MOST_ROLL:
            return _judged(
                "mount", f"the face leans by {abs(roll):.0f} degrees", "level the camera"
            )
        if (above := self._mostly("above")) != self._mostly("below"):
            edge, way = ("top", "up") if above else ("bottom", "down")
            return _judged(
                "mount", f"the face is at the picture's {edge}", f"tilt the camera {way}"
            )
        return Judgement("mount", True, "the picture is upright, and holds the whole face")


def _judged(subject: str, seen: str, remedy: str | None) -> Judgement:
    return Judgement(subject, remedy is None, f"{seen}; {remedy}" if remedy else seen)
