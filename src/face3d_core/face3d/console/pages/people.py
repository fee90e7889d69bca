"""People: everyone in the gallery, and the search for a name."""

import unicodedata
from contextlib import suppress

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from face3d.console.answers import page, paged
from face3d.console.desk import Desk
from face3d.enrolment.rating import rate
from face3d.errors import Face3dError
from face3d.gallery.names import name_key
from face3d.gallery.person import Person

_PAGE, _SUGGESTIONS = 30, 8


class People:
    def __init__(self, desk: Desk) -> None:
        self._gallery = desk.gallery
        self.routes = [Route("/", self._everyone), Route("/names", self._names)]

    def _everyone(self, request: Request) -> Response:
        everyone, search = self._gallery.people(), request.query_params.get("q", "").strip()
        found = _matching(everyone, search)
        shown, cards = paged(request, found, _PAGE), []
        for person in shown.items:
            rating = None
            # One damaged sample must not hide the page on which it can be mended.
            with suppress(Face3dError):
                rating = rate(self._gallery.sample_info(person.name))
            cards.append((person, rating))
        counts = {"everyone": len(everyone), "found": len(found)}
        return page(request, "people", cards=cards, shown=shown, search=search, **counts)

    def _names(self, request: Request) -> Response:
        found = _matching(self._gallery.people(), request.query_params.get("q", ""))
        return JSONResponse([person.name for person in found[:_SUGGESTIONS]])


def _matching(people: list[Person], search: str) -> list[Person]:
    if not (words := _bare(search).split()):
        return people
    names = (_bare(f"{person.name} {person.spoken}") for person in people)
    return [p for p, name in zip(people, names, strict=True) if all(w in name for w in words)]


def _bare(text: str) -> str:
    """Without case or accents, which few type into a search."""
    text = unicodedata.normalize("NFKD", name_key(text))
    return text if text.isascii() else "".join(c for c in text if not unicodedata.combining(c))
