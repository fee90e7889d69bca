"""What is awkward to reach through a browser."""

import os
import re
import socket
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from face3d.console import uploads
from face3d.console.home import Home
from face3d.console.pages import backup
from face3d.gallery.store import Gallery
from tests.console.rig import wait


def pictures(answer):
    return re.findall(r'<img[^>]* src="((?:data:|/people)[^"]*)"', answer.text)


def test_a_removed_persons_picture_is_gone_from_every_page(console, gallery, day):
    ada, sample = gallery.person("ada").id, gallery.sample_ids("ada")[0]
    console.post("/review", {"bag": day.name})
    wait(lambda: "Day 1.csv" in console.get("/review").text)
    review = "/review/Day%201.csv"

    def report():
        console.post(f"{review}/run")
        wait(lambda: "full report" in console.get(review).text)
        return console.get(f"{review}/report")

    # With a wrong label, her face is among the report's worst cases.
    console.post(f"{review}/label", {"visit": "1", "name": "ben"})
    assert "ben: named ada" in report().text
    console.post(f"{review}/label", {"visit": "1", "name": "ada"})
    report()
    theirs = [f"/people/{ada}/picture", f"/people/{ada}/samples/{sample}/picture"]
    assert all(console.get(path).data.startswith(b"\xff\xd8") for path in theirs)
    shown = pictures(console.get(review))

    gallery.remove("ada")  # as the command does, behind the console's back
    elsewhere = f"/people/{gallery.person('ben').id}/samples/{sample}/picture"
    for path in (*theirs, elsewhere, f"/people/{ada}", f"{review}/report"):
        assert console.get(path).status == 404
    assert not any(ada in console.get(path).text for path in ("/", f"/add?to={ada}"))
    assert pictures(console.get(review)) == shown[3:]
    assert re.search(r'<figure class="case"><figcaption><b>stranger ada', report().text)
    kept = {path.name for path in Home(gallery.path).folder.rglob("*") if path.is_file()}
    assert kept == {"key", "claim", "running"}


def test_a_removal_is_only_of_the_person_who_was_shown(console, gallery, demo_samples):
    address = f"/people/{gallery.person('ada').id}/remove"
    stamp = re.search(r'name="stamp" value="(\d+)"', console.get(address).text)[1]
    gallery.remove("ada")
    gallery.add("ada", demo_samples["ben"][:1])
    assert "changed meanwhile" in console.post(address, {"stamp": stamp}).json["error"]
    drop = address.replace("remove", "samples/{}/drop")
    assert "last sample" in console.post(drop.format(*gallery.sample_ids("ada"))).json["error"]
    assert console.post(drop.format(gallery.sample_ids("ben")[0])).status == 400
    assert gallery.counts() == {"ada": 1, "ben": len(demo_samples["ben"])}


def test_many_people_are_paged_and_searched(console, gallery, demo_samples):
    with Gallery.in_memory() as crowd:
        for number in range(100):
            crowd.add(f"Zoë & Łukasz {number:02}", demo_samples["ada"][:1])
        crowd.copy_to(gallery, crowd.names())
    gallery.set_spoken("ben", "Benjamin")
    pages = [pictures(console.get(f"/?page={number}")) for number in range(1, 5)]
    assert len({picture for page in pages for picture in page}) == 102
    for odd, same in (("0", 0), ("x", 0), ("%C2%B2", 0), ("9" * 5000, 3)):
        assert pictures(console.get(f"/?page={odd}")) == pages[same]
    found = console.get("/?q=%26+ZOE")
    assert "100 of 102" in found.text
    assert 'href="?page=2&amp;q=%26%20ZOE"' in found.text
    assert console.get("/names?q=jamin").json == ["ben"]
    assert console.get("/names?q=42+zoe").json == ["Zoë & Łukasz 42"]


def first_line(console, path, *headers):
    """Of the answer to a request whose body never comes."""
    head = f"POST {path} HTTP/1.1", f"Host: {console.host}", f"Cookie: {console.cookie}", *headers
    host, port = console.host.split(":")
    with socket.create_connection((host, port), 60) as connection:
        connection.sendall("\r\n".join([*head, "", ""]).encode())
        return connection.makefile("rb").readline().decode()


