"""`face3d models`: fetch and list other people's trained models."""

import argparse
from pathlib import Path

from face3d.errors import Face3dError
from face3d.models import catalogue


def choices() -> dict[str, list[catalogue.Model]]:
    """What each word after `fetch` gets."""
    groups: dict[str, list[catalogue.Model]] = {}
    for model in catalogue.CATALOGUE:
        groups.setdefault(model.group, []).append(model)
    groups["yunet"] = [model for model in catalogue.CATALOGUE if model.name == catalogue.YUNET]
    groups["photos"] = (
        groups["mbf"] + groups["dlib"] + groups.get("photos", [])
    )  # all that photos need
    return dict(sorted(groups.items()))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    fetch = actions.add_parser("fetch", help="download models from their makers, with checksums")
    fetch.add_argument(
        "groups", nargs="*", metavar="MODEL", help=f"{', '.join(choices())} (default: mbf and dlib)"
    )
    fetch.add_argument(
        "--mirror", default="", metavar="URL", help="a folder that holds copies of their files"
    )
    actions.add_parser("list", help="show which models are here, and where")


def run(args: argparse.Namespace) -> None:
    if args.action == "fetch":
        _fetch([group.lower() for group in args.groups] or ["mbf", "dlib"], args.mirror)
    else:
        _list()


def _fetch(groups: list[str], mirror: str) -> None:
    from tqdm import tqdm

    from face3d.models.download import fetch
    from face3d.models.ict_facekit import expected, fetch_head_model

    known = choices()
    if unknown := [group for group in groups if group not in known]:
        raise Face3dError(f"no model is called {unknown[0]!r}; there are {', '.join(known)}")
    for model in dict.fromkeys(model for group in groups for model in known[group]):
        path = catalogue.models_folder() / model.name
        if _is_intact(model, path):
            print(f"already there: {path}")
            continue
        if model.name == catalogue.HEAD_MODEL:
            with tqdm(
                desc=model.name, total=len(expected()["shapes"]), unit="shape", disable=None
            ) as bar:
                fetch_head_model(model, mirror, bar.update)
        else:
            with tqdm(
                desc=model.name, total=model.size, unit="B", unit_scale=True, disable=None
            ) as bar:
                fetch(model, mirror, bar.update)
        print(f"fetched: {path}")


def _is_intact(model: catalogue.Model, path: Path) -> bool:
    from face3d.models.ict_facekit import is_genuine

    is_head = model.name == catalogue.HEAD_MODEL
    return is_genuine(path) if is_head else catalogue.is_intact(model, path)


def _list() -> None:
    for model in catalogue.CATALOGUE:
        path = catalogue.find_model(model.name)
        state = "missing" if path is None else "ok" if _is_intact(model, path) else "damaged"
        print(f"{model.group:8} {state:8} {path or model.name}")
