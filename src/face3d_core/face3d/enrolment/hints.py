"""What a person who is being enrolled should do next."""

from collections import Counter
from collections.abc import Sequence
from enum import StrEnum

from face3d.errors import Face3dError
from face3d.frame import Sample
from face3d.matching.pictured import clearest
from face3d.matching.quality import Flaw, flaw_of
from face3d.tracking.sighting import Sighting

_COARSEST, _COARSEST_PHOTO = 0.006, 0.003  # metres of face in a pixel
_IN_THE_PHOTO = 0.9  # of a face's features
_NEAREST = 0.22  # metres
_BYSTANDER = 1.6  # a second face this many times further off is not the one meant


class Hint(StrEnum):
    NO_FACE = "no face is in view"
    TWO_FACES = "two faces are in view; only one may be"
    LOST = "the chosen face is no longer in view"
    FAKE = "that is a picture, not a face"
    CLOSER = "come closer"
    FURTHER = "move back a little"
    HIDDEN = "show your whole face"
    DARK = Flaw.DARK
    SATURATED = Flaw.SATURATED
    NOISY = Flaw.NOISY
    COVERED = Flaw.COVERED
    BLURRED = Flaw.BLURRED
    LOOK_AHEAD = "look at the camera"
    TURN_LEFT = "turn your head to your left"
    TURN_RIGHT = "turn your head to your right"
    DONE = "done"

    @property
    def code(self) -> str:
        """For programs and translations: it stays the same when the text changes."""
        return self.name.lower()


class Obstructed(Face3dError):
    """An enrolment failed for a reason that the person can do something about."""

    def __init__(self, what: str, hint: Hint) -> None:
        super().__init__(what, hint)
        self.hint = hint

    def __str__(self) -> str:
        return ": ".join(self.args)


def main_obstacle(counts: Counter[Hint]) -> Hint:
    """The one that stood in the way most often, while there was a face at all."""
    return next(
        (hint for hint, _ in counts.most_common() if hint is not Hint.NO_FACE), Hint.NO_FACE
    )


def obstacle(sightings: Sequence[Sighting]) -> Hint | None:
    """Why the first of these faces, nearest first, is not one to enrol from; None if it is."""
    if not sightings:
        return Hint.NO_FACE
    first = sightings[0]
    # A face that a photo's edge cuts through is not the one meant.
    others = [each for each in sightings[1:] if each.photo is None or each.coverage > _IN_THE_PHOTO]
    if others and others[0].centre[2] < _BYSTANDER * first.centre[2]:
        return Hint.TWO_FACES
    if first.relief.flat:
        return Hint.FAKE
    whole = first.whole if first.photo is None else first.coverage > _IN_THE_PHOTO
    return shortcoming(first.sample) or (None if whole and first.nameable else Hint.HIDDEN)


def shortcoming(look: Sample) -> Hint | None:
    """Why a look at a whole, real face is not one to enrol from; None if it is."""
    if look.pixel_size > (_COARSEST_PHOTO if look.is_photo else _COARSEST):
        return Hint.CLOSER
    if not look.is_photo and look.pose[2, 3] < _NEAREST:
        return Hint.FURTHER
    return Hint(flaw) if (flaw := flaw_of(clearest(look))) else None
