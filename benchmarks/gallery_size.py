"""The same visits to a robot that knows 20 people, and to one that knows them among 10,000."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from benchmarks import crowd, people
from benchmarks.table import Row
from face3d.config import Config
from face3d.evaluation.metrics import first_name
from face3d.evaluation.running import run_trials
from face3d.evaluation.trials import Kind, Trial, visits_of
from face3d.gallery.store import Gallery
from face3d.pipeline import Pipeline
from face3d.simulation import scenes

VISITS, STRANGERS = 60, 1000  # by enrolled people; and by others, who are all different
FRAMES = 30  # of a walk from 1.5 m to 0.6 m, at 0.9 m/s


@dataclass
class Robot:
    pipeline: Pipeline
    trials: list[Trial] = field(default_factory=list)
    seconds: float = 0.0

    def watch(self, video: people.Video, kind: Kind, name: str, visit: str) -> None:
        start = time.process_time()
        self.trials += run_trials(self.pipeline, video, kind, name, visit)
        self.seconds += time.process_time() - start

    @property
    def ms(self) -> float:
        return 1000 * self.seconds / len(self.trials)

    def wrongly_named(self, kind: Kind) -> int:
        """Visits in which any frame had a wrong name."""
        visits = visits_of(trial for trial in self.trials if trial.kind is kind)
        return sum(any(trial.named_wrong for trial in visit) for visit in visits)


def visits(kind: Kind, numbers: range) -> Iterator[tuple[people.Video, Kind, str, str]]:
    for visit in numbers:
        number = people.STRANGER - visit if kind is Kind.STRANGER else visit % people.PEOPLE
        seed = 1000 + 2 * visit + (kind is Kind.STRANGER)
        video = people.film(scenes.walk_up(people.person(number), seed, FRAMES), seed)
        yield video, kind, str(number), str(seed)


def rows() -> Iterator[Row]:
    few, start = Robot(people.pipeline()), time.monotonic()
    with Gallery(crowd.FILE, read_only=True) as gallery:
        many = Robot(Pipeline(gallery, Config()))
        known = len(many.pipeline.people)
        took, whole = time.monotonic() - start, known == crowd.SIZE
        yield Row(f"opening a gallery of {known:,} people", took, valid=whole, unit="s")
        for kind in (Kind.ENROLLED, Kind.STRANGER):
            for visit in visits(kind, range(VISITS)):
                few.watch(*visit)
                many.watch(*visit)
    yield Row(f"  a frame, against {people.PEOPLE} people", many.ms, few.ms, False, 1.2, whole)
    small, large = (first_name(robot.trials) for robot in (few, many))
    note = (
        f"{small.named} and {large.named} of {VISITS} walk-ups named, first at a median "
        f"{small.median_distance:.2f} and {large.median_distance:.2f} m"
    )
    later = small.median_distance - large.median_distance
    yield Row("  named nearer by", later, valid=whole, note=note, limit=0.1, unit="m")
    wrong = many.wrongly_named(Kind.ENROLLED)
    yield Row(f"  enrolled misnamed, in {VISITS} walk-ups", wrong, valid=whole, limit=0, unit="")


def strangers() -> Iterator[Row]:
    with Gallery(crowd.FILE, read_only=True) as gallery:
        robot, wrong = Robot(Pipeline(gallery, Config())), 0
        for visit in visits(Kind.STRANGER, range(STRANGERS)):
            robot.trials = []  # each holds a face's pixels
            robot.watch(*visit)
            wrong += robot.wrongly_named(Kind.STRANGER)
        what = f"strangers named among {crowd.SIZE:,} people, in {STRANGERS:,} walk-ups"
        yield Row(what, wrong, valid=len(gallery.names()) == crowd.SIZE, limit=0, unit="")
