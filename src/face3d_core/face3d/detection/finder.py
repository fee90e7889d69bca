"""What every face detector gives the tracker."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

from face3d.detection.ruled_out import RuledOut
from face3d.frame import Array, Frame


class Proof(Enum):
    """What else must show a face before a detection counts."""

    NONE = auto()
    RELIEF_OR_PICTURE = auto()
    PICTURE = auto()


@dataclass(frozen=True, eq=False)
class Detection:
    pose: Array  # as in `Sample`, to within about 20 degrees and 2 cm; the tracker refines it
    score: float  # higher is more like a face
    needs: Proof = Proof.NONE
    origin: Array | None = None  # the place to rule out, should that proof fail


class Finder(Protocol):
    """May be called from several threads."""

    def find(
        self, frame: Frame, known: Sequence[Array] = (), ruled_out: RuledOut | None = None
    ) -> list[Detection]:
        """Faces in `frame`, real or printed. It may skip those at the `known` poses.

        In a video, it may also skip the places that are `ruled_out`, and add to them.
        """
