"""Add: people from photos or a video.

The page first sends the files' names and sizes, and is told what to upload for whom. So what would
be refused is never sent. Each person is then one upload, and one task.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import NonNegativeInt, TypeAdapter, ValidationError
from starlette.datastructures import UploadFile
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from face3d.console import uploads
from face3d.console.answers import page
from face3d.console.desk import Desk
from face3d.console.forms import MOST_FORM_BYTES, Form, limit_body, naming_in, posted
from face3d.console.robot import Naming
from face3d.console.tasks import Task
from face3d.console.words import counted, sentence, until
from face3d.enrolment import Enrolment
from face3d.errors import Face3dError
from face3d.gallery.expiry import parse_expiry
from face3d.gallery.names import name_key
from face3d.io.formats import video
from face3d.io.sources import MOST_PHOTOS, photos_in
from face3d.io.stream import chained

_LISTING = TypeAdapter(list[tuple[str, NonNegativeInt]])  # each file's name and size
_READING = 0.6  # of the progress; the rest is the rebuilding of the face


class Add:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self.routes = [
            Route("/add", self._show),
            posted("/add/plan", _plan),
            Route("/add", self._upload, methods=["POST"]),
        ]

    def _show(self, request: Request) -> Response:
        person = self._desk.gallery.by_id(request.query_params.get("to", ""))
        limits = {"photos": MOST_PHOTOS, "mb": uploads.MOST_BYTES >> 20}
        name = person.name if person else ""
        return page(request, "add", name=name, people=uploads.MOST_PEOPLE, **limits)

    async def _upload(self, request: Request) -> Response:
        limit_body(request, uploads.MOST_BYTES + MOST_FORM_BYTES)
        naming = naming_in(request.query_params)
        form = await request.form(max_files=MOST_PHOTOS, max_fields=0)
        files = [file for _, file in form.multi_items() if isinstance(file, UploadFile)]
        with ExitStack() as opened:
            for file in files:
                opened.callback(file.file.close)
            uploads.check_amount([file.size or 0 for file in files])
            paths = opened.enter_context(uploads.readable(files, self._desk.scratch))
            for path in paths:
                if why := uploads.why_left_out(path):
                    raise Face3dError(f"{path.name}: {why}")
            # From here on they are the task's to close.
            kept = opened.pop_all()
            try:
                task = self._desk.tasks.start("add", partial(self._work, naming, paths, kept))
            except Face3dError:
                kept.close()
                raise
        return JSONResponse({"task": task.id})

    def _work(self, naming: Naming, paths: Sequence[Path], files: ExitStack, task: Task) -> str:
        plain = partial(uploads.without_folders, scratch=self._desk.scratch)
        try:
            with files:
                return self._enrol(naming, paths, task)
        except Face3dError as error:
            if len(paths) == 1:
                task.notes.clear()  # they would only repeat the cause
            raise Face3dError(plain(str(error))) from error
        finally:
            task.notes[:] = map(plain, task.notes)

    def _enrol(self, naming: Naming, paths: Sequence[Path], task: Task) -> str:
        task.tell(0.0, "Looking for the face")
        enrolment, sources = Enrolment(self._desk.pipeline()), list(map(photos_in, paths))
        total, seen = sum(frames.count or video.MOST_PHOTOS for frames in sources), 0
        for seen, frame in enumerate(chained(sources), 1):
            enrolment.add(frame)
            task.tell(_READING * seen / total, "Looking for the face")
        task.tell(_READING, "Rebuilding the face in 3D")
        expires = parse_expiry(naming.expires) if naming.expires else None
        enrolment.commit(naming.name, False, naming.force, naming.spoken or None, expires)
        person = self._desk.gallery.person(naming.name)
        task.person = person.id if person else ""
        return f"Added from {enrolment.count} of {counted(seen, 'picture')}{until(person)}"


def _plan(_: Request, form: Form) -> Response:
    try:
        listing = _LISTING.validate_json(form.get("files", ""))
    except ValidationError:
        raise Face3dError("the list of files is damaged") from None
    if not listing:
        raise Face3dError("there is no photo or video to add; choose some first")
    each = form.get("whose") == "each"
    one = "" if each else naming_in(form).name
    people: dict[str, tuple[str, list[int]]] = {}
    rows: list[dict[str, Any]] = []
    for number, (given, _size) in enumerate(listing):
        file = uploads.file_name(given)
        if why := uploads.why_left_out(file):
            rows.append({"name": file.name, "error": sentence(why)})
        else:
            name = one or file.stem
            people.setdefault(name_key(name), (name, []))[1].append(number)
    if len(people) > uploads.MOST_PEOPLE:
        raise Face3dError(f"{len(people)} people are more than the limit of {uploads.MOST_PEOPLE}")
    for name, numbers in people.values():
        try:
            uploads.check_amount([listing[number][1] for number in numbers])
            rows.append({"name": naming_in({**form, "name": name}).name, "files": numbers})
        except Face3dError as error:
            rows.append({"name": name, "error": sentence(str(error))})
    return JSONResponse({"rows": rows})
