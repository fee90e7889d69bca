"""What is remembered of one run of a track: a stretch in which it surely showed one face."""

import math
from collections.abc import Sequence
from dataclasses import replace

from face3d.face import Candidate, Face, Status
from face3d.frame import Array, Sample
from face3d.gallery.person import Person
from face3d.pipeline.looks import Looks, size_of
from face3d.pipeline.names import Successor, followed


class Run:
    def __init__(self, number: int, face: Face) -> None:
        self.number = number  # the tracker's
        self.face = face  # the most telling one
        self.frames = 0
        self.kept = Looks()  # until the run is over
        self._archived: list[Sample] = []  # from then on
        self.size = 0  # of the archived looks, in bytes
        self.judged: Sample | None = None  # the last look that a check took in
        self.person_id = ""  # whom it was named or enrolled as
        self.former_id = ""  # of that person, if they were merged into another meanwhile
        self.fits: dict[str, Candidate] = {}  # the people whom it may show; it goes when they do
        self.visitor = ""
        self.signed: Sequence[Sample] = ()  # the good looks that `signature` is made of
        self.signature: Array | None = None
        self.doubted: float | None = None  # since when good looks have earned no name
        self._rank = -1.0, False, 0.0

    @property
    def rank(self) -> float:
        """How much its face tells."""
        return self._rank[0]

    def looks(self) -> list[Sample]:
        """Of the whole face. Whether they have flaws is not known."""
        return self._archived or self.kept.all(self.face.sample, *self.signed)

    def archive(self, shown: Sample, looks: list[Sample]) -> None:
        """Hold these looks from now on, and no others."""
        self.face, self._archived = replace(self.face, sample=shown), looks
        self.kept, self.signed, self.judged = Looks(), (), None
        self.size = sum(map(size_of, {shown, *looks}))

    def show(self, face: Face, look: Sample, good: bool) -> None:
        """Keep `face` if it tells more than the one so far. Its status rests on `look`."""
        told = 1 + bool(face.visitor) + 2 * bool(face.name) if look is self.judged else 0
        rank = told + face.verified / 2, good, look.view[2] / look.pixel_size
        if rank > self._rank:
            self.face, self._rank = replace(face, sample=look), rank

    def show_as(self, person: Person) -> None:
        reason = "the face was enrolled from this visit"
        face = replace(self.face, status=Status.RECOGNIZED, visitor="", reason=reason)
        self.face, self._rank = _named(face, person), (math.inf, True, 0.0)

    def contradicts(self, face: Face) -> bool:
        """Whether a check says that this is no longer the person whom it was named as."""
        other = face.status is Status.UNKNOWN or face.person_id not in ("", self.person_id)
        return bool(self.person_id) and other

    def follow(self, successor: Successor) -> bool:
        """Take in a change to the gallery. False if someone whom it may show has been erased."""
        fits = followed(self.fits.values(), successor)
        if not all(map(successor, self.fits.values())):
            return False
        face = replace(self.face, candidates=tuple(followed(self.face.candidates, successor)))
        if face.name in self.fits and (person := successor(self.fits[face.name])):
            face = _named(face, person)
            if person.id != self.person_id:
                self.former_id, self.person_id = self.person_id, person.id
        self.face, self.fits = face, {fit.name: fit for fit in fits}
        return True


def _named(face: Face, person: Person) -> Face:
    return replace(face, name=person.name, spoken=person.said, person_id=person.id)
