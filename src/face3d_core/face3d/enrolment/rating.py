"""How good a person's enrolment is, and what to add. It reads no pixels, so it costs little."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum

from face3d.gallery.store import SampleInfo
from face3d.geometry.rigid import view_angles
from face3d.matching.pictured import BESIDE
from face3d.matching.quality import Flaw

_FRONT, _SIDE = 25.0, 15.0  # degrees: within the first is a front view, beyond the second a side
_FEWEST, _NARROWEST = 3, 20.0  # fewer samples, or all within so many degrees, are a thin enrolment
_COARSEST = 0.0045  # metres of face in a pixel
_OLDEST = timedelta(days=2 * 365)


class Grade(StrEnum):
    WEAK = "weak"  # they will often go unnamed
    FAIR = "fair"  # they will be named, though less surely than they could be
    GOOD = "good"


@dataclass(frozen=True)
class Rating:
    grade: Grade
    advice: tuple[str, ...]  # what is lacking and what to add, worst first; none if it is good


def rate(samples: Sequence[SampleInfo], flaw: Flaw | None = None) -> Rating:
    """`flaw` is what even the best of their pictures suffers from, if that is known."""
    # Depth alone says little about who someone is, so beside pictures it does not count.
    pictured = [sample for sample in samples if sample.has_intensity or sample.is_photo]
    weak = [*_faults(pictured or samples)] if samples else ["there is no sample; enrol them again"]
    if samples and not pictured:
        weak.insert(0, "there is depth alone; enrol them again with infrared or colour")
    if flaw:
        weak.insert(0, f"in every sample {flaw}, and enrol them again")
    fair = [] if weak else [*_gaps(pictured)]
    return Rating(Grade.WEAK if weak else Grade.FAIR if fair else Grade.GOOD, (*weak, *fair))


def _faults(samples: Sequence[SampleInfo]) -> Iterator[str]:
    views = [view_angles(sample.pose) for sample in samples]
    if all(max(map(abs, view)) > _FRONT for view in views):
        yield "the face is never seen from the front; add a look straight at the camera"
    if min(sample.pixel_size for sample in samples) > _COARSEST:
        yield "every sample was taken from too far away; add a head turn from nearer the camera"
    yaws = [yaw for yaw, _ in views]
    if len(samples) < _FEWEST or max(yaws) - min(yaws) < _NARROWEST:
        yield "the enrolment is thin; add a head turn, or photos from either side"


def _gaps(samples: Sequence[SampleInfo]) -> Iterator[str]:
    yaws = [view_angles(sample.pose)[0] for sample in samples]
    for side, furthest in (("left", max(yaws)), ("right", -min(yaws))):
        if furthest < _SIDE:
            yield f"one side is missing; add a turn of the head to their {side}"
    if all(sample.is_photo and not sample.label.endswith(BESIDE) for sample in samples):
        yield "there are only photos; add a head turn before the robot's own camera"
    newest = max(datetime.fromisoformat(sample.added).astimezone(UTC) for sample in samples)
    if datetime.now(UTC) - newest > _OLDEST:
        yield f"the newest sample is from {newest.year}; add a new head turn"
