"""Who was enrolled at one revision of the gallery, and who the candidates of an earlier one are."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from face3d.face import Candidate
from face3d.gallery.person import Person
from face3d.gallery.store import Gallery

Successor = Callable[[Candidate], Person | None]


class Names:
    def __init__(self, gallery: Gallery) -> None:
        self._gallery = gallery
        self.revision = gallery.revision  # read first, so that a change meanwhile is noticed later
        stamped = gallery.stamped()
        self.people = {person.name: person for person, _ in stamped}
        self._stamps = {person.name: stamp for person, stamp in stamped}

    def lacks_someone_of(self, before: "Names") -> bool:
        ids = {person.id for person in self.people.values()}
        return any(person.id not in ids for person in before.people.values())

    def successor(self, before: "Names", candidate: Candidate) -> Person | None:
        """Who now has the sample that a face was matched by. A rename or a merge keeps it."""
        name: str | None = candidate.name
        if self._stamps.get(candidate.name, -1) != before._stamps.get(candidate.name):
            name = None if candidate.sample is None else self._gallery.owner(candidate.sample)
        return self.people.get(name or "")


def followed(candidates: Iterable[Candidate], successor: Successor) -> list[Candidate]:
    """Those who are still enrolled, under the names that they have now, and each only once."""
    left: dict[str, Candidate] = {}
    for candidate in candidates:
        if (person := successor(candidate)) is not None:
            left.setdefault(person.name, replace(candidate, name=person.name))
    return list(left.values())
