"""What the tracker makes of one face in one frame, and how it comes by that."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from face3d.frame import Array, Frame, Sample
from face3d.photos.shapes import PhotoFace
from face3d.registration.mean_face import head_centre
from face3d.tracking.imprint import Imprint
from face3d.tracking.liveness import Relief

_WHOLE = 0.7  # the least coverage of a face that nothing hides


@dataclass(frozen=True, eq=False)
class Sighting:
    """A registered face in one frame."""

    sample: Sample
    shape: Array  # as in `Fit`
    coverage: float
    relief: Relief
    photo: PhotoFace | None = None  # in a colour frame
    imprint: Imprint | None = None  # that it was followed by
    unchanged: bool = False  # it is plainly the nameable face of the sighting before

    @property
    def whole(self) -> bool:
        return self.coverage >= _WHOLE

    @property
    def nameable(self) -> bool:
        """Colour alone cannot tell a face from a picture, so its names are given as unverified."""
        return self.relief.real or self.photo is not None

    @cached_property
    def centre(self) -> Array:
        return head_centre(self.sample.pose)


class Sight(Protocol):
    """Finds and follows faces in one kind of frame."""

    drifts: bool  # it can follow what is no face, so each search has to find every face anew

    def find(
        self, frame: Frame, known: Sequence[Sighting], most: int | None
    ) -> Iterable[Sighting | None]:
        """The faces that are not `known`. With no `most`, the frame is a still."""

    def follow(self, frame: Frame, last: Sighting, start: Array) -> Sighting | None:
        """The face of `last`, which is now about at the pose `start`."""

    def change(self, before: Sample, now: Sample) -> float:
        """How far the likeness of two looks in a row falls short of what is usual for one face."""
