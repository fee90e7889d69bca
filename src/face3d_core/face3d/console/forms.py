"""Reads what a browser sends, within limits."""

from collections.abc import Callable, Mapping

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from face3d.console.robot import Naming
from face3d.gallery.expiry import parse_expiry
from face3d.gallery.names import clean_name, clean_spoken

Form = Mapping[str, str]
MOST_FORM_BYTES = 1 << 20


def limit_body(request: Request, most: int) -> None:
    """Before any of it is read. The server holds a body to the length that it states."""
    if "transfer-encoding" in request.headers:
        raise HTTPException(411, "a request must state its length")
    if int(request.headers.get("content-length", 0)) > most:
        raise HTTPException(413, too_large(most))


def too_large(most: int) -> str:
    return f"that is more than the limit of {most >> 20:,} MB"


def posted(path: str, handle: Callable[[Request, Form], Response]) -> Route:
    """A route for a form of text fields. `handle` may block."""

    async def endpoint(request: Request) -> Response:
        limit_body(request, MOST_FORM_BYTES)
        async with request.form(max_files=0) as form:
            fields = {key: str(value) for key, value in form.items()}
        return await run_in_threadpool(handle, request, fields)

    return Route(path, endpoint, methods=["POST"])


def naming_in(form: Form) -> Naming:
    """Checked now, so that a slip is refused before any upload or head turn."""
    if expires := form.get("expires", "").strip():
        parse_expiry(expires)
    name, spoken = clean_name(form.get("name", "")), clean_spoken(form.get("spoken", ""))
    return Naming(name, spoken, expires, "force" in form)


def page_number(request: Request, pages: int) -> int:
    """From 1. One that has ceased to exist gives the last."""
    text = request.query_params.get("page", "")[:9]
    return max(min(int(text) if text.isdecimal() else 1, pages), 1)
