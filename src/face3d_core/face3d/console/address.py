"""Where a browser finds a running console, in words for a terminal and as a QR code."""

import io
import ipaddress
import socket

import psutil
import segno

from face3d.console.certificate import fingerprint
from face3d.console.home import Home, Running

LOOPBACK = "127.0.0.1"
_VIRTUAL = ("docker", "br-", "veth", "virbr")  # interfaces that no phone is on


def host_names() -> list[str]:
    """What this machine calls itself."""
    name = socket.gethostname().lower()
    return list(dict.fromkeys(["localhost", name, f"{name.partition('.')[0]}.local"]))


def lan_addresses() -> list[str]:
    """This machine's, the likeliest first."""
    up = [name for name, status in psutil.net_if_stats().items() if status.isup]
    addresses = psutil.net_if_addrs()
    return [
        each.address
        for name in sorted(up, key=lambda name: (name.startswith(_VIRTUAL), name))
        for each in addresses.get(name, [])
        if each.family == socket.AF_INET and not ipaddress.ip_address(each.address).is_loopback
    ]


def links(console: Running) -> list[str]:
    """Each holds the key."""
    scheme, hosts = ("https", lan_addresses()) if console.lan else ("http", [])
    key = Home(console.gallery).key()
    return [f"{scheme}://{host}:{console.port}/?key={key}" for host in hosts or [LOOPBACK]]


def qr_code(link: str) -> segno.QRCode:
    return segno.make_qr(link, error="L")


def invitation(console: Running) -> str:
    found = links(console)
    lines = [f"The console for {console.gallery} is at", "", *(f"  {link}" for link in found), ""]
    lines.append("Whoever has this address can see and change everyone in the gallery.")
    if console.lan:
        code = io.StringIO()
        qr_code(found[0]).terminal(code, compact=True)
        lines += [
            "A browser warns once of its certificate, whose SHA-256 fingerprint is",
            fingerprint(Home(console.gallery).certificate),
            code.getvalue(),
        ]
    return "\n".join(lines)
