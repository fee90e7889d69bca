"""`face3d models`: fetch and list other people's trained models."""

import argparse

from face3d import models
from face3d.errors import Face3dError

GROUPS = sorted({model.group for model in models.CATALOGUE})


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    fetch = actions.add_parser("fetch", help="download models from their makers, with checksums")
    fetch.add_argument(
        "groups", nargs="*", metavar="MODEL", help=f"{', '.join(GROUPS)} (default: dlib)"
    )
    fetch.add_argument(
        "--mirror", default="", metavar="URL", help="a folder that holds copies of their files"
    )
    actions.add_parser("list", help="show which models are here, and where")


def run(args: argparse.Namespace) -> None:
    if args.action == "fetch":
        _fetch([group.lower() for group in args.groups] or ["dlib"], args.mirror)
    else:
        _list()


def _fetch(groups: list[str], mirror: str) -> None:
    from tqdm import tqdm

    if unknown := [group for group in groups if group not in GROUPS]:
        raise Face3dError(f"no model is called {unknown[0]!r}; there are {', '.join(GROUPS)}")
    for model in (model for model in models.CATALOGUE if model.group in groups):
        path = models.models_folder() / model.name
        if models.is_intact(model, path):
            print(f"already there: {path}")
            continue
        with tqdm(
            desc=model.name, total=model.size, unit="B", unit_scale=True, disable=None
        ) as bar:
            models.fetch(model, mirror, bar.update)
        print(f"fetched: {path}")


def _list() -> None:
    for model in models.CATALOGUE:
        path = models.find_model(model.name)
        state = "missing" if path is None else "ok" if models.is_intact(model, path) else "damaged"
        print(f"{model.group:6} {state:8} {path or model.name}")
