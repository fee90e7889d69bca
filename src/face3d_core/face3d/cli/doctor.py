"""`face3d doctor`: checks this host, says how to mend it, and times the pipeline on it."""

import argparse
import os
import shutil
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from face3d.cli import options
from face3d.cli.doctor_cameras import VENDORS, Finding, attached, camera_findings, check
from face3d.cli.doctor_speed import speed_findings
from face3d.cli.live import hand_over, missing_ros_packages, ros_arguments
from face3d.config import Config
from face3d.errors import Face3dError

_SHARED_MEMORY = 100 * 10**6  # 35 MB for the driver, 5 for each other node, and room for tools


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--camera", choices=sorted(VENDORS), help="check for this one (default: those attached)"
    )
    live = parser.add_argument_group("a running camera")
    live.add_argument(
        "--live",
        action="store_true",
        help="in place of the host, judge exposure, distance, angle and mount; stand before it",
    )
    live.add_argument("--seconds", type=float, help="how long to watch (default: 10)")
    live.add_argument("--namespace", default="", help="the camera's ROS namespace")
    live.add_argument(
        "--network", choices=("local", "subnet"), help="subnet reaches nodes on other hosts"
    )
    options.add_settings(parser, sensor=False)


def run(args: argparse.Namespace) -> None:
    config = options.config_from(args)
    given = {key: value for key in ("seconds", "network") if (value := vars(args)[key]) is not None}
    if args.live:
        file = {"config": args.config} if "config" in args else {}
        parameters = options.overrides_from(args) | file | given
        hand_over("face3d_recognition.live_doctor", ros_arguments(parameters, args.namespace))
    if given or args.namespace:
        raise Face3dError("--seconds, --namespace and --network go with --live")
    root = Path("/")
    cameras = [args.camera] if args.camera else attached(root)
    sections = {
        "ROS": _ros(root),
        "Gallery": _gallery(config),
        "Models": _models(config),
        "Host": _host(root, bool(cameras)),
        **{f"Camera: {name}": camera_findings(name, root) for name in cameras},
        "Speed": speed_findings(config),
    }
    failures = []
    for title, findings in sections.items():
        print(title)
        for finding in _guarded(findings):
            print(f"  {finding.level:4}  {finding.text}", flush=True)
            failures += [finding.text] * (finding.level == "FAIL")
    if failures:
        raise Face3dError(f"{len(failures)} of the checks failed, first: {failures[0]}")


def _guarded(findings: Iterator[Finding]) -> Iterator[Finding]:
    try:
        yield from findings
    except (Face3dError, OSError, ImportError) as error:
        yield Finding("FAIL", str(error))


def _ros(root: Path) -> Iterator[Finding]:
    missing = ", ".join(missing_ros_packages())
    remedy = f"no {missing}: the nodes need `make build`, then `. .venv/env.sh`"
    yield check(not missing, "rclpy and the workspace are there", remedy, "note")
    if (root / "opt/ros/jazzy").is_dir():
        remedy = "numpy 2 breaks Jazzy's own packages, such as cv_bridge: pip install 'numpy<2'"
        yield check(version("numpy").startswith("1."), "numpy suits Jazzy", remedy, "note")
    free = shutil.disk_usage(root / "dev/shm").free
    text = f"/dev/shm has {free // 10**6} MB free"
    remedy = f"{text}, and the nodes need {_SHARED_MEMORY // 10**6}; in Docker use --ipc=host"
    yield check(free >= _SHARED_MEMORY, text, remedy, "note" if missing else "FAIL")
    if os.environ.get("FACE3D_NETWORK") == "subnet":
        yield Finding("note", "FACE3D_NETWORK=subnet opens faces and services to the subnet")


def _gallery(config: Config) -> Iterator[Finding]:
    from face3d.gallery.store import Gallery

    path = config.gallery.absolute()
    folder = next(parent for parent in path.parents if parent.exists())
    if path.exists():
        with Gallery(path, create=False) as gallery:
            yield Finding("ok", f"{path} holds {len(gallery.names())} people")
        private = not path.stat().st_mode & 0o077
        yield check(private, "only its owner can read it", f"others can read it: chmod 600 {path}")
    else:
        yield Finding("note", f"nobody is enrolled yet; the first person creates {path}")
    yield check(os.access(folder, os.W_OK), "its folder is writable", f"{folder} is not writable")
    free = shutil.disk_usage(folder).free // 10**6
    yield check(free >= 100, f"its disk has {free} MB free", f"its disk has only {free} MB free")


def _models(config: Config) -> Iterator[Finding]:
    from face3d.methods.fused.network import missing_network
    from face3d.models import catalogue

    if config.method == "fused" and (warning := missing_network(config.embedding)):
        yield Finding("FAIL", warning)
    for model in (model for model in catalogue.CATALOGUE if model.group in ("mbf", "dlib")):
        if path := catalogue.find_model(model.name):
            remedy = f"{path} is damaged: run `face3d models fetch`"
            yield check(catalogue.is_intact(model, path), str(path), remedy)
        elif model.group == "dlib":
            yield Finding("note", f"the first thesis needs {model.name}: `face3d models fetch`")
    if missing := [
        n for n in (catalogue.YUNET, catalogue.HEAD_MODEL) if not catalogue.find_model(n)
    ]:
        yield Finding("note", f"photos need {' and '.join(missing)}: `face3d models fetch photos`")


def _host(root: Path, has_camera: bool) -> Iterator[Finding]:
    if not has_camera:
        yield Finding("note", "no Arducam, pmd or RealSense camera; --camera says what one needs")
    remedy = "the greeter cannot speak: sudo apt install espeak-ng"
    yield check(shutil.which("espeak-ng"), "espeak-ng is installed", remedy, "note")
    # A Raspberry Pi reports a weak power supply, on which ToF cameras drop out.
    for name in root.glob("sys/class/hwmon/*/name"):
        if name.read_text().strip() == "rpi_volt":
            fine = name.with_name("in0_lcrit_alarm").read_text().strip() == "0"
            yield check(fine, "the supply voltage is good", "under-voltage: use a stronger supply")
