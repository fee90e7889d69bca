"""`face3d gallery`: list, show, check, change, merge, remove, export, import and restore people."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from face3d.cli import options
from face3d.errors import Face3dError
from face3d.gallery.expiry import describe

if TYPE_CHECKING:
    from face3d.config import Config
    from face3d.gallery.person import Person
    from face3d.gallery.store import Gallery


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_settings(parser, sensor=False)
    actions = parser.add_subparsers(dest="action", required=True)

    def action(name: str, summary: str) -> argparse.ArgumentParser:
        added = actions.add_parser(name, help=summary, description=summary)
        options.add_settings(added, sensor=False)
        return added

    action("list", "everyone's name").add_argument("--json", action="store_true")
    show = action("show", "a person's samples, how good they are, and what to add")
    show.add_argument("name", metavar="NAME")
    show.add_argument("--json", action="store_true")
    check = action("check", "list damaged, weak, doubled and look-alike people")
    check.add_argument("--json", action="store_true")
    remove = action("remove", "erase people, or one sample of a person")
    remove.add_argument("names", nargs="+", metavar="NAME")
    remove.add_argument("--sample", type=int, metavar="ID", help="only this one; `show` lists them")
    rename = action("rename", "change a name")
    rename.add_argument("old", metavar="OLD")
    rename.add_argument("new", metavar="NEW")
    details = action("set", "change a person's spoken name, or when they are erased")
    details.add_argument("name", metavar="NAME")
    options.add_details(details)
    merge = action("merge", "make one person of two who have the same face")
    merge.add_argument("name", metavar="NAME", help="who is gone afterwards")
    merge.add_argument("into", metavar="INTO", help="who gets their samples")
    merge.add_argument("--force", action="store_true", help="even if the faces differ")
    export = action("export", "write people to a gallery file, or one person to .npy or .ply")
    export.add_argument("file", type=Path, metavar="FILE")
    export.add_argument("--name", action="append", help="who; may be repeated (default: everyone)")
    which = export.add_mutually_exclusive_group()
    which.add_argument("--sample", type=int, metavar="ID", help="default: the most frontal")
    which.add_argument("--merged", action="store_true", help="all samples as one .ply model")
    export.add_argument("--overwrite", action="store_true", help="replace FILE if it exists")
    load = action("import", "add people from gallery files, or one person from .npy, .ply or .pcd")
    load.add_argument("files", nargs="+", type=Path, metavar="FILE")
    load.add_argument("--name", help="whose clouds these are, or whom to take from a gallery file")
    options.add_identity_checks(load)
    restore = action("restore", "make the gallery hold what an exported gallery file does")
    restore.add_argument("file", type=Path, metavar="FILE")
    restore.add_argument(
        "--replace", action="store_true", help="even if that drops people, or a damaged gallery"
    )


def run(args: argparse.Namespace) -> None:
    config = options.config_from(args)
    if args.action in ("export", "import", "restore"):
        from face3d.cli import gallery_files

        others = {"export": gallery_files.export, "restore": gallery_files.restore}
        others.get(args.action, gallery_files.load)(args, config)
        return
    with options.existing_gallery(config) as gallery:
        if args.action == "list":
            _list(gallery, args.json)
        elif args.action == "show":
            name = gallery.require(args.name)
            from face3d.cli.gallery_advice import show

            show(gallery, config, name, args.json)
        elif args.action == "check":
            from face3d.cli.gallery_advice import check

            check(gallery, config, args.json)
        elif args.action == "remove":
            _remove(gallery, [gallery.require(name) for name in args.names], args.sample)
        elif args.action == "set":
            _set(gallery, args)
        elif args.action == "merge":
            _merge(gallery, config, args)
        else:
            old = gallery.require(args.old)
            gallery.rename(old, args.new)
            _report(gallery, args.new, f"renamed {old} to ")


def _report(gallery: "Gallery", name: str, done: str) -> None:
    if person := gallery.person(name):
        print(f"{done}{described(person)}")


def described(person: "Person") -> str:
    spoken = f', spoken as "{person.spoken}"' if person.spoken else ""
    return person.name + spoken + (f", until {describe(person.expires)}" if person.expires else "")


def _set(gallery: "Gallery", args: argparse.Namespace) -> None:
    if args.spoken is None and args.expires is None:
        raise Face3dError("say what to set, with --spoken or --expires")
    if args.expires is not None:
        gallery.set_expiry(args.name, args.expires)
    if args.spoken is not None:
        gallery.set_spoken(args.name, args.spoken)
    _report(gallery, args.name, "changed ")


def _merge(gallery: "Gallery", config: "Config", args: argparse.Namespace) -> None:
    name, into = gallery.require(args.name), gallery.require(args.into)
    from face3d.enrolment.merging import merge
    from face3d.pipeline import Pipeline

    merge(Pipeline(gallery, config), name, into, args.force)
    _report(gallery, into, f"merged {name} into ")


def details_of(person: "Person") -> dict[str, Any]:
    expires = person.expires and person.expires.isoformat()
    return {"name": person.name, "id": person.id, "spoken": person.spoken, "expires": expires}


def _list(gallery: "Gallery", as_json: bool) -> None:
    if as_json:
        people, counts = gallery.people(), gallery.counts()
        print(json.dumps([details_of(p) | {"samples": counts.get(p.name, 0)} for p in people]))
        return
    for name in gallery.names():
        print(name)


def _remove(gallery: "Gallery", names: list[str], sample: int | None) -> None:
    if sample is None:
        for name in dict.fromkeys(names):
            gallery.remove(name)
            print(f"removed {name}")
        return
    if len(names) > 1 or sample not in [info.id for info in gallery.sample_info(names[0])]:
        raise Face3dError(f"{' and '.join(names)} has no sample {sample}")
    gallery.remove_sample(sample)
    last = "" if gallery.resolve(names[0]) else ", and with this last one the person"
    print(f"removed sample {sample} of {names[0]}{last}")
