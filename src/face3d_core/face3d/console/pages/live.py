"""Live: the robot's picture, and the faces in it.

The page asks for one picture at a time. One that is slow, hidden or closed simply stops asking,
so nothing queues up for it.
"""

from dataclasses import asdict
from pathlib import Path

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from face3d.console.answers import data_address, page
from face3d.console.desk import Desk
from face3d.console.forms import Form, naming_in, posted
from face3d.console.tasks import Task
from face3d.console.words import saved, sentence


class Live:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self.routes = [
            Route("/live", self._show),
            Route("/live/view/{after:int}", self._view),
            posted("/live/pause", self._pause),
            posted("/live/name", self._name),
        ]

    def _show(self, request: Request) -> Response:
        return page(request, "live")

    def _view(self, request: Request) -> Response:
        view = self._desk.require_robot().view(request.path_params["after"])
        other = view.gallery and Path(view.gallery).resolve() != self._desk.running.gallery
        elsewhere = f"The robot uses the gallery {view.gallery}, which People does not show."
        return JSONResponse({
            "state": view.state,
            "trouble": sentence(view.trouble) if view.trouble else elsewhere if other else "",
            "rate": view.rate,
            "number": view.number,
            "picture": data_address(view.picture, "jpeg") if view.picture else "",
            "faces": [asdict(face) | {"reason": sentence(face.reason)} for face in view.faces],
        })  # fmt: skip

    def _pause(self, _: Request, form: Form) -> Response:
        self._desk.require_robot().set_paused(form.get("paused") == "true")
        return JSONResponse({})

    def _name(self, _: Request, form: Form) -> Response:
        robot, face, naming = self._desk.require_robot(), form.get("face", ""), naming_in(form)
        gallery = self._desk.gallery
        if form.get("how") != "guide":
            return JSONResponse({"status": saved(gallery, naming, robot.enrol(face, naming))})

        def turn(task: Task) -> str:
            return saved(gallery, naming, robot.guide(face, naming, task.tell))

        return JSONResponse({"task": self._desk.tasks.start("turn", turn).id})
