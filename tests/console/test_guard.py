"""Every route is tried, so that one which is added later is covered too."""

import re

import pytest
from starlette.routing import Route

from face3d.config import Config
from face3d.console.app import make_app
from face3d.console.desk import Desk
from face3d.console.home import Running


@pytest.fixture
def requests(gallery, recordings):
    """A method and a path for each route, about ada."""
    desk = Desk(Config(), gallery, None, None, recordings, recordings, Running(None, 0, True))
    values = {
        "id": gallery.person("ada").id,
        "into": gallery.person("ben").id,
        "sample": gallery.sample_ids("ada")[0],
    }
    found = [
        (method, re.sub(r"{(\w+)[^}]*}", lambda key: str(values.get(key[1], 0)), route.path))
        for route in make_app(desk).routes
        if isinstance(route, Route)
        for method in route.methods
    ]
    assert len(found) > 40
    return [*found, ("GET", "/static/console.css"), ("GET", "/nowhere")]


def try_all(console, gallery, requests, **headers):
    """Each with fields that would change something. It gives the answers' statuses."""
    before = gallery.revision
    body = f"name=eve&spoken=eve&expires=1h&force=on&stamp={gallery.stamps()['ada']}"
    kind = "application/x-www-form-urlencoded"
    answers = [
        console.request(method, path, body * (method == "POST"), content_type=kind, **headers)
        for method, path in requests
    ]
    assert gallery.revision == before
    assert max(len(answer.data) for answer in answers) < 200
    assert not any("set-cookie" in answer.headers for answer in answers)
    return {answer.status for answer in answers}


def test_nothing_comes_without_the_key(console, gallery, requests):
    name = console.cookie.partition("=")[0]
    for cookie in (None, f"{name}=", console.cookie[:-1], f"{name}=é", f"other={console.key}"):
        assert try_all(console, gallery, requests, cookie=cookie) == {403}
    for key in ("", "wrong", "%ff", console.key[:-1]):
        guessed = [(method, f"{path}?key={key}") for method, path in requests]
        assert try_all(console, gallery, guessed, cookie=None) == {403}


def test_a_foreign_host_or_origin_changes_nothing(console, gallery, requests):
    port = console.host.partition(":")[2]
    for host in (f"evil.example:{port}", f"127.0.0.1.evil.example:{port}", "localhost@evil", ""):
        assert try_all(console, gallery, requests, host=host, origin=f"http://{host}") == {421}
    assert console.get(f"/?key={console.key}", host="evil.example").status == 421
    for origin in ("http://evil.example", "null", "http://127.0.0.1:1", f"https://{console.host}"):
        assert try_all(console, gallery, requests, origin=origin) == {403}
    posts = [each for each in requests if each[0] == "POST"]
    assert try_all(console, gallery, posts, sec_fetch_site="same-site") == {403}

    # The same request does work from its own page, also through a tunnel.
    tunnel = {"host": "localhost:9", "origin": "http://localhost:9"}
    console.post(f"/people/{gallery.person('ada').id}/name", {"name": "eve"}, **tunnel)
    assert gallery.names() == ["ben", "eve"]


def test_the_key_becomes_a_cookie_and_nothing_may_be_cached(console, requests):
    assert (console.welcome.status, console.welcome.headers["location"]) == (303, "/")
    assert {"HttpOnly", "SameSite=lax"} <= set(console.welcome.headers["set-cookie"].split("; "))
    for path in (path for method, path in requests if method == "GET"):
        answer = console.get(path)
        assert answer.status in (200, 400, 404)
        assert answer.headers["cache-control"] == "no-store"
        assert "default-src 'none'" in answer.headers["content-security-policy"]
        assert console.key not in answer.text
