"""What a route answers with: a page, a picture, or word that something was done."""

import base64
import math
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import cv2
from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.datastructures import URL
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from face3d.console.forms import page_number
from face3d.console.words import counted, sentence, when
from face3d.frame import Array

Item = TypeVar("Item")
_MOST_NOTICES = 50


def data_address(picture: bytes, kind: str = "png") -> str:
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"


_templates = Environment(
    loader=PackageLoader("face3d.console"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(sentence=sentence, inline=data_address, counted=counted, when=when)


@dataclass(frozen=True)
class Paged(Generic[Item]):
    items: Sequence[Item]
    number: int
    pages: int


def paged(request: Request, items: Sequence[Item], size: int) -> Paged[Item]:
    pages = math.ceil(len(items) / size)
    number = page_number(request, pages)
    return Paged(items[size * (number - 1) : size * number], number, pages)


def page(request: Request, template: str, status: int = 200, /, **values: Any) -> Response:
    state = request.app.state
    notice = state.notices.pop(request.query_params.get("notice"), "")
    html = _templates.get_template(f"{template}.html").render(
        notice=notice, lan=state.lan, robot=state.robot, **values
    )
    # A file's name need not be valid text.
    return HTMLResponse(html.encode(errors="replace"), status)


def picture(image: Array) -> Response:
    return Response(bytes(cv2.imencode(".jpg", image)[1]), media_type="image/jpeg")


def is_script(request: Request) -> bool:
    return request.headers.get("accept") == "application/json"


def done(request: Request, location: str, notice: str = "") -> Response:
    """Send the browser on. The notice stays here, so that no name gets into its history."""
    if notice:
        notices, token = request.app.state.notices, secrets.token_hex(4)
        notices[token] = notice
        for old in list(notices)[:-_MOST_NOTICES]:
            notices.pop(old, None)
        location = str(URL(location).include_query_params(notice=token))
    if is_script(request):
        return JSONResponse({"location": location})
    return RedirectResponse(location, 303)


def refusal(request: Request, status: int, why: str) -> Response:
    if is_script(request):
        return JSONResponse({"error": sentence(why.encode(errors="replace").decode())}, status)
    return page(request, "refusal", status, why=why)
