"""One person: their samples, and all that can be changed about them.

Addresses hold the id, which survives a rename. Each form changes one thing, so that a page that
has been open for long undoes nobody else's change.
"""

import threading
from collections.abc import Callable

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from face3d.console.answers import done, page, picture
from face3d.console.desk import Desk
from face3d.console.forms import Form, posted
from face3d.enrolment.merging import merge
from face3d.enrolment.rating import rate
from face3d.errors import Face3dError
from face3d.gallery.expiry import parse_expiry
from face3d.gallery.person import Person
from face3d.gallery.store import SampleInfo
from face3d.geometry.rigid import view_angles
from face3d.views.visit import thumbnail

_SIDE = 256  # pixels


class PersonPage:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._gallery = desk, desk.gallery
        self._changing = threading.Lock()
        self.routes = [
            Route("/people/{id}", self._show),
            Route("/people/{id}/picture", self._picture),
            Route("/people/{id}/samples/{sample:int}/picture", self._picture),
            self._change("/people/{id}/samples/{sample:int}/drop", self._drop),
            self._change("/people/{id}/name", self._rename),
            self._change("/people/{id}/spoken", self._set_spoken),
            self._change("/people/{id}/expiry", self._set_expiry),
            posted("/people/{id}/merge", self._find_other),
            Route("/people/{id}/merge/{into}", self._ask_to_merge),
            self._change("/people/{id}/merge/{into}", self._merge),
            Route("/people/{id}/remove", self._ask_to_remove),
            self._change("/people/{id}/remove", self._remove),
        ]

    def _change(self, path: str, handle: Callable[[Request, Form], Response]) -> Route:
        """The gallery is changed by name, so no browser may rename between look-up and change."""

        def in_turn(request: Request, form: Form) -> Response:
            with self._changing:
                return handle(request, form)

        return posted(path, in_turn)

    def _person(self, request: Request, key: str = "id") -> Person:
        if (person := self._gallery.by_id(request.path_params[key])) is None:
            raise HTTPException(404, "this person is no longer in the gallery")
        return person

    def _show(self, request: Request) -> Response:
        person = self._person(request)
        infos = self._gallery.sample_info(person.name)
        samples = [(info, round(view_angles(info.pose)[0])) for info in infos]
        return page(request, "person", person=person, samples=samples, rating=rate(infos))

    def _picture(self, request: Request) -> Response:
        """Drawn anew each time, so that there is no cache to outlive a removal."""
        name, wanted = self._person(request).name, request.path_params.get("sample")
        infos = [info for info in self._gallery.sample_info(name) if wanted in (None, info.id)]
        for info in sorted(infos, key=_as_portrait):
            for sample in self._gallery.samples(name, info.id).values():
                return picture(thumbnail(sample, _SIDE))
        raise HTTPException(404, "there is no such picture")

    def _drop(self, request: Request, _: Form) -> Response:
        person, sample = self._person(request), request.path_params["sample"]
        samples = [info.id for info in self._gallery.sample_info(person.name)]
        if sample not in samples:
            raise Face3dError("that sample is gone already")
        if len(samples) == 1:
            raise Face3dError("that is their last sample; remove the person instead")
        self._gallery.remove_sample(sample)
        return done(request, f"/people/{person.id}", "The sample was dropped.")

    def _rename(self, request: Request, form: Form) -> Response:
        person = self._person(request)
        self._gallery.rename(person.name, form.get("name", ""))
        return done(request, f"/people/{person.id}", "The name was changed.")

    def _set_spoken(self, request: Request, form: Form) -> Response:
        person = self._person(request)
        self._gallery.set_spoken(person.name, form.get("spoken", ""))
        return done(request, f"/people/{person.id}", "The spoken name was saved.")

    def _set_expiry(self, request: Request, form: Form) -> Response:
        person = self._person(request)
        self._gallery.set_expiry(person.name, parse_expiry(form.get("expires", "")))
        return done(request, f"/people/{person.id}", "The expiry was saved.")

    def _find_other(self, request: Request, form: Form) -> Response:
        person, name = self._person(request), form.get("into", "")
        if (into := self._gallery.person(name)) is None:
            raise Face3dError(f"there is nobody called “{name}” in the gallery")
        if into == person:
            raise Face3dError("that is the same person; name the other one")
        return done(request, f"/people/{person.id}/merge/{into.id}")

    def _ask_to_merge(self, request: Request) -> Response:
        person, into = self._person(request), self._person(request, "into")
        return page(request, "merge", person=person, into=into)

    def _merge(self, request: Request, form: Form) -> Response:
        person, into = self._person(request), self._person(request, "into")
        kept = merge(self._desk.pipeline(), person.name, into.name, "force" in form)
        return done(request, f"/people/{kept.id}", f"{person.name} was merged into {kept.name}.")

    def _ask_to_remove(self, request: Request) -> Response:
        person = self._person(request)
        return page(request, "remove", person=person, stamp=self._stamp(person))

    def _remove(self, request: Request, form: Form) -> Response:
        person = self._person(request)
        if form.get("stamp") != self._stamp(person):
            raise Face3dError("their samples have changed meanwhile; open this page again")
        self._gallery.remove(person.name)
        return done(request, "/", f"{person.name} was removed.")

    def _stamp(self, person: Person) -> str:
        return str(self._gallery.stamps().get(person.name))


def _as_portrait(info: SampleInfo) -> float:
    """Lower is better. People know each other by a photo, even one that is somewhat turned."""
    return sum(map(abs, view_angles(info.pose))) - 30 * info.is_photo