def test_too_much_is_refused_before_it_is_sent(console):
    for path, most in (("/add?name=cy", uploads.MOST_BYTES), ("/backup/file", backup.MOST_BYTES)):
        assert " 413 " in first_line(console, path, f"Content-Length: {most + (2 << 20)}")
        assert " 411 " in first_line(console, path, "Transfer-Encoding: chunked")
    assert " 413 " in first_line(console, "/review", f"Content-Length: {2 << 20}")
    for query in ("name=", "name=a%00b", "name=cy&expires=soon"):
        assert " 400 " in first_line(console, f"/add?{query}", "Content-Length: 1000")

    def plan(files, whose="one"):
        listing = str([list(file) for file in files]).replace("'", '"')
        return console.post("/add/plan", {"name": "cy", "whose": whose, "files": listing}).json

    assert "limit of 500 MB" in plan([("a.mov", 300 << 20)] * 2)["rows"][0]["error"]
    assert "limit of 100" in plan([("a.jpg", 1)] * 101)["rows"][0]["error"]
    assert "limit of 500" in plan([(f"{n}.jpg", 1) for n in range(501)], "each")["error"]
    assert "damaged" in plan([("a.jpg", -1)])["error"]
    assert plan([("Cy.HEIC", 1), ("di.jpg", 1), ("cy.MOV", 1)], "each")["rows"] == [
        {"name": "Cy", "files": [0, 2]},
        {"name": "di", "files": [1]},
    ]


def nameless_files():
    found = []
    for link in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            found += [link] * (link.stat().st_nlink == 0 and link.stat().st_size > 1 << 20)
    return found


def test_an_upload_leaves_no_file_behind(console, gallery, tmp_path):
    large, before = os.urandom(2 << 20), set(tmp_path.rglob("*"))
    assert "not a photo" in console.upload("cy", [("a.jpg", large), ("b.db", large)]).text
    assert console.upload("cy", [("a.jpg", b"x")] * 101).status == 400
    assert console.upload("cy", []).status == 400
    for kind in ("multipart/form-data", "multipart/form-data; boundary=e", "text/plain"):
        for path in ("/add?name=cy", "/add/plan", "/backup/file"):
            assert console.send(path, b"--e\r\n\xff\0", content_type=kind).status == 400
    files = [("../../up.jpg", large), (str(tmp_path / "absolute.jpg"), large)]
    outcome = console.outcome(console.upload("cy", files).json["task"])
    assert outcome["failed"]
    assert outcome["status"].startswith("absolute.jpg: is damaged")
    assert outcome["notes"][0].startswith("Skipped up.jpg: is damaged")

    with socket.create_connection(console.host.split(":")) as cut:
        head = (
            f"POST /add?name=cy HTTP/1.1\r\nHost: {console.host}\r\nCookie: {console.cookie}\r\n"
            "Content-Type: multipart/form-data; boundary=e\r\nContent-Length: 9000000\r\n\r\n"
            '--e\r\nContent-Disposition: form-data; name="file"; filename="a.jpg"\r\n\r\n'
        )
        cut.sendall(head.encode() + large)
        wait(nameless_files)
    wait(lambda: not nameless_files())
    assert set(tmp_path.rglob("*")) == before
    assert not list(Home(gallery.path).scratch.iterdir())
    assert gallery.names() == ["ada", "ben"]


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters() | st.sampled_from("/\\.\0"), max_size=400))
def test_any_text_gives_one_plain_file_name(text):
    name = uploads.file_name(text)
    assert len(name.parts) == 1
    assert name.name.isprintable()
    assert not name.name.startswith(".")
    assert len(os.fsencode(name)) < 256


@pytest.mark.parametrize("name", ["..", "..%2Fgallery.db", "%2Fetc%2Fhostname", "%00", ".hidden"])
def test_review_stays_in_its_folder(console, name):
    assert console.get(f"/review/{name}").status == 404
    assert console.post("/review", {"bag": name.replace("%2F", "/")}).status == 404


def test_review_names_a_file_that_it_cannot_use(console, recordings, day):
    (recordings / "Day 1.html").write_text("the user's own")
    (recordings / os.fsdecode(b"caf\xe9.csv")).write_text("a,b\n")
    console.post("/review", {"bag": day.name})
    listing = wait(lambda: "is there already" in (text := console.get("/review").text) and text)
    assert "has no column" in listing
    assert (recordings / "Day 1.html").read_text() == "the user's own"


def test_it_listens_on_loopback_alone(console):
    port = int(console.host.partition(":")[2])
    sockets = [each for each in psutil.Process().net_connections() if each.status == "LISTEN"]
    assert [each.laddr.ip for each in sockets if each.laddr.port == port] == ["127.0.0.1"]
