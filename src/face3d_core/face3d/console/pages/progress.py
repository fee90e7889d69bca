"""How far a task is, for the page that started it."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from face3d.console.desk import Desk
from face3d.console.words import sentence


class Progress:
    def __init__(self, desk: Desk) -> None:
        self._tasks = desk.tasks
        self.routes = [
            Route("/tasks/{id}", self._tell),
            Route("/tasks/{id}/cancel", self._cancel, methods=["POST"]),
        ]

    async def _tell(self, request: Request) -> Response:
        task = self._tasks.get(request.path_params["id"])
        if not task.finished:
            return JSONResponse({"status": task.status, "progress": task.progress})
        return JSONResponse({
            "finished": True,
            "failed": task.failed,
            "status": sentence(task.status),
            "notes": [sentence(note) for note in task.notes],
            "person": task.person,
        })  # fmt: skip

    async def _cancel(self, request: Request) -> Response:
        self._tasks.get(request.path_params["id"]).cancelled = True
        return JSONResponse({})
