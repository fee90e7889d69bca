"""Puts the pages together, and turns refusals into answers."""

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from face3d.console.answers import refusal
from face3d.console.desk import Desk
from face3d.console.pages.add import Add
from face3d.console.pages.backup import Backup
from face3d.console.pages.day import Day
from face3d.console.pages.live import Live
from face3d.console.pages.people import People
from face3d.console.pages.person import PersonPage
from face3d.console.pages.phone import Phone
from face3d.console.pages.progress import Progress
from face3d.console.pages.recent import Recent
from face3d.console.pages.review import Review
from face3d.errors import Face3dError

_PAGES = People, PersonPage, Backup, Add, Live, Recent, Review, Day, Phone, Progress


def make_app(desk: Desk) -> Starlette:
    static = Mount(
        "/static", StaticFiles(packages=[("face3d.console", "static")], follow_symlink=True)
    )
    routes = [route for kind in _PAGES for route in kind(desk).routes]
    errors = Face3dError, OSError, HTTPException, ClientDisconnect
    app = Starlette(routes=[*routes, static], exception_handlers=dict.fromkeys(errors, _refused))
    app.state.notices, app.state.lan, app.state.robot = {}, desk.running.lan, bool(desk.robot)
    return app


def _refused(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        answer = refusal(request, error.status_code, error.detail)
    else:
        answer = refusal(request, 400, str(error) or "the upload was cut off")
    if request.method == "POST":
        answer.headers["Connection"] = "close"  # so that the rest of an upload is not read
    return answer
