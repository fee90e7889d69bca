"""The same visits to a robot that knows 20 people, and to one that knows them among 10,000."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from benchmarks import crowd, people
from benchmarks.table import Row
from face3d.config import Config
from face3d.evaluation.metrics import first_name, measure
from face3d.evaluation.running import run_trials
from face3d.evaluation.trials import Kind, Trial, visits_of
from face3d.gallery.store import Gallery
from face3d.pipeline import Pipeline
from face3d.simulation import scenes

VISITS = 60  # by enrolled people, and as many by strangers, who are all different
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


def visits(count: int) -> Iterator[tuple[people.Video, Kind, str, str]]:
    for visit in range(2 * count):
        kind = Kind.STRANGER if visit % 2 else Kind.ENROLLED
        number = people.STRANGER - visit if visit % 2 else visit // 2 % people.PEOPLE
        seed = 1000 + visit
        video = people.film(scenes.walk_up(people.person(number), seed, FRAMES), seed)
        yield video, kind, str(number), str(visit)


def rows(count: int = VISITS) -> Iterator[Row]:
    few, start = Robot(people.pipeline()), time.monotonic()
    with Gallery(crowd.FILE, read_only=True) as gallery:
        many = Robot(Pipeline(gallery, Config()))
        known = len(many.pipeline.people)
        took, whole = time.monotonic() - start, known == crowd.SIZE
        yield Row(f"opening a gallery of {known:,} people", took, valid=whole, limit=2, unit="s")
        for visit in visits(count):
            few.watch(*visit)
            many.watch(*visit)
    yield Row(f"  a frame, against {people.PEOPLE} people", many.ms, few.ms, False, 1.5, whole)
    for kind, what in ((Kind.STRANGER, "strangers named"), (Kind.ENROLLED, "enrolled misnamed")):
        wrong, before = many.wrongly_named(kind), few.wrongly_named(kind)
        yield Row(f"  {what}, in {count} walk-ups", wrong, valid=whole, limit=before, unit="")
    small, large = (first_name(robot.trials) for robot in (few, many))
    frames = [measure(robot.trials).recall for robot in (few, many)]
    note = (
        f"{small.named} and {large.named} of {count} named, first at a median "
        f"{small.median_distance:.2f} and {large.median_distance:.2f} m; "
        f"so were {frames[0]:.1%} and {frames[1]:.1%} of their frames"
    )
    lost = 100 * (small.named - large.named) / count
    yield Row("  recall lost, by walk-up", lost, valid=whole, note=note, limit=3, unit="pt")
