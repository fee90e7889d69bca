"""Review: the recorded days, and the search for a new one's visits."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from face3d.console import recordings
from face3d.console.answers import done, page
from face3d.console.desk import Desk
from face3d.console.forms import Form, posted
from face3d.console.tasks import Task
from face3d.errors import Face3dError
from face3d.evaluation.labelling import label_bags, open_bags, sheet_of
from face3d.frame import Frame
from face3d.io.stream import Frames


class Review:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._folder = desk, desk.recordings
        self._searches: dict[Path, Task] = {}
        self.routes = [Route("/review", self._list), posted("/review", self._find_visits)]

    def _list(self, request: Request) -> Response:
        days, refused, labelled = [], [], set()
        for path in recordings.labels_files(self._folder):
            try:
                visits = recordings.labels_in(path).visits
            except Face3dError as error:
                refused.append(str(error).removeprefix(f"{self._folder}/"))
                continue
            days.append((quote(path.name, errors="replace"), path.name, visits))
            labelled |= {bag.resolve() for bag in {visit.bag for visit in visits}}
        bags = [bag for bag in recordings.bags(self._folder) if bag.resolve() not in labelled]
        new = [(bag.name, self._searches.get(bag)) for bag in bags]
        return page(request, "review", folder=self._folder, days=days, new=new, refused=refused)

    def _find_visits(self, request: Request, form: Form) -> Response:
        bag = recordings.entry(self._folder, form.get("bag", ""))
        if bag not in self._searches or self._searches[bag].finished:
            self._searches[bag] = self._desk.tasks.start("review", partial(self._search, bag))
        return done(request, "/review")

    def _search(self, bag: Path, task: Task) -> str:
        def follow(frames: Frames) -> Iterator[Frame]:
            for number, frame in enumerate(frames):
                task.tell(number / max(frames.count, 1), "Looking for visits")
                yield frame

        labels = bag.with_name(f"{bag.name if bag.is_dir() else bag.stem}.csv")
        for path in (labels, sheet_of(labels)):
            if path.exists():
                raise Face3dError(f"{path.name} is there already; move it away first")
        config = self._desk.config
        if not label_bags(open_bags([bag], config), labels, self._desk.gallery, config, follow):
            labels.unlink()
            sheet_of(labels).unlink()
            raise Face3dError("nobody came into view in this recording")
        return "its visits were found"
