"""Run in a network namespace of its own: a console with --lan, and a phone's requests to it."""

import socket
import ssl
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from pathlib import Path
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest

from face3d.console.certificate import fingerprint
from face3d.console.home import Home
from tests.console.rig import command, link_in

ADDRESS = "192.0.2.7"


def scanned(printed):
    """The terminal's QR code, whose characters are two light or dark modules each."""
    lines = [line for line in printed.splitlines() if "█" in line or "▀" in line]
    rows = [[c in light for c in line] for line in lines for light in ("█▀", "█▄")]
    image = np.kron(255 * np.array(rows, np.uint8), np.ones((8, 8), np.uint8))
    return cv2.QRCodeDetector().detectAndDecode(image)[0]


def main(gallery):
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == []
    for step in (
        "link set lo up",
        "link add robot type veth peer name phone",
        f"address add {ADDRESS}/24 dev robot",
        "link set robot up",
        "link set phone up",
    ):
        subprocess.run(["ip", *step.split()], check=True)
    with command("--gallery", gallery, "--lan") as running:
        link = link_in(running)
        with command() as again:
            printed = again.stdout.read()
        certificate, parts = Home(gallery).certificate, urlsplit(link)
        assert link.startswith(f"https://{ADDRESS}:8330/?key=")
        assert scanned(printed) == link
        assert fingerprint(certificate) in printed
        assert certificate.stat().st_mode & 0o077 == 0

        def get(path, **headers):
            trusting = ssl.create_default_context(cafile=certificate)
            with closing(HTTPSConnection(parts.netloc, context=trusting)) as connection:
                connection.request("GET", path, headers=headers)
                response = connection.getresponse()
                return response.status, response.headers, response.read()

        assert get("/")[0] == get("/phone")[0] == 403
        cookie, *flags = get(f"/?{parts.query}")[1]["set-cookie"].split("; ")
        assert "Secure" in flags
        assert b"Connect a phone" in get("/", cookie=cookie)[2]
        assert b"data:image/png" in get("/phone", cookie=cookie)[2]
        assert get("/", cookie=cookie, host="evil.example:8330")[0] == 421
        with (
            closing(HTTPConnection(parts.netloc)) as plain,
            pytest.raises((HTTPException, OSError)),
        ):
            plain.request("GET", f"/?{parts.query}")
            plain.getresponse()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
