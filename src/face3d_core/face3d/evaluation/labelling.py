"""From bags to a labels file and its sheet of thumbnails."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from face3d.config import Config
from face3d.errors import Face3dError
from face3d.evaluation.labels import write_labels
from face3d.evaluation.recorded import add_recorded_names
from face3d.evaluation.sheet import write_sheet
from face3d.evaluation.visits import SeenVisit, find_visits, link_returns
from face3d.frame import Frame
from face3d.gallery.store import Gallery
from face3d.io.sources import read_frames, source_kind
from face3d.io.stream import Frames
from face3d.pipeline import Pipeline


def sheet_of(labels: Path) -> Path:
    return labels.with_suffix(".html")


def open_bags(bags: Sequence[Path], config: Config) -> dict[Path, Frames]:
    sources = {bag: read_frames(bag, config.sensor) for bag in bags}
    if photos := [bag for bag, frames in sources.items() if frames.stills]:
        raise Face3dError(
            f"{photos[0]}: photos hold no visits; sort them into probe/<person> for `evaluate`"
        )
    return sources


def label_bags(
    sources: Mapping[Path, Frames],
    labels: Path,
    gallery: Gallery,
    config: Config,
    follow: Callable[[Frames], Iterable[Frame]],
) -> list[SeenVisit]:
    """Write both files. Each bag's frames pass through `follow`, which can show the progress."""
    pipeline, seen_visits = Pipeline(gallery, config), []
    for bag, frames in sources.items():
        found = find_visits(pipeline, follow(frames), bag)
        if source_kind(bag) == "bag":
            add_recorded_names(bag, found)
        seen_visits += found
    link_returns(seen_visits, config)
    write_labels(labels, seen_visits)
    write_sheet(sheet_of(labels), labels, seen_visits)
    return seen_visits
