"""The QR code that lets a phone in, where the console is open to the network."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from face3d.console.address import links, qr_code
from face3d.console.answers import page
from face3d.console.certificate import fingerprint
from face3d.console.desk import Desk
from face3d.console.home import Home


class Phone:
    def __init__(self, desk: Desk) -> None:
        self._running = desk.running
        self.routes = [Route("/phone", self._show)] if desk.running.lan else []

    def _show(self, request: Request) -> Response:
        code = qr_code(links(self._running)[0]).png_data_uri(scale=7)
        certificate = fingerprint(Home(self._running.gallery).certificate)
        return page(request, "phone", code=code, fingerprint=certificate)
