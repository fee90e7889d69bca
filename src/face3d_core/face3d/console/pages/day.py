"""One recorded day: its visits to label, its report, and the threshold that suits it."""

import math
import shlex
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from face3d.config import Config
from face3d.config.loading import changed
from face3d.console import recordings
from face3d.console.answers import done, page, paged
from face3d.console.desk import Desk
from face3d.console.forms import Form, posted
from face3d.console.tasks import Task
from face3d.errors import Face3dError
from face3d.evaluation import metrics
from face3d.evaluation.labelled import evaluate_labels
from face3d.evaluation.labelling import sheet_of
from face3d.evaluation.labels import Opinion, clock_time, relabel
from face3d.evaluation.report import write_report
from face3d.evaluation.results import Result
from face3d.evaluation.sheet import read_pictures
from face3d.evaluation.trials import Kind
from face3d.evaluation.tuning import Tuning, tune
from face3d.evaluation.visits import Visit

_PAGE = 30
_FEW = 4  # people, who all get a button on every visit
_WORDS = {"stranger": Kind.STRANGER, "spoof": Kind.SPOOF, "skip": None}
_REPORT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; sandbox"


@dataclass(frozen=True)
class Card:
    visit: Visit
    time: str
    opinion: Opinion
    names: list[str]  # to offer
    enrolled: str | None  # the label's name as the gallery spells it
    pictures: list[str]


@dataclass(frozen=True)
class Outcome:
    basis: object  # the labels and the gallery as they were
    figures: metrics.Metrics
    visits: int
    notes: Sequence[str]
    report: bytes  # HTML
    tuning: Tuning | None


