"""`face3d console`: serve the web console, or say where one is running."""

import argparse
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from face3d.cli import options
from face3d.cli.live import hand_over, missing_ros_packages, ros_arguments
from face3d.errors import Face3dError

if TYPE_CHECKING:
    from face3d.config import Config
    from face3d.console.home import Running


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=port, metavar="N", help="default: 8330; 0 takes a free one")
    parser.add_argument("--lan", action="store_true", help="open it to the network, over HTTPS")
    parser.add_argument(
        "--recordings", type=Path, metavar="DIR", help="the bags to review (default: this folder)"
    )
    parser.add_argument(
        "--new-key", action="store_true", help="shut out every browser that was let in before"
    )
    parser.add_argument("--namespace", default="", help="the recogniser's ROS namespace")
    options.add_settings(parser, sensor=False)


def port(text: str) -> int:
    if not 0 <= int(text) < 2**16:
        raise argparse.ArgumentTypeError(f"{text} is not from 0 to 65535")
    return int(text)


def run(args: argparse.Namespace) -> None:
    from face3d.console.extra import require_extra

    require_extra()
    from face3d.console.address import invitation
    from face3d.console.home import Home
    from face3d.console.settings import ConsoleSettings

    config = options.config_from(args)
    if running := _running(args, config):
        print(*map(invitation, running), sep="\n\n")
        return
    if args.new_key:
        Home(config.gallery).new_key()
    given = {key: getattr(args, key) for key in ConsoleSettings.model_fields}
    given = {key: value for key, value in given.items() if value is not None}
    if find_spec("face3d_console") and not missing_ros_packages():
        given |= options.overrides_from(args) | {"config": getattr(args, "config", "")}
        arguments = ros_arguments(given | {"announce": True}, args.namespace)
        hand_over("face3d_console.console", arguments)
    from face3d.console.server import open_console

    with open_console(config, ConsoleSettings(**given)) as console:
        print(invitation(console.running), flush=True)
        console.serve()


def _running(args: argparse.Namespace, config: "Config") -> list["Running"]:
    """The consoles that are meant, if they run already. With no gallery named, that is any."""
    from face3d.console.home import running_consoles

    found = running_consoles()
    same = [each for each in found if each.gallery == config.gallery.resolve()]
    if not same and "gallery" not in config.model_fields_set:
        same = [each for each in found if args.port in (None, each.port)]
    for each in same:
        if args.new_key or (args.lan and not each.lan):
            lack = "with the old key" if args.new_key else "for this machine alone"
            raise Face3dError(f"a console for {each.gallery} is running {lack}; stop it first")
    return same
