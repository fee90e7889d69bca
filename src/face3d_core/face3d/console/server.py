"""Opens the console's port and gallery, and serves until it is stopped."""

import errno
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import uvicorn

from face3d.config import Config
from face3d.console.address import LOOPBACK, host_names, lan_addresses
from face3d.console.app import make_app
from face3d.console.certificate import ensure_certificate
from face3d.console.desk import Desk
from face3d.console.guard import Guard
from face3d.console.home import Home, Running
from face3d.console.robot import Robot
from face3d.console.settings import ConsoleSettings
from face3d.console.tasks import Tasks
from face3d.errors import Face3dError
from face3d.gallery.store import Gallery

_GRACE = 2  # seconds for requests under way, when it stops


@dataclass(frozen=True)
class Console:
    running: Running
    _server: uvicorn.Server
    _listener: socket.socket

    def serve(self) -> None:
        """Until `stop`, or on the main thread until a signal."""
        self._server.run([self._listener])

    def stop(self) -> None:
        self._server.should_exit = True


@contextmanager
def open_console(
    config: Config, settings: ConsoleSettings, robot: Robot | None = None
) -> Iterator[Console]:
    """With no `robot`, Live and Recent say what they need."""
    home, recordings = Home(config.gallery), settings.recordings.expanduser().absolute()
    if not recordings.is_dir():
        raise Face3dError(f"the recordings' folder {recordings} is not there")
    with ExitStack() as stack:
        stack.enter_context(home.claimed())
        listener = stack.enter_context(_listen(settings))
        gallery = stack.enter_context(Gallery(config.gallery))
        key, names = home.key(), host_names() if settings.lan else ["localhost"]
        if settings.lan:
            ensure_certificate(home.certificate, names, [LOOPBACK, *lan_addresses()])
        tasks = stack.enter_context(Tasks())
        running = stack.enter_context(home.announced(listener.getsockname()[1], settings.lan))
        desk = Desk(config, gallery, robot, tasks, home.scratch, recordings, running)
        options = uvicorn.Config(
            Guard(make_app(desk), key, names),
            ssl_certfile=home.certificate if settings.lan else None,
            log_config=None,
            access_log=False,  # addresses hold the key, and names
            proxy_headers=False,
            server_header=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=_GRACE,
        )
        yield Console(running, uvicorn.Server(options), listener)


def _listen(settings: ConsoleSettings) -> socket.socket:
    try:
        listener = socket.create_server(("" if settings.lan else LOOPBACK, settings.port))
    except OSError as error:
        why = "is in use" if error.errno == errno.EADDRINUSE else f"is refused: {error.strerror}"
        raise Face3dError(f"port {settings.port} {why}; choose another") from error
    # Connections inherit it. Without it, the body of each answer waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
