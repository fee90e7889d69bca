"""Which looks may be stored for a face that was chosen among others."""

from collections.abc import Sequence

from face3d.enrolment.identity import Judge
from face3d.frame import Sample


def shown_same(
    judge: Judge, proof: Sequence[Sample], groups: Sequence[Sequence[Sample]]
) -> list[Sample]:
    """The looks of those `groups` that show the face of `proof`, as surely as a name needs.

    Neither a track nor a visitor's id proves it: two people can change places, or look alike.
    """
    if not groups:
        return []
    faces = judge.method.grouped([proof, *groups], judge.threshold)
    same = set(next(face for face in faces if proof[0] in face))
    return [look for group in groups for look in group if look in same]
