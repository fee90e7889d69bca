"""A console on a thread, a plain HTTP client for it, and a real browser."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlencode, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from face3d.config import Config
from face3d.console.address import links
from face3d.console.server import open_console
from face3d.console.settings import ConsoleSettings

PATIENCE = 120.0  # seconds; the machine may be loaded, and kernels may need compiling
WIDTHS = 390, 1280
_WITHOUT_ROS = """
import sys
from face3d.cli.main import main
sys.modules["rclpy"] = None
sys.exit(main())
"""
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
]


@contextmanager
def serving(gallery, recordings):
    """With no robot, as without ROS. It gives a `Caller`."""
    settings = ConsoleSettings(port=0, recordings=recordings)
    with open_console(Config(gallery=gallery), settings) as console:
        thread = threading.Thread(target=console.serve)
        thread.start()
        try:
            yield Caller(links(console.running)[0])
        finally:
            console.stop()
            thread.join()


@contextmanager
def command(*arguments):
    """`face3d console`, in a process that cannot find ROS."""
    with subprocess.Popen(
        [sys.executable, "-c", _WITHOUT_ROS, "console", *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        # Under a shell's background job, Ctrl-C is inherited as ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def link_in(process):
    return next(line.strip() for line in process.stdout if "?key=" in line)


class Caller:
    """Sends what a browser would, or what no browser would."""

    def __init__(self, link):
        self.link, parts = link, urlsplit(link)
        self.host, self.key = parts.netloc, parts.query.removeprefix("key=")
        self.origin, self.cookie = f"http://{self.host}", ""
        self.welcome = self.get(f"/?{parts.query}")
        self.cookie = self.welcome.headers["set-cookie"].partition(";")[0]

    def request(self, method, path, body=None, **headers):
        """A header that is None is left out."""
        headers = {"cookie": self.cookie} | {k.replace("_", "-"): v for k, v in headers.items()}
        with closing(HTTPConnection(self.host, timeout=PATIENCE)) as connection:
            sent = {name: value for name, value in headers.items() if value is not None}
            connection.request(method, path, body, sent)
            response = connection.getresponse()
            data = response.read()
        is_json = response.headers["content-type"] == "application/json"
        return SimpleNamespace(
            status=response.status,
            headers=response.headers,
            data=data,
            text=data.decode(errors="replace"),
            json=json.loads(data) if is_json else None,
        )

    def get(self, path, **headers):
        return self.request("GET", path, **headers)

    def send(self, path, body, **headers):
        usual = {"origin": self.origin, "accept": "application/json"}
        return self.request("POST", path, body, **usual | headers)

    def post(self, path, fields=(), **headers):
        kind = "application/x-www-form-urlencoded"
        return self.send(path, urlencode(fields), content_type=kind, **headers)

    def upload(self, name, files):
        """`files` are pairs of a name and the bytes."""
        head = '--edge\r\nContent-Disposition: form-data; name="file"; filename="{}"\r\n\r\n'
        body = b"".join(head.format(file).encode() + data + b"\r\n" for file, data in files)
        kind = "multipart/form-data; boundary=edge"
        address = f"/add?{urlencode({'name': name})}"
        return self.send(address, body + b"--edge--\r\n", content_type=kind)

    def outcome(self, task):
        return wait(lambda: (state := self.get(f"/tasks/{task}").json).get("finished") and state)


def wait(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


@contextmanager
def chromium():
    if not (program := shutil.which("chromium")):
        pytest.skip("needs Debian's chromium, which `make test` installs")
    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_OFFLINE)


@contextmanager
def tab(browser, link, width):
    """A browser of its own, let in. At the end, no script has failed or asked another host."""
    phone, faults = width < 600, []
    size = {"width": width, "height": 844 if phone else 800}
    with browser.new_context(viewport=size, has_touch=phone, is_mobile=phone) as context:
        context.set_default_timeout(1000 * PATIENCE)
        page, own = context.new_page(), link.partition("?")[0]
        page.on("pageerror", faults.append)
        page.on("console", lambda m: "Content Security Policy" in m.text and faults.append(m.text))
        page.on("request", lambda r: r.url.startswith((own, "data:")) or faults.append(r.url))
        page.goto(link)
        yield page
    assert not faults


_FLAWS = """async width => {
  const images = [...document.images].filter(image => image.src && image.checkVisibility());
  const broken = [];
  for (const image of images.filter(image => !image.closest("#screen"))) {
    image.loading = "eager";
    await image.decode().catch(() => broken.push(image.src.slice(0, 80)));
  }
  const unnamed = [...document.querySelectorAll("input:not([type=hidden]), select, button")].filter(
    each => each.checkVisibility() && !(each.labels.length || each.ariaLabel || each.textContent));
  const wide = document.documentElement.scrollWidth > width ? ["it scrolls sideways"] : [];
  return [...broken, ...unnamed.map(each => each.outerHTML), ...wide];
}"""


def inspect(page, name):
    """The page fits, its pictures load and its controls have names. FACE3D_SHOTS keeps its look."""
    page.wait_for_load_state()
    width = page.viewport_size["width"]
    flaws = page.evaluate(_FLAWS, width)
    if folder := os.environ.get("FACE3D_SHOTS"):
        page.screenshot(path=Path(folder, f"{name}-{width}.png"), full_page=True)
    assert not flaws


def press(within, name):
    """A button or a link, by what a screen reader calls it."""
    button, link = (within.get_by_role(role, name=name, exact=True) for role in ("button", "link"))
    button.or_(link).first.click()


def says(within, text):
    expect(within.get_by_text(text).filter(visible=True).first).to_be_visible()
