"""A data set: enroll/<person>, probe/<person> and optionally spoof/<person>."""

import logging
from dataclasses import dataclass
from pathlib import Path

from face3d.errors import Face3dError
from face3d.files import about, visible_entries
from face3d.gallery.names import clean_name, name_key
from face3d.io.sources import source_kind, sources_in

logger = logging.getLogger(__name__)
People = dict[str, list[Path]]  # each person's sources


@dataclass(frozen=True)
class Dataset:
    folder: Path
    enroll: People
    probe: People  # whoever is not in `enroll` is a stranger
    spoof: People


def read_dataset(folder: Path) -> Dataset:
    with about(folder):
        parts = {path.name.lower(): path for path in visible_entries(folder) if path.is_dir()}
        if "enrol" in parts:
            parts.setdefault("enroll", parts["enrol"])
        if missing := [name for name in ("enroll", "probe") if name not in parts]:
            raise Face3dError(
                f"has no {missing[0]}/; a data set holds enroll/<person>, probe/<person>"
            )
    enroll = people_in(parts["enroll"])
    spelling = {name_key(name): name for name in enroll}

    def respelt(part: str) -> People:
        people = people_in(parts[part], part == "probe") if part in parts else {}
        return {spelling.get(name_key(name), name): sources for name, sources in people.items()}

    return Dataset(folder, enroll, respelt("probe"), respelt("spoof"))


def people_in(folder: Path, required: bool = True) -> People:
    """One sub-folder or file for each person, who takes its name."""
    people: People = {}
    taken: dict[str, Path] = {}
    with about(folder):
        if source_kind(folder) == "recording":
            raise Face3dError("is one recording, not a folder with a recording for each person")
        for path in visible_entries(folder):
            if not (path.is_dir() or source_kind(path)):
                logger.info("%s: is not a source; left out", path)
                continue
            name = clean_name(path.name if path.is_dir() else path.stem)
            if (other := taken.setdefault(name_key(name), path)) != path:
                raise Face3dError(f"{other.name} and {path.name} are the same name; join them")
            people[name] = sources_in(path)
        if required and not people:
            raise Face3dError("holds no sub-folder or file for any person")
    return people
