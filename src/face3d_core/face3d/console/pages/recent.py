"""Recent: the last visits, which only the recogniser's memory holds."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from face3d.console.answers import done, page
from face3d.console.desk import Desk
from face3d.console.forms import Form, naming_in, posted
from face3d.console.words import saved
from face3d.errors import Face3dError


class Recent:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self.routes = [
            Route("/recent", self._list),
            Route("/recent/{id}", self._explain),
            posted("/recent/{id}", self._name),
        ]

    def _list(self, request: Request) -> Response:
        try:
            visits, trouble = self._desk.require_robot().visits(), ""
        except Face3dError as error:
            visits, trouble = [], str(error)
        return page(request, "recent", visits=visits, trouble=trouble)

    def _explain(self, request: Request) -> Response:
        why = self._desk.require_robot().explain(request.path_params["id"])
        return page(request, "why", why=why)

    def _name(self, request: Request, form: Form) -> Response:
        naming = naming_in(form)
        stored = self._desk.require_robot().enrol_visit(request.path_params["id"], naming)
        return done(request, "/recent", saved(self._desk.gallery, naming, stored))
