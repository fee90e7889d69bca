"""The options that commands share, and the config and gallery that they stand for."""

import argparse
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from face3d.errors import Face3dError
from face3d.gallery.expiry import FORMS, parse_expiry
from face3d.gallery.names import clean_spoken

if TYPE_CHECKING:
    from face3d.config import Config
    from face3d.gallery.store import Gallery

logger = logging.getLogger(__name__)
Item = TypeVar("Item")
SOURCES = "recordings, bags, PCD or PLY files, photos or folders of photos"
_SETTING = "setting:"  # in front of a dotted key, as the `dest` of the option that sets it


def _add(group: Any, flag: str, key: str, **options: Any) -> None:
    # With no default, an option may stand before a sub-command or after it.
    group.add_argument(flag, dest=_SETTING + key, default=argparse.SUPPRESS, **options)


def add_settings(
    parser: argparse.ArgumentParser, method: bool = True, sensor: bool = True, gallery: bool = True
) -> None:
    group, unset = parser.add_argument_group("settings"), argparse.SUPPRESS
    if gallery:
        _add(group, "--gallery", "gallery", metavar="FILE", help="default: in your data folder")
    if method:
        _add(
            group,
            "--method",
            "method",
            metavar="M",
            help="fused (default), or one of the theses' methods, such as colored_icp",
        )
    group.add_argument("--config", default=unset, type=Path, metavar="FILE", help="a YAML file")
    group.add_argument(
        "--set",
        default=unset,
        action="append",
        metavar="KEY=VALUE",
        help="any one setting, as in decision.threshold=8",
    )
    if not sensor:
        return
    group = parser.add_argument_group("camera")
    presets = "pmd, pico_flexx, azure_kinect, orbbec, realsense, ifm3d or arducam"
    _add(group, "--camera", "sensor.preset", metavar="PRESET", help=presets)
    _add(
        group,
        "--roll",
        "sensor.roll",
        metavar="DEGREES",
        help="turn images clockwise: 90, 180, 270",
    )
    _add(group, "--radial", "sensor.radial", action="store_true", help="depth is range, not z")
    kinds = (
        "what to read of a bag: images, cloud, or color, which cannot tell a face from a picture"
    )
    _add(group, "--input", "sensor.input", metavar="KIND", help=kinds)
    for role in ("depth", "intensity", "info", "cloud", "color"):
        text = f"a bag's {role} topic (default: found by type)"
        _add(group, f"--{role}-topic", f"sensor.{role}_topic", metavar="TOPIC", help=text)


def add_identity_checks(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--replace", action="store_true", help="drop the name's earlier samples")
    parser.add_argument(
        "--force", action="store_true", help="even if the face has another name, or is a new look"
    )


def add_details(parser: argparse.ArgumentParser) -> None:
    """Each is None where it is not given."""
    text = "what a voice says in place of the name; '' for the name itself"
    parser.add_argument("--spoken", type=clean_spoken, metavar="TEXT", help=text)
    text = f"when to erase the person: {FORMS}"
    parser.add_argument("--expires", type=parse_expiry, metavar="WHEN", help=text)


def overrides_from(args: argparse.Namespace) -> dict[str, Any]:
    """What the command line sets, by dotted key."""
    overrides: dict[str, Any] = {}
    for setting in getattr(args, "set", []):
        key, equals, value = setting.partition("=")
        if not equals:
            raise Face3dError(f"--set takes KEY=VALUE, not {setting!r}")
        overrides[key.strip().lower()] = value.strip()
    given = vars(args).items()
    return overrides | {k.removeprefix(_SETTING): v for k, v in given if k.startswith(_SETTING)}


def config_from(args: argparse.Namespace, **overrides: Any) -> "Config":
    from face3d.config.loading import load_config

    return load_config(getattr(args, "config", None), overrides_from(args) | overrides)


def existing_gallery(config: "Config", read_only: bool = False) -> "Gallery":
    """For commands that add nobody: a missing file is an empty gallery, and is not created."""
    from face3d.gallery.store import Gallery

    if config.gallery.exists() and config.gallery.stat().st_size:
        try:
            return Gallery(config.gallery, read_only, create=False)
        except Face3dError:
            if config.gallery.stat().st_size:  # or its making was cut short, and is now undone
                raise
    logger.warning("there is no gallery at %s, so nobody is enrolled", config.gallery)
    return Gallery.in_memory()


@contextmanager
def progress_bar(
    title: str, total: int = 0, unit: str = "frame", hide: bool = False
) -> Iterator[Any]:
    """On standard error, if that is a terminal and the work lasts. Warnings print above it."""
    from tqdm import tqdm
    from tqdm.contrib.logging import logging_redirect_tqdm

    shape = {"desc": title, "total": total or None, "unit": unit}
    with (
        logging_redirect_tqdm([logging.getLogger("face3d")]),
        tqdm(**shape, disable=hide or None, leave=False, delay=0.5) as bar,
    ):
        yield bar


def for_each_person(names: Sequence[str], work: Callable[[str], None]) -> None:
    """One refusal does not hold up the others. It raises at the end if there was any."""
    if len(names) == 1:
        work(names[0])
        return
    refused = []
    for name in names:
        try:
            work(name)
        except Face3dError as error:
            logger.warning("%s: %s", name, error)
            refused.append(name)
    if refused:
        listed = ", ".join(refused[:10]) + (", ..." if refused[10:] else "")
        raise Face3dError(f"{len(refused)} of {len(names)} people were refused: {listed}")


def counted(items: Iterable[Item], bar: Any) -> Iterator[Item]:
    for item in items:
        yield item
        bar.update()


def follow(bar: Any) -> Any:
    """A progress callback for the library, which takes the work done and its total."""

    def update(done: int, total: int) -> None:
        bar.total = total
        bar.update(done - bar.n)

    return update
