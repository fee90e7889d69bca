"""What flows out of the pipeline: one `Face` for each face in a frame."""

from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from face3d.frame import Array, Box, Sample

# What a method derives from one person's samples. It is a cache: the samples can rebuild it.
# "descriptor" is a float32 vector of fixed length; its product with a query shortlists people.
# A method that tells a person's looks apart gives one such row for each.
Template = dict[str, Array]


class Status(StrEnum):
    RECOGNIZED = "recognized"
    UNCERTAIN = "uncertain"  # several people fit, or the look is too poor to tell
    UNKNOWN = "unknown"  # a good look fits nobody
    FAKE = "fake"


@dataclass(frozen=True)
class Candidate:
    """How well an enrolled person fits a face."""

    name: str
    score: float  # natural-log likelihood ratio: this person against someone else
    cues: dict[str, float] = field(default_factory=dict)  # the parts of the score, by cue
    sample: int | None = None  # gallery id of the person's sample that fits best


@dataclass(frozen=True, eq=False)
class Face:
    track: int
    status: Status
    name: str | None  # only when recognized
    confidence: float  # 0-1, that the best candidate is this person
    verified: bool  # depth showed a real face
    candidates: tuple[Candidate, ...]  # the best few, best first, whatever the status
    box: Box  # in the upright frame
    pose: Array  # 4x4, face coordinates (see `Sample`) to the sensor's optical frame
    sample: Sample  # this frame's pixels of the face
    threshold: float  # the score that a name needed, given the gallery's size
    reason: str  # why it has this status, in words
    person_id: str = ""  # only when recognized; it survives a rename
    spoken: str = ""  # likewise: what a voice should call them
    former_id: str = ""  # their id before they were merged into another person, while in view
    visitor: str = ""  # the id of a real face that has no name, the same when it comes back
    # Of the head against the camera, in metres a second along the axes of `pose`.
    velocity: Array = field(default_factory=lambda: np.zeros(3))
    engaged: bool = False  # it is real, near, turned to the camera, and not walking past

    @property
    def position(self) -> Array:
        """The nose tip in the sensor's optical frame, in metres."""
        return self.pose[:3, 3]
