"""`face3d console`, as it is where there is no ROS."""

import signal
import socket
import subprocess
import sys
from datetime import timedelta

import pytest

from face3d.cli.main import main
from face3d.console import certificate, extra
from face3d.console.home import Home, running_consoles
from tests.console.rig import Caller, command, link_in

OWN_NETWORK = "unshare", "--map-root-user", "--net"


def test_it_prints_its_address_and_keeps_its_key_and_its_secrets(gallery, capfd):
    def again(*arguments, status=0):
        assert main(["console", *map(str, arguments)]) == status
        return "".join(capfd.readouterr())

    home = Home(gallery.path)
    with command("--gallery", gallery.path, "--port", "0") as first:
        console = Caller(link_in(first))
        assert "ada" in console.get("/").text
        assert console.link in again()
        assert console.link in again("--gallery", gallery.path)
        assert "this machine alone" in again("--lan", status=2)
        assert "stop it first" in again("--new-key", status=2)
        files = [("Cy Secret.jpg", b"no picture"), ("b.jpg", b"no picture")]
        notes = console.outcome(console.upload("cy", files).json["task"])["notes"]
        assert any("Cy Secret" in note for note in notes)
        (home.scratch / "backup.db").touch()
        first.kill()
        assert "Cy Secret" not in first.stdout.read()
    assert not running_consoles()
    assert all(path.stat().st_mode & 0o077 == 0 for path in (home.folder, home.folder / "key"))

    port = console.host.partition(":")[2]
    with command("--gallery", gallery.path, "--port", port) as second:
        assert link_in(second) == console.link
        assert console.get("/").status == 200
        assert not list(home.scratch.iterdir())
        second.send_signal(signal.SIGINT)
        assert (second.wait(), "Traceback" in second.stdout.read()) == (130, False)
    with command("--gallery", gallery.path, "--port", port, "--new-key") as third:
        assert link_in(third) != console.link
        assert console.get("/").status == 403


def test_what_keeps_it_from_starting_is_named(tmp_path, capfd, monkeypatch):
    def refusal(*arguments):
        assert main(["console", *map(str, arguments)]) == 2
        return capfd.readouterr().err

    monkeypatch.setitem(sys.modules, "face3d_console", None)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in refusal("--port", taken.getsockname()[1])
    assert "65535" in refusal("--port", 70000)
    assert "is not there" in refusal("--port", 0, "--recordings", tmp_path / "none")
    (tmp_path / "junk.db").write_text("no gallery" * 99)
    assert "damaged" in refusal("--port", 0, "--gallery", tmp_path / "junk.db")
    assert not running_consoles()
    monkeypatch.setattr(extra, "find_spec", lambda name: name != "uvicorn")
    assert "`console` extra" in refusal()


def test_a_certificate_is_kept_until_it_expires(tmp_path, monkeypatch):
    def ensured():
        certificate.ensure_certificate(tmp_path / "own.pem", ["robot", "robö"], ["192.0.2.7"])
        return certificate.fingerprint(tmp_path / "own.pem")

    with monkeypatch.context() as patch:
        patch.setattr(certificate, "_LIFE", timedelta(hours=-1))
        expired = ensured()
    assert expired != ensured() == ensured()


def test_lan_is_https_alone_with_a_code_to_scan(gallery, request):
    if subprocess.run([*OWN_NETWORK, "true"], capture_output=True).returncode:
        pytest.skip("needs the right to make a network namespace")
    script = sys.executable, "-m", "tests.console.on_a_network", gallery.path
    subprocess.run([*OWN_NETWORK, *script], check=True, cwd=request.config.rootpath)