class Day:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._gallery = desk, desk.gallery
        self._runs: dict[Path, Task] = {}
        self._outcomes: dict[Path, Outcome] = {}
        self._editing = threading.Lock()
        self.routes = [
            Route("/review/{file}", self._show),
            posted("/review/{file}/label", self._label),
            posted("/review/{file}/run", self._run),
            Route("/review/{file}/report", self._report),
            posted("/review/{file}/apply", self._apply),
        ]

    def _path(self, request: Request) -> Path:
        return recordings.entry(self._desk.recordings, request.path_params["file"])

    def _show(self, request: Request) -> Response:
        path = self._path(request)
        labels = recordings.labels_in(path)
        place = {visit.id: number for number, visit in enumerate(labels.visits)}
        # The visits of one face stand together, so that a wrong `same as` is seen at once.
        ordered = sorted(labels.visits, key=lambda v: (place[v.group or v.id], _follows(v)))
        shown, sheet, everyone = paged(request, ordered, _PAGE), sheet_of(path), self._few()
        wanted = {visit.id for visit in shown.items if not self._is_gone(visit)}
        pictures = read_pictures(sheet, wanted) if sheet.is_file() else {}
        cards = [
            self._card(visit, labels.opinions[visit.id], pictures.get(visit.id, []), everyone)
            for visit in shown.items
        ]
        return page(
            request,
            "day",
            address=_address(path),
            name=path.name,
            visits=len(ordered),
            shown=shown,
            cards=cards,
            task=self._runs.get(path),
            outcome=self._outcome(path),
            tuned=shlex.quote(str(_tuned(path))),
        )

    def _few(self) -> list[str]:
        names = self._gallery.names()
        return names if len(names) <= _FEW else []

    def _card(self, visit: Visit, opinion: Opinion, pictures: list[str], few: list[str]) -> Card:
        likely = *few, opinion.suggested, *opinion.recorded.split(" / "), visit.name
        names = list(dict.fromkeys(filter(None, map(self._gallery.resolve, likely))))
        time = clock_time(visit.origin + visit.start)[11:19] or f"{visit.start:.0f} s"
        return Card(visit, time, opinion, names, self._gallery.resolve(visit.name), pictures)

    def _is_gone(self, visit: Visit) -> bool:
        """A bag outlives a removal, but the console shows no face under a name that is gone."""
        return bool(visit.name) and self._gallery.resolve(visit.name) is None

    def _label(self, request: Request, form: Form) -> Response:
        path, word = self._path(request), form.get("word")
        kind = _WORDS.get(word or "", Kind.ENROLLED)
        name = self._gallery.require(form.get("name", "")) if kind is Kind.ENROLLED else ""
        with self._editing:
            visits = recordings.labels_in(path).visits
            if not (visit := next((v for v in visits if v.id == form.get("visit")), None)):
                raise Face3dError("this visit is no longer in the labels file")
            relabel(path, replace(visit, kind=kind, name=name))
        return done(request, f"{_address(path)}?page={quote(form.get('page', '1'))}")

    def _run(self, request: Request, form: Form) -> Response:
        path, rate = self._path(request), _rate(form["rate"]) if "rate" in form else None
        if path in self._runs and not self._runs[path].finished:
            raise Face3dError("this day is being measured already")
        self._runs[path] = self._desk.tasks.start("review", partial(self._measure, path, rate))
        return done(request, _address(path))

    def _measure(self, path: Path, rate: float | None, task: Task) -> str:
        basis, visits = self._basis(path), recordings.labels_in(path).visits

        def run(config: Config, status: str = "Trying the new threshold") -> Result:
            def progress(frames: int, total: int) -> None:
                task.tell(frames / max(total, 1), status)

            return evaluate_labels(visits, self._gallery, config, True, progress, rate is not None)

        config, tuning = self._desk.config, None
        result = run(config, "Replaying the day")
        if rate is not None:
            tuning = tune(result, config, rate, run)
            tuning.write(_tuned(path), changed(config).get("gallery"))
        figures, report = metrics.measure(result.scored), self._written(path, result, visits)
        self._outcomes[path] = Outcome(
            basis, figures, len(result.scored), result.notes, report, tuning
        )
        return "it was measured"

    def _written(self, path: Path, result: Result, visits: Sequence[Visit]) -> bytes:
        gone = {f"visit {visit.id}" for visit in visits if self._is_gone(visit)}
        trials = [replace(t, picture=b"") if t.visit in gone else t for t in result.trials]
        with TemporaryDirectory(dir=self._desk.scratch) as folder:
            report = Path(folder, "report.html")
            write_report(report, path.name, [replace(result, trials=trials)])
            return report.read_bytes()

    def _basis(self, path: Path) -> object:
        return recordings.version(path), self._gallery.revision

    def _outcome(self, path: Path) -> Outcome | None:
        """It is dropped once it is out of date, and with it the faces in its report."""
        outcome = self._outcomes.get(path)
        if outcome and outcome.basis != self._basis(path):
            self._outcomes.pop(path, None)
            return None
        return outcome

    def _report(self, request: Request) -> Response:
        if not (outcome := self._outcome(self._path(request))):
            raise HTTPException(404, "the labels or the gallery have changed; make a new report")
        return HTMLResponse(outcome.report, headers={"Content-Security-Policy": _REPORT_POLICY})

    def _apply(self, request: Request, _: Form) -> Response:
        path = self._path(request)
        if not (outcome := self._outcome(path)) or not outcome.tuning:
            raise Face3dError("the labels or the gallery have changed; calibrate again")
        threshold = outcome.tuning.config.decision.threshold
        self._desk.require_robot().set_threshold(threshold)
        notice = f"The robot uses the threshold {threshold:g} until it restarts."
        return done(request, _address(path), notice)


def _follows(visit: Visit) -> bool:
    return visit.group not in ("", visit.id)


def _address(path: Path) -> str:
    return f"/review/{quote(path.name)}"


def _tuned(labels: Path) -> Path:
    return labels.with_suffix(".tuned.yaml")


def _rate(text: str) -> float:
    try:
        rate = float(text) / 100
    except ValueError:
        rate = math.nan
    if not 0 < rate < 1:
        raise Face3dError("the rate of wrong names must lie between 0 and 100 per cent")
    return rate
