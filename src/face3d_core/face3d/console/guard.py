"""Lets in only a browser that has the key, on the console's own address and from its own pages."""

import re
import secrets
from collections.abc import Collection

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_COOKIE_LIFE = 90 * 24 * 3600  # seconds
_HEADERS = {
    "Cache-Control": "no-store",  # no face may outlive its removal in a browser's cache
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_NO_KEY = (
    "This needs the console's key. Run `face3d console` on the robot, "
    "and open the address that it prints."
)


class Guard:
    """It stands before every route, so that no new one can be left open."""

    def __init__(self, app: ASGIApp, key: str, host_names: Collection[str]) -> None:
        self._app, self._key, self._host_names = app, key, host_names

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = self._intercept(Request(scope)) or self._app
        await answer(scope, receive, send_guarded)

    def _intercept(self, request: Request) -> Response | None:
        (address, port), scheme = request.scope["server"], request.scope["scheme"]
        # Any port will do, as through an SSH tunnel. It is the name that another site could own.
        host = request.headers.get("host", "").lower()
        if re.sub(r":\d+$", "", host) not in (address, *self._host_names):
            return _refusal(421, "This is not the console's address.")
        reads = request.method in ("GET", "HEAD")
        # Another port of this machine gets our cookie sent too, so only the whole origin counts.
        own = f"{scheme}://{host}"
        sender = "none" if reads else request.headers.get("sec-fetch-site", "none")
        if request.headers.get("origin", own) != own or sender not in ("same-origin", "none"):
            return _refusal(403, "This request came from another site.")
        cookie = f"face3d_{scheme}_{port}"
        if reads and (offered := request.query_params.get("key")) is not None:
            if not self._is_key(offered):
                return _refusal(403, _NO_KEY)
            welcome = RedirectResponse("/", 303)  # which takes the key out of the address bar
            welcome.set_cookie(
                cookie, self._key, _COOKIE_LIFE, secure=scheme == "https", httponly=True
            )
            return welcome
        return None if self._is_key(request.cookies.get(cookie, "")) else _refusal(403, _NO_KEY)

    def _is_key(self, offered: str) -> bool:
        return secrets.compare_digest(offered.encode(errors="replace"), self._key.encode())


def _refusal(status: int, why: str) -> Response:
    """It closes the connection, so that a body is not read for nothing."""
    return PlainTextResponse(why, status, {"Connection": "close"})
