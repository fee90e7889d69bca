"""`face3d models`: fetch and list other people's trained models."""

import argparse

from face3d import models
from face3d.errors import Face3dError


def choices() -> dict[str, list[models.Model]]:
    """What each word after `fetch` gets."""
    groups: dict[str, list[models.Model]] = {}
    for model in models.CATALOGUE:
        groups.setdefault(model.group, []).append(model)
    groups["yunet"] = [model for model in models.CATALOGUE if model.name == models.YUNET]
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

    from face3d.fetching.download import fetch
    from face3d.fetching.head_model import expected, fetch_head_model

    known = choices()
    if unknown := [group for group in groups if group not in known]:
        raise Face3dError(f"no model is called {unknown[0]!r}; there are {', '.join(known)}")
    for model in dict.fromkeys(model for group in groups for model in known[group]):
        path = models.models_folder() / model.name
        if models.is_intact(model, path):
            print(f"already there: {path}")
            continue
        if model.name == models.HEAD_MODEL:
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


def _list() -> None:
    for model in models.CATALOGUE:
        path = models.find_model(model.name)
        state = "missing" if path is None else "ok" if models.is_intact(model, path) else "damaged"
        print(f"{model.group:8} {state:8} {path or model.name}")
