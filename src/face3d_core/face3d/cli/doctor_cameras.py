"""`face3d doctor`'s checks of the host set-up that each camera's vendor asks for."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "note", "FAIL"]  # a note limits what works; it does not stop it
    text: str


def check(
    passed: object, good: str, remedy: str, level: Literal["note", "FAIL"] = "FAIL"
) -> Finding:
    return Finding("ok", good) if passed else Finding(level, remedy)


@dataclass(frozen=True)
class _Vendor:
    module: str
    install: str
    usb_ids: tuple[str, ...]
    product: str  # a pattern for the USB product name, where the id covers other goods too
    permit: str


VENDORS = {
    "arducam": _Vendor(
        "ArducamDepthCamera",
        "pip install ArducamDepthCamera",
        ("52cb",),
        "",
        "give your user access to it with a udev rule",
    ),
    "realsense": _Vendor(
        "pyrealsense2",
        "pip install pyrealsense2",
        ("8086", "38e5"),
        "realsense",
        "copy librealsense's config/99-realsense-libusb.rules to /etc/udev/rules.d",
    ),
    "royale": _Vendor(
        "roypy",
        "add the python folder of the Royale SDK to PYTHONPATH",
        ("1c28",),
        "",
        "copy the SDK's driver/udev/10-royale-ubuntu.rules to /etc/udev/rules.d",
    ),
}


def attached(root: Path) -> list[str]:
    """The cameras that this host has, or has been set up for. `root` is the file system's."""
    return [
        name
        for name, vendor in VENDORS.items()
        if _usb_devices(vendor, root) or (name == "arducam" and _overlay_set(root))
    ]


def camera_findings(name: str, root: Path) -> Iterator[Finding]:
    vendor = VENDORS[name]
    yield check(find_spec(vendor.module), f"{vendor.module} is installed", vendor.install)
    devices = _usb_devices(vendor, root)
    if name == "arducam" and not devices:
        yield from _csi_findings(root)
        return
    yield check(devices, "it is on USB", "it is not on USB: check its cable and power")
    for device in devices:
        bus, number = (_text(device / file).zfill(3) for file in ("busnum", "devnum"))
        node = root / "dev/bus/usb" / bus / number
        yield check(_usable(node), f"{node} is usable", f"{vendor.permit}, and plug it in again")
        yield check(
            float(_text(device / "speed") or 0) >= 5000,
            "the link is USB 3",
            "the link is USB 2, which has fewer modes and less power",
            "note",
        )


def _csi_findings(root: Path) -> Iterator[Finding]:
    config = _boot_config(root)
    found = any(root.glob("sys/bus/i2c/drivers/arducam-pivariety/*-*"))
    yield check(
        _overlay_set(root) or (found and not config.exists()),  # a container has no /boot
        "the arducam-pivariety overlay is set",
        f"add dtoverlay=arducam-pivariety to {config} (with ,cam0 for a Pi 5's CAM0), and reboot",
    )
    yield check(
        re.findall(r"(?m)^\s*camera_auto_detect=(\d)", _text(config))[-1:] != ["1"],
        "camera_auto_detect is off",
        f"set camera_auto_detect=0 in {config}, and reboot",
    )
    yield check(
        found,
        "the kernel has found the camera",
        "the kernel has not found it: check the ribbon, its 5 V lead and `dmesg | grep arducam`",
    )
    yield check(
        any(map(_usable, root.glob("dev/video*"))),
        "a video device is usable",
        "no /dev/video* is usable: `sudo adduser $USER video`, and log in again",
    )
    yield from _control_findings(root)


def _control_findings(root: Path) -> Iterator[Finding]:
    """What the SDK opens beside the video device."""
    # The kernel names the camera after its bus and its address, as in 10-000c.
    cameras = root.glob("sys/bus/i2c/drivers/arducam-pivariety/*-*")
    buses = [root / f"dev/i2c-{camera.name.partition('-')[0]}" for camera in cameras]
    buses = [bus for bus in buses or root.glob("dev/i2c-*") if bus.exists()]
    load = "`sudo modprobe i2c-dev`, and add i2c-dev to /etc/modules"
    yield check(buses, "its I2C bus has a device", f"its I2C bus has no /dev/i2c-*: {load}")
    if buses:
        join = "`sudo apt install i2c-tools`, `sudo adduser $USER i2c`, and log in again"
        yield check(any(map(_usable, buses)), "that is usable", f"{buses[0]} is not usable: {join}")
    yield check(
        any(map(_usable, root.glob("dev/media*"))),
        "a media device is usable",
        "no /dev/media* is usable: join the group video; in Docker, see FACE3D_MEDIA_MAJOR",
    )
    yield check(
        _text(root / "sys/firmware/devicetree/base/model"),
        "the board's model can be read",
        "the board's model cannot be read; in Docker, set security_opt: [systempaths=unconfined]",
    )


def _usb_devices(vendor: _Vendor, root: Path) -> list[Path]:
    return [
        device
        for device in sorted(root.glob("sys/bus/usb/devices/*"))
        if _text(device / "idVendor") in vendor.usb_ids
        and re.search(vendor.product, _text(device / "product"), re.IGNORECASE)
    ]


def _boot_config(root: Path) -> Path:
    new, old = root / "boot/firmware/config.txt", root / "boot/config.txt"
    return old if old.exists() and not new.exists() else new


def _overlay_set(root: Path) -> bool:
    return bool(re.search(r"(?m)^\s*dtoverlay=arducam-pivariety\b", _text(_boot_config(root))))


def _usable(device: Path) -> bool:
    return os.access(device, os.R_OK | os.W_OK)


def _text(path: Path) -> str:
    with suppress(OSError):
        return path.read_text(errors="replace").strip()
    return ""
