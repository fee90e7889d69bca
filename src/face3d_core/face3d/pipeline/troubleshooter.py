"""Says why a camera's frames show no face, or nothing to name one by, and what mends that."""

import math
from collections import Counter, deque
from collections.abc import Sequence

import numpy as np

from face3d.config.sensor import SensorSettings
from face3d.face import Face
from face3d.frame import Frame
from face3d.matching.pictured import clearest
from face3d.matching.quality import UNUSABLE, flaw_of
from face3d.pipeline.wrong_setting import ROLLS, UNITS, Correction, clear_face, correction_for
from face3d.registration.size import face_size

_FIRST_PERIOD, _PERIOD, _FACE_PERIOD = 0.1, 4.0, 0.5  # seconds between looks; the first doubles
_FEWEST_SIZES, _MOST_SIZES, _USUAL_SIZES = 4, 12, (0.88, 1.2)  # tracks; against the mean face
_FRONTAL = 0.85  # the cosine of the widest view from which a size is taken


class Troubleshooter:
    """Watches one camera. It stops trying other settings once it has seen a face with these."""

    def __init__(self, sensor: SensorSettings) -> None:
        self._sensor = sensor
        # Metres are what our driver sends after it has read a source in its own unit.
        metres = sensor.metres_per_unit or 1.0
        self._unit = round(metres * 1000, 6) if metres < 1 else 1.0
        self._proved = self._has_depth = False
        self._looks, self._looked, self._judged = 0, -math.inf, -math.inf
        self._votes: Counter[Correction] = Counter()
        self._images: deque[str | None] = deque(maxlen=5)  # the faults of the last looks at a face
        self._sizes: dict[int, float] = {}  # of the last faces, by track
        self.cause: str | None = None  # that of an image stands until the next face is seen

    def is_due(self, frame: Frame, faces: Sequence[Face]) -> bool:
        """Whether `see` would look at this frame. It costs nothing, and any thread may ask."""
        return frame.colour is None and (self._may_try(frame) or self._may_judge(frame, faces))

    def see(self, frame: Frame, faces: Sequence[Face]) -> None:
        if not self.is_due(frame, faces):
            return
        self._proved |= any(face.name for face in faces)
        if self._may_try(frame):
            self._looked = frame.stamp
            self._try_settings(frame, faces)
        if self._may_judge(frame, faces):
            self._judged = frame.stamp
            self._images.append(self.image_fault(frame, faces[0]))
            if faces[0].verified and faces[0].sample.view[2] > _FRONTAL:
                self._sizes[faces[0].track] = face_size(faces[0].sample)
                self._sizes = dict([*self._sizes.items()][-_MOST_SIZES:])
        self.cause = self.wrong_setting() or self._image() or self._scale()

    def _may_try(self, frame: Frame) -> bool:
        period = min(_FIRST_PERIOD * 2 ** min(self._looks, 9), _PERIOD)
        return not (self._proved or 0 <= frame.stamp - self._looked < period)

    def _may_judge(self, frame: Frame, faces: Sequence[Face]) -> bool:
        return bool(faces) and not 0 <= frame.stamp - self._judged < _FACE_PERIOD

    def _try_settings(self, frame: Frame, faces: Sequence[Face]) -> None:
        self._looks += 1
        self._has_depth |= bool(frame.depth.any())
        self._proved = clear_face(frame) is not None
        seen = (vote.roll for vote in self._votes if vote.roll)
        also_roll = next(seen, ROLLS[(self._looks - 1) % len(ROLLS)])
        if not (self._proved or faces) and (found := correction_for(frame, self._unit, also_roll)):
            self._votes[found] += 1

    def wrong_setting(self) -> str | None:
        """The unit or mount that hides every face, if there is one."""
        if self._proved or not self._looks:
            return None
        if not self._has_depth:
            return (
                "no pixel has a depth from 0.05 to 30 m; uncover the camera, "
                f"or correct sensor.unit, which is {self._sensor.unit}"
            )
        if self._votes.total() < (1 if self._looks <= 2 else 2):  # in many looks, one may be chance
            return None
        ((roll, unit), _), causes, remedies = self._votes.most_common(1)[0], [], []
        if roll:
            causes.append(f"the camera is {'upside down' if roll == 180 else 'on its side'}")
            remedies.append(f"sensor.roll={(self._sensor.roll + roll) % 360}")
        if unit != self._unit:
            near = [f" or {other:g}" for other in UNITS if 0 < abs(math.log(other / unit)) < 0.3]
            causes.append(f"its depth counts in units of {unit:g}{''.join(near)} mm")
            remedies.append(f"sensor.unit={unit:g}mm")
        return f"a face shows only if {' and '.join(causes)}; set {' and '.join(remedies)}"

    def _image(self) -> str | None:
        fault, count = next(iter(Counter(self._images).most_common(1)), (None, 0))
        return fault if 2 * count > len(self._images) else None

    def _scale(self) -> str | None:
        if len(self._sizes) < _FEWEST_SIZES:
            return None
        size = float(np.median([*self._sizes.values()]))
        if _USUAL_SIZES[0] < size < _USUAL_SIZES[1]:
            return None
        return (
            f"everyone's face measures {size:.0%} of the usual size, so the stated focal length is "
            f"probably too {'long' if size < 1 else 'short'}; calibrate the camera"
        )

    def image_fault(self, frame: Frame, face: Face, above: float = UNUSABLE) -> str | None:
        """What is wrong with the images of this face, unless one of them is good."""
        if frame.intensity is None and frame.picture is None and frame.colour is None:
            return self._depth_alone(face)
        if face.name:
            return None
        look = clearest(face.sample)
        if look.frame.intensity is None and not look.is_photo:
            return "the picture does not show the face; add light, or check /tf_static"
        return flaw_of(look, above)

    def _depth_alone(self, face: Face) -> str | None:
        cause = "there is depth alone, which names few people"
        for key in ("intensity", "color"):
            if getattr(self._sensor, key) == "ignore":
                return None if face.name else f"{cause}; sensor.{key} is set to ignore"
        return (
            f"{cause}; switch on the camera's infrared or colour, and if that is not found, "
            "set sensor.intensity_topic or sensor.color_topic"
        )
