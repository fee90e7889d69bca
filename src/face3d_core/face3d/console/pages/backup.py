"""The whole gallery to a file in the browser, and back."""

from collections.abc import Iterator
from datetime import date
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from face3d.console.answers import done, page
from face3d.console.desk import Desk
from face3d.console.forms import limit_body, too_large
from face3d.errors import Face3dError
from face3d.gallery import backup
from face3d.gallery.store import Gallery, WouldDrop

MOST_BYTES = 4096 << 20


class Backup:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._gallery = desk, desk.gallery
        self.routes = [
            Route("/backup", self._show),
            Route("/backup/file", self._download),
            Route("/backup/file", self._upload, methods=["POST"]),
        ]

    def _show(self, request: Request) -> Response:
        limit = {"most": MOST_BYTES, "too_large": too_large(MOST_BYTES)}
        return page(request, "backup", everyone=len(self._gallery.people()), **limit)

    def _download(self, _: Request) -> Response:
        with TemporaryDirectory(dir=self._desk.scratch) as folder:
            path = Path(folder, "backup.db")
            backup.export_people(self._gallery, self._gallery.names(), path)
            size, file = path.stat().st_size, path.open("rb")  # which outlives its name
        headers = {
            "Content-Length": str(size),
            "Content-Disposition": f'attachment; filename="face3d-{date.today()}.db"',
        }
        return StreamingResponse(_blocks(file), 200, headers, "application/vnd.sqlite3")

    async def _upload(self, request: Request) -> Response:
        limit_body(request, MOST_BYTES)
        # SQLite opens only files that have a name.
        with TemporaryDirectory(dir=self._desk.scratch) as folder:
            path = Path(folder, "backup.db")
            with path.open("wb") as file:
                async for block in request.stream():
                    await run_in_threadpool(file.write, block)
            try:
                return await run_in_threadpool(self._restore, request, path)
            except Face3dError as error:
                raise Face3dError(str(error).replace(f"gallery {path}", "that file")) from error

    def _restore(self, request: Request, path: Path) -> Response:
        # Consent to drop people is for the gallery as it was when the question was put.
        revision = str(self._gallery.revision)
        agreed = request.query_params.get("agreed") == revision
        with Gallery(path, read_only=True) as saved:
            try:
                backup.restore(self._desk.config.gallery, saved, replace=agreed)
            except WouldDrop as refused:
                return JSONResponse({"drops": list(refused.names), "revision": revision})
        return done(request, "/", "The backup was restored.")


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        yield from iter(partial(file.read, 1 << 20), b"")
