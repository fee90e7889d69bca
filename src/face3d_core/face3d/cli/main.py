"""The entry point: picks a command, loads only its module, and turns refusals into one line."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from face3d.errors import Face3dError

COMMANDS = {
    "console": "open the web console: people, the live picture and recorded days",
    "enroll": "add a person to the gallery",
    "recognize": "name the faces in recordings, bags, clouds and photos",
    "gallery": "list, check, change, merge, remove, export, import and restore people",
    "evaluate": "measure methods on a data set or on labelled bags",
    "label": "list the visits in bags, to correct in a spreadsheet",
    "calibrate": "pick the threshold for a wanted rate of wrong names",
    "record": "record the camera and the results to a bag, where rosbag2 is missing",
    "reconstruct": "rebuild a face in 3D from photos",
    "simulate": "make recordings of simulated people",
    "models": "fetch other people's trained models",
    "doctor": "check this machine, its camera and its set-up",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Face3dError(f"{message} (see `{self.prog} --help`)")


class _OneLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return f"face3d: {record.levelname.lower()}: {printable(record.getMessage())}"


def printable(text: str) -> str:
    """One line that cannot steer a terminal, whatever file or topic it quotes."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def main(argv: Sequence[str] | None = None) -> int:
    # The matrices are small: more threads only cost time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    handler, logger = logging.StreamHandler(), logging.getLogger("face3d")
    handler.setFormatter(_OneLine())
    logger.addHandler(handler)
    try:
        status = _run(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (Face3dError, OSError) as error:
        logger.error("%s", error)
        return 2
    except KeyboardInterrupt:
        return 130
    finally:
        logger.removeHandler(handler)
    return status


def _run(argv: list[str]) -> int:
    parser = _Parser(prog="face3d", description="Recognise people with a time-of-flight camera.")
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    if argv[:1] == ["enrol"] or argv[:1] == ["recognise"]:
        argv[0] = {"enrol": "enroll", "recognise": "recognize"}[argv[0]]
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        if argv[:1] == [name]:
            module = import_module(f"face3d.cli.{name}")
            module.add_arguments(command)
            # Options may stand between positional arguments, unless there are sub-commands.
            parse = command.parse_args if command._subparsers else command.parse_intermixed_args
            return module.run(parse(argv[1:])) or 0
    if not parser.parse_args(argv).version:
        parser.print_help(sys.stderr)
        return 2
    from importlib.metadata import distributions

    # pip installs the library under one name, and colcon under the other.
    installed = [*distributions(name="face3d"), *distributions(name="face3d_core")]
    print("face3d", installed[0].version if installed else "(not installed)")
    return 0


if __name__ == "__main__":
    sys.exit(main())
